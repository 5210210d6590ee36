// Package nginx is the web server of the image of that name. Of a configuration it honours listen, server_name,
// location, root, alias, index, try_files, return, add_header, default_type, upstream, proxy_pass and proxy_set_header.
package nginx

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/starkube/starkube/cluster/internal/files"
	"github.com/starkube/starkube/cluster/internal/proc"
)

// unsimulated are the directives that would change an answer, and that are passed over.
var unsimulated = strings.Fields("rewrite if allow deny auth_basic error_page fastcgi_pass grpc_pass uwsgi_pass stream limit_req sub_filter map autoindex")

type master struct {
	*proc.Process
	file    string
	version string
	site    *site
	stops   []func()
	turns   map[string]int
}

// site is a configuration that has been checked. It is not changed after that.
type site struct {
	// servers lists the server blocks that listen at each address, the default one first.
	servers map[netip.AddrPort][]*directive
	secure  map[netip.AddrPort]bool
	// backends holds the addresses behind each proxy_pass host. As the real one does, nginx looks them up only once.
	backends  map[string][]netip.AddrPort
	addresses []netip.AddrPort
	skipped   []string
}

// Main is the program.
func Main(p *proc.Process) int {
	flags := strings.Join(p.Args[1:], " ") + " "
	m := &master{Process: p, file: "/etc/nginx/nginx.conf", version: "nginx/" + cmp.Or(p.Getenv("NGINX_VERSION"), "1.29.0")}
	if _, after, found := strings.Cut(flags, "-c "); found {
		m.file, _, _ = strings.Cut(after, " ")
	}
	switch _, signal, signalled := strings.Cut(flags, "-s "); {
	case strings.Contains(strings.ToLower(flags), "-v "):
		fmt.Fprintln(p.Stderr, "nginx version:", m.version)
		return 0
	case signalled && !strings.HasPrefix(signal, "reload"):
		return m.signalMaster(proc.SIGQUIT)
	case m.configure() != nil:
		return 1
	case signalled:
		return m.signalMaster(proc.SIGHUP)
	case strings.Contains(strings.ToLower(flags), "-t "):
		p.Failf("the configuration file %s syntax is ok\nnginx: configuration file %[1]s test is successful", m.file)
		return 0
	case strings.Contains(flags, "daemon off"):
		return m.serve(p)
	}
	return p.Daemonize(m.serve)
}

func (m *master) signalMaster(signal proc.Signal) int {
	for _, other := range m.Machine.Processes() {
		if other.Name() == "nginx" && other.Lingering() != nil {
			other.Signal(signal)
			return 0
		}
	}
	return m.Failf(`[error] open() "/run/nginx.pid" failed (2: No such file or directory)`)
}

func (m *master) log(level, format string, args ...any) {
	fmt.Fprintf(m.Stderr, "%s [%s] %d#%[3]d: %s\n", m.Machine.Clock.Now().Format("2006/01/02 15:04:05"), level, m.PID, fmt.Sprintf(format, args...))
}

func (m *master) emergency(err error) error {
	if err != nil {
		m.log("emerg", "%v", err)
		m.Failf("[emerg] %v", err)
	}
	return err
}

func (m *master) serve(p *proc.Process) int {
	m.Process = p
	if m.emergency(m.prepareFolders()) != nil || m.emergency(m.listen()) != nil {
		return 1
	}
	m.log("notice", "%s", m.version)
	m.log("notice", "start worker processes")
	for _, name := range m.site.skipped {
		m.log("warn", "starkube does not simulate the directive %q, and passes over it", name)
	}
	p.ExitOn(proc.SIGTERM, proc.SIGINT, proc.SIGQUIT)
	p.Handle(proc.SIGHUP, func() {
		_, _ = p.Machine.Start(p, func(worker *proc.Process) int {
			if reloaded := (&master{Process: worker, file: m.file}); reloaded.configure() == nil {
				m.site = reloaded.site
				_ = m.emergency(m.listen())
			}
			return 0
		}, p.Command)
	})
	return p.Idle(time.Time{}, 0)
}

// prepareFolders is why the image fails as another user than root, or with a read-only root file system.
func (m *master) prepareFolders() error {
	const folder = "/var/cache/nginx/client_temp"
	if m.file != "/etc/nginx/nginx.conf" || m.Machine.User.UID == 0 && !m.isReadOnly("/var/cache/nginx") {
		return nil
	}
	if _, err := m.Stat(folder); err == nil {
		return nil
	}
	if config, _ := m.ReadFile(m.file); strings.Contains(string(config), "client_body_temp_path") {
		return nil
	}
	if err := m.Machine.Files.Mkdir(folder, 0o700); err != nil {
		return fmt.Errorf("mkdir() %q failed (%d: %w)", folder, map[bool]int{true: 30, false: 13}[m.isReadOnly("/var/cache/nginx")], err)
	}
	return nil
}

func (m *master) isReadOnly(name string) bool {
	view, ok := m.Machine.Files.(interface{ IsReadOnly(string) bool })
	return ok && view.IsReadOnly(name)
}

func (m *master) listen() error {
	for _, stop := range m.stops {
		stop()
	}
	m.stops = nil
	for _, at := range m.site.addresses {
		stop, err := m.Machine.Network.Listen(m.Process, at, func(client *proc.Process, connection *proc.Connection, request *proc.Request) *proc.Response {
			return m.answer(&exchange{master: m, at: at, client: client, connection: connection, request: request})
		})
		if err != nil {
			return fmt.Errorf("bind() to %v failed (98: %w)", netip.AddrPortFrom(cmp.Or(at.Addr(), netip.IPv4Unspecified()), at.Port()), err)
		}
		m.stops = append(m.stops, stop)
	}
	return nil
}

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
	m.site = &site{servers: map[netip.AddrPort][]*directive{}, secure: map[netip.AddrPort]bool{}, backends: map[string][]netip.AddrPort{}}
	if err := load(m.Process, m.file, top, 0); err != nil {
		return m.emergency(err)
	}
	if err := m.check(top); err != nil || len(top.all("events")) > 0 {
		return m.emergency(err)
	}
	return m.emergency(errors.New(`no "events" section in configuration`))
}

// contexts says where the directives that people misplace belong.
var contexts = map[string][]string{"http": {""}, "events": {""}, "server": {"http", "upstream", "stream"}, "listen": {"server"}, "location": {"server", "location"}}

func (m *master) check(block *directive) (err error) {
	for _, d := range block.block {
		switch {
		case contexts[d.name] != nil && !slices.Contains(contexts[d.name], block.name):
			return d.errorf("%q directive is not allowed here", d.name)
		case slices.Contains(unsimulated, d.name):
			m.site.skipped = append(m.site.skipped, d.name)
			continue
		case len(d.args) == 0 && slices.Contains([]string{"listen", "location", "return", "proxy_pass", "root", "alias", "upstream"}, d.name):
			return d.errorf("invalid number of arguments in %q directive", d.name)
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
