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
	if folder != nil {
		stock.Store(folder, m.site)
	}
	return nil
}

func (m *master) read() error {
	top := &directive{}
	m.site = &site{
		maps: map[string]*directive{}, formats: map[string]string{"main": mainFormat},
		servers: map[netip.AddrPort][]*directive{}, secure: map[netip.AddrPort]bool{}, hasDefault: map[netip.AddrPort]bool{},
		backends: map[string][]netip.AddrPort{},
	}
	if err := load(m.Process, m.file, top, 0); err != nil {
		return m.emergency(err)
	}
	m.site.hasModules = top.own("load_module") != nil
	if err := m.check(top); err != nil {
		return m.emergency(err)
	}
	m.site.addresses = slices.SortedFunc(maps.Keys(m.site.servers), netip.AddrPort.Compare)
	if len(top.all("events")) == 0 {
		return m.emergency(errors.New(`no "events" section in configuration`))
	}
	if m.site.hasModules { // they may define variables
		return m.emergency(m.site.checkSecurePorts())
	}
	return m.emergency(cmp.Or(checkVariables(top), m.site.checkSecurePorts()))
}

// check goes through a block in order, and adds what it defines to the site.
func (m *master) check(block *directive) error {
	for _, d := range block.block {
		if m.site.hasModules && forms()[d.name] == nil {
			m.site.skipped = append(m.site.skipped, d.name)
			continue
		}
		if err := d.checkForm(); err != nil {
			return err
		}
		if slices.Contains(unsimulated, d.name) {
			m.site.skipped = append(m.site.skipped, d.name)
			continue
		}
		if err := m.checkMeaning(d); err != nil {
			return err
		}
		if !slices.Contains(tables, d.name) {
			if err := m.check(d); err != nil {
				return err
			}
		}
		if err := m.add(d); err != nil {
			return err
		}
	}
	return nil
}

func (m *master) add(d *directive) error {
	switch {
	case d.name == "map":
		m.site.maps[d.args[1]] = d
	case d.name == "log_format":
		isOption := func(arg string) bool { return strings.HasPrefix(arg, "escape=") }
		m.site.formats[d.args[0]] = strings.Join(slices.DeleteFunc(slices.Clone(d.args[1:]), isOption), "")
	case d.name == "access_log" && d.args[0] != "off":
		m.site.accessLogs = append(m.site.accessLogs, d.args[0])
	case d.name == "error_log" && d.parent.parent == nil:
		m.site.errorLog = d.args[0]
	case d.name == "pid" && len(d.args) > 0:
		m.site.pidFile = d.args[0]
	case d.name == "server" && d.isBlock:
		return m.addServer(d)
	case d.name == "upstream":
		return m.addUpstream(d)
	case d.name == "proxy_pass":
		return m.addBackend(d)
	}
	return nil
}

var listenFlags = strings.Fields("default default_server ssl http2 quic proxy_protocol deferred bind reuseport multipath")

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
		unknown := slices.IndexFunc(d.args[1:], func(arg string) bool { return !strings.Contains(arg, "=") && !slices.Contains(listenFlags, arg) })
		isDefault := slices.Contains(d.args, "default_server") || slices.Contains(d.args, "default")
		switch {
		case unknown >= 0:
			return d.errorf("invalid parameter %q", d.args[1+unknown])
		case strings.HasPrefix(where, "unix:") || at.Addr().Is6() || slices.Contains(d.args, "quic"):
			continue
		case err != nil || at.Port() == 0:
			return d.errorf("invalid port in %q of the \"listen\" directive", where)
		case slices.Contains(m.site.servers[at], server):
			return d.errorf("a duplicate listen %v", shown(at))
		case isDefault && m.site.hasDefault[at]:
			return d.errorf("a duplicate default server for %v", shown(at))
		case isDefault:
			m.site.hasDefault[at] = true
			m.site.servers[at] = slices.Insert(m.site.servers[at], 0, server)
		default:
			m.site.servers[at] = append(m.site.servers[at], server)
		}
		m.site.secure[at] = m.site.secure[at] || slices.Contains(d.args, "ssl")
	}
	return nil
}

// shown gives an address without a host as nginx prints it.
func shown(at netip.AddrPort) netip.AddrPort {
	return netip.AddrPortFrom(cmp.Or(at.Addr(), netip.IPv4Unspecified()), at.Port())
}

func (m *master) addUpstream(upstream *directive) error {
	name := upstream.args[0]
	if len(upstream.all("server")) == 0 {
		return upstream.errorf("no servers are inside upstream")
	}
	m.site.backends[name] = nil
	for _, server := range upstream.all("server") {
		to, found := m.resolve("http://" + server.args[0])
		switch {
		case found:
			m.site.backends[name] = append(m.site.backends[name], to)
		case !strings.HasPrefix(server.args[0], "unix:") && !slices.Contains(server.args, "resolve"):
			return server.errorf("host not found in upstream %q", server.args[0])
		}
	}
	return nil
}

func (m *master) addBackend(d *directive) error {
	if strings.Contains(d.args[0], "$") || strings.Contains(d.args[0], "//unix:") {
		return nil // the first is looked up for each request
	}
	target, err := url.Parse(d.args[0])
	if err != nil || target.Host == "" {
		return d.errorf("invalid URL prefix")
	}
	for around := d; around != nil; around = around.parent {
		if slices.ContainsFunc(around.all("upstream"), func(u *directive) bool { return slices.Equal(u.args, []string{target.Host}) }) {
			return nil
		}
	}
	to, found := m.resolve(d.args[0])
	if !found {
		return d.errorf("host not found in upstream %q", target.Hostname())
	}
	m.site.backends[target.Host] = []netip.AddrPort{to}
	return nil
}

func (m *master) resolve(location string) (netip.AddrPort, bool) {
	call, err := proc.NewCall("", location)
	if err != nil || call.Resolve(m.Process) != nil {
		return netip.AddrPort{}, false
	}
	return call.To, true
}
