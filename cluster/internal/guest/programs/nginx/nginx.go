// Package nginx is the web server of the image of that name. It serves files, proxies, rewrites and guards as its
// configuration says, and warns of a directive that it passes over.
package nginx

import (
	"cmp"
	"fmt"
	"net/netip"
	"strings"
	"time"

	"github.com/starkube/starkube/cluster/internal/guest/files"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

type master struct {
	*proc.Process
	file     string
	version  string
	site     *site
	stops    []func()
	turns    map[string]int
	requests int
}

// site is a configuration that has been checked. It is not changed after that.
type site struct {
	// servers lists the server blocks that listen at each address, the default one first.
	servers            map[netip.AddrPort][]*directive
	secure, hasDefault map[netip.AddrPort]bool
	// hasModules says that load_module may have added directives and variables.
	hasModules bool
	// backends holds the addresses behind each proxy_pass host. As the real one does, nginx looks them up only once.
	backends  map[string][]netip.AddrPort
	addresses []netip.AddrPort
	skipped   []string
	// maps and formats are keyed by the names that they define.
	maps       map[string]*directive
	formats    map[string]string
	accessLogs []string
	errorLog   string
	pidFile    string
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
		if strings.Contains(strings.ToLower(flags), "-t ") {
			p.Failf("configuration file %s test failed", m.file)
		}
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
			_ = m.Kill(other, signal)
			return 0
		}
	}
	return m.Failf(`[error] open() "/run/nginx.pid" failed (2: No such file or directory)`)
}

func (m *master) emergency(err error) error {
	if err != nil {
		m.log("emerg", err.Error())
		m.Failf("[emerg] %v", err)
	}
	return err
}

func (m *master) serve(p *proc.Process) int {
	m.Process = p
	if m.emergency(m.prepareFolders()) != nil || m.emergency(m.listen()) != nil || m.emergency(m.checkPIDFile()) != nil {
		return 1
	}
	p.Title = "nginx: master process "
	p.ReplaceWorker()
	m.openLogs()
	m.log("notice", m.version, "start worker processes")
	for _, name := range m.site.skipped {
		m.log("warn", fmt.Sprintf("starkube does not simulate the directive %q, and passes over it", name))
	}
	p.ExitOn(proc.SIGTERM, proc.SIGINT, proc.SIGQUIT)
	p.Handle(proc.SIGHUP, func() {
		_, _ = p.Machine.Start(p, func(worker *proc.Process) int {
			if reloaded := (&master{Process: worker, file: m.file}); reloaded.configure() == nil {
				m.site = reloaded.site
				p.ReplaceWorker()
				_ = m.emergency(m.listen())
			}
			return 0
		}, p.Command)
	})
	return p.Idle(time.Time{}, 0)
}

// prepareFolders is why the image fails as another user than root, without capabilities, or with a read-only root file system.
func (m *master) prepareFolders() error {
	const folder = "/var/cache/nginx/client_temp"
	if user := &m.Machine.User; user.UID == 0 && !user.Can(files.CapChown) && !m.isReadOnly("/var/cache/nginx") {
		return fmt.Errorf("chown(%q, 101) failed (1: %w)", folder, files.ErrNotOwner)
	}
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
			return fmt.Errorf("bind() to %v failed (98: %w)", shown(at), err)
		}
		m.stops = append(m.stops, stop)
	}
	return nil
}
