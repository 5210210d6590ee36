package nginx

import (
	"cmp"
	"errors"
	"maps"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/starkube/starkube/cluster/internal/guest/files"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

// stock maps the /etc/nginx of an image to its site, which every container that leaves it alone can use.
var stock sync.Map

func (m *master) configure() error {
	var folder *files.Node
	if view, ok := m.Machine.Files.(*files.View); ok && m.file == "/etc/nginx/nginx.conf" {
		folder = view.Untouched("/etc/nginx")
	}
	if known, ok := stock.Load(folder); ok {
		m.site = known.(*site)
		return nil
	}
	if err := m.read(); err != nil {
		return err
	}
	if m.site.addresses = slices.SortedFunc(maps.Keys(m.site.servers), netip.AddrPort.Compare); folder != nil {
		stock.Store(folder, m.site)
	}
	return nil
}

func (m *master) read() error {
	top := &directive{}
	m.site = &site{
		maps: map[string]*directive{}, formats: map[string]string{},
		servers: map[netip.AddrPort][]*directive{}, secure: map[netip.AddrPort]bool{}, backends: map[string][]netip.AddrPort{},
	}
	if err := load(m.Process, m.file, top, 0); err != nil {
		return m.emergency(err)
	}
	if err := m.check(top); err != nil || len(top.all("events")) > 0 {
		return m.emergency(err)
	}
	return m.emergency(errors.New(`no "events" section in configuration`))
}

func (m *master) check(block *directive) (err error) {
	for _, d := range block.block {
		switch arity, known := arities[d.name]; {
		case !isDirective(d.name):
			return d.errorf("unknown directive %q", d.name)
		case contexts[d.name] != nil && !slices.Contains(contexts[d.name], block.name):
			return d.errorf("%q directive is not allowed here", d.name)
		case slices.Contains(unsimulated, d.name):
			m.site.skipped = append(m.site.skipped, d.name)
			continue
		case known && (len(d.args) < arity[0] || len(d.args) > arity[1]):
			return d.errorf("invalid number of arguments in %q directive", d.name)
		case d.name == "types":
			continue
		case d.name == "map":
			m.site.maps[d.args[1]] = d
			continue
		case d.name == "log_format":
			m.site.formats[d.args[0]] = strings.Join(slices.DeleteFunc(slices.Clone(d.args[1:]), func(arg string) bool { return strings.HasPrefix(arg, "escape=") }), "")
		case d.name == "access_log" && d.args[0] != "off":
			m.site.accessLogs = append(m.site.accessLogs, d.args[0])
		case d.name == "error_log" && block.name == "":
			m.site.errorLog = d.args[0]
		case d.name == "server" && block.name == "http":
			err = m.addServer(d)
		case d.name == "proxy_pass":
			err = m.addBackend(d)
		}
		if err = cmp.Or(err, m.check(d)); err != nil {
			return err
		}
	}
	return nil
}

func (m *master) addServer(server *directive) error {
	listens := server.all("listen")
	if len(listens) == 0 {
		listens = []*directive{{args: []string{"80"}}}
	}
	for _, d := range listens {
		where := strings.Replace(append(d.args, "")[0], "localhost", "127.0.0.1", 1)
		at, err := netip.ParseAddrPort(where)
		if port, portErr := strconv.ParseUint(strings.TrimPrefix(where, "*:"), 10, 16); portErr == nil {
			at, err = netip.AddrPortFrom(netip.Addr{}, uint16(port)), nil
		}
		switch {
		case err != nil:
			return d.errorf("invalid port in %q of the \"listen\" directive", where)
		case len(d.args) > 1 && !strings.Contains(d.args[1], "=") && !slices.Contains(listenFlags, d.args[1]):
			return d.errorf("invalid parameter %q", d.args[1])
		case at.Addr().Is6():
		case slices.Contains(d.args, "default_server"):
			m.site.servers[at] = slices.Insert(m.site.servers[at], 0, server)
		default:
			m.site.servers[at] = append(m.site.servers[at], server)
		}
		m.site.secure[at] = m.site.secure[at] || slices.Contains(d.args, "ssl")
	}
	return nil
}

func (m *master) addBackend(d *directive) error {
	target, err := url.Parse(d.args[0])
	if strings.Contains(d.args[0], "$") {
		return nil // it is looked up for each request
	} else if err != nil || target.Host == "" {
		return d.errorf("invalid URL prefix")
	}
	hosts := []string{target.Host}
	for around := d; around != nil; around = around.parent {
		for _, upstream := range around.all("upstream") {
			if slices.Equal(upstream.args, hosts[:1]) {
				hosts = nil
				for _, server := range upstream.all("server") {
					hosts = append(hosts, append(server.args, "")[0])
				}
				return m.resolveBackend(d, target, hosts)
			}
		}
	}
	return m.resolveBackend(d, target, hosts)
}

func (m *master) resolveBackend(d *directive, target *url.URL, hosts []string) error {
	m.site.backends[target.Host] = nil
	for _, host := range hosts {
		call, err := proc.NewCall("", target.Scheme+"://"+host)
		if err != nil || call.Resolve(m.Process) != nil {
			return d.errorf("host not found in upstream %q", strings.Split(host, ":")[0])
		}
		m.site.backends[target.Host] = append(m.site.backends[target.Host], call.To)
	}
	return nil
}
