package ingressnginx

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"
)

// catchAll names the server for any host that has none of its own.
const catchAll = "_"

// config is what the real controller would write into nginx.conf.
type config struct {
	servers map[string]*server
	// aliases has the servers by their other names.
	aliases map[string]*server
	// canaries is keyed by a backend, and not by a path: whatever leads to that backend may go to its canary.
	canaries map[backend]*location
}

type server struct {
	host string
	// locations has the longest path first.
	locations []*location
	// byPath has them as they were before splitPrefixes added slashes.
	byPath map[pathKey]*location
	// isRegex says that one of them needs regular expressions.
	isRegex bool
	// secured is the first Ingress for the host that has a tls section, whichever hosts that lists.
	secured *networkingv1.Ingress
}

type location struct {
	options
	// path is nginx's, and written the Ingress's.
	path, written string
	isExact       bool
	// isDefault marks the "/" that a server has unless a rule gives it one.
	isDefault bool
	// backend is zero for the controller's default backend.
	backend backend
}

type backend struct {
	namespace, service string
	port               networkingv1.ServiceBackendPort
}

func (b backend) String() string {
	if b.service == "" {
		return "upstream-default-backend"
	}
	return fmt.Sprintf("%s-%s-%s", b.namespace, b.service, cmp.Or(b.port.Name, strconv.Itoa(int(b.port.Number))))
}

func backendOf(ingress *networkingv1.Ingress, to *networkingv1.IngressBackend) backend {
	if to == nil || to.Service == nil {
		return backend{}
	}
	return backend{namespace: ingress.Namespace, service: to.Service.Name, port: to.Service.Port}
}

// pathsOf yields an Ingress's paths that lead to a Service, each with the name of its server.
func pathsOf(ingress *networkingv1.Ingress) iter.Seq2[string, networkingv1.HTTPIngressPath] {
	return func(yield func(string, networkingv1.HTTPIngressPath) bool) {
		for _, rule := range ingress.Spec.Rules {
			for _, path := range ptr.Deref(rule.HTTP, networkingv1.HTTPIngressRuleValue{}).Paths {
				path.Path = cmp.Or(path.Path, "/")
				if path.Backend.Service != nil && !yield(cmp.Or(rule.Host, catchAll), path) {
					return
				}
			}
		}
	}
}

func (c *controller) optionsOf(ingress *networkingv1.Ingress) options {
	return options{controller: c, ingress: ingress}
}

func rootLocation(o options) *location {
	l := &location{options: o, path: "/", written: "/", isDefault: true}
	if o.ingress != nil {
		l.backend = backendOf(o.ingress, o.ingress.Spec.DefaultBackend)
	}
	return l
}

// locationOf takes ImplementationSpecific for Prefix, as the controller does.
func locationOf(o options, path networkingv1.HTTPIngressPath) *location {
	return &location{
		options: o,
		path:    path.Path,
		written: path.Path,
		isExact: *path.PathType == networkingv1.PathTypeExact,
		backend: backendOf(o.ingress, &path.Backend),
	}
}

// configure merges Ingresses, of which the first wins a conflict.
func (c *controller) configure(ingresses []*networkingv1.Ingress) *config {
	conf := &config{servers: map[string]*server{}, aliases: map[string]*server{}, canaries: map[backend]*location{}}
	conf.servers[catchAll] = newServer(catchAll, rootLocation(c.optionsOf(nil)))
	var canaries []options
	for _, ingress := range ingresses {
		if o := c.optionsOf(ingress); o.isTrue("canary") {
			canaries = append(canaries, o)
		} else {
			conf.add(o)
		}
	}
	for _, o := range canaries {
		conf.addCanary(o)
	}
	for _, s := range conf.servers {
		s.splitPrefixes()
	}
	return conf
}

func (conf *config) add(o options) {
	spec := &o.ingress.Spec
	if len(spec.Rules) == 0 {
		l := rootLocation(o)
		l.isDefault = false
		conf.servers[catchAll].add(l)
	}
	for _, rule := range spec.Rules {
		host := cmp.Or(rule.Host, catchAll)
		if conf.servers[host] == nil {
			conf.servers[host] = newServer(host, rootLocation(o))
		}
		s := conf.servers[host]
		if s.secured == nil && len(spec.TLS) > 0 {
			s.secured = o.ingress
		}
		for _, alias := range splitList(o.text("server-alias")) {
			conf.aliases[alias] = cmp.Or(conf.aliases[alias], s)
		}
	}
	for host, path := range pathsOf(o.ingress) {
		conf.servers[host].add(locationOf(o, path))
	}
}

func newServer(host string, root *location) *server {
	s := &server{host: host, byPath: map[pathKey]*location{}}
	s.add(root)
	return s
}

func (s *server) add(l *location) {
	if existing := s.byPath[l.key()]; existing == nil {
		s.byPath[l.key()] = l
		s.locations = append(s.locations, l)
	} else if existing.isDefault {
		*existing = *l
	}
}

func (conf *config) addCanary(o options) {
	pair := func(s *server, canary *location) {
		if s == nil || s.byPath[canary.key()] == nil {
			return
		}
		main := s.byPath[canary.key()].backend
		if main != (backend{}) && main != canary.backend {
			conf.canaries[main] = cmp.Or(conf.canaries[main], canary)
		}
	}
	if o.ingress.Spec.DefaultBackend != nil {
		pair(conf.servers[catchAll], rootLocation(o))
	}
	for host, path := range pathsOf(o.ingress) {
		pair(conf.servers[host], locationOf(o, path))
	}
}

// splitPrefixes turns the prefix /a into nginx's "= /a" and "/a/", so that it does not take /ab.
func (s *server) splitPrefixes() {
	for _, l := range s.locations {
		if l.isExact || l.isRegex() || strings.HasSuffix(l.path, "/") {
			continue
		}
		exact := *l
		exact.isExact = true
		s.add(&exact)
		l.path += "/"
	}
	s.isRegex = slices.ContainsFunc(s.locations, (*location).isRegex)
	slices.SortStableFunc(s.locations, func(a, b *location) int {
		return cmp.Or(cmp.Compare(len(b.path), len(a.path)), cmp.Compare(b.path, a.path))
	})
}

// rewriteTarget is empty if the location's requests are passed on as they are.
func (l *location) rewriteTarget() string {
	if target := l.text("rewrite-target"); target != l.written && !l.isCatchAllBackend() {
		return target
	}
	return ""
}

// isCatchAllBackend holds for an Ingress without rules, whose rewrites and redirects the controller leaves out.
func (l *location) isCatchAllBackend() bool {
	return l.ingress != nil && len(l.ingress.Spec.Rules) == 0
}

type pathKey struct {
	path    string
	isExact bool
}

func (l *location) key() pathKey { return pathKey{path: l.path, isExact: l.isExact} }

func (l *location) isRegex() bool { return l.isTrue("use-regex") || l.rewriteTarget() != "" }

// serverNames returns a host, and the wildcard that stands for its first label.
func serverNames(host string) []string {
	_, parent, _ := strings.Cut(host, ".")
	return []string{host, "*." + parent}
}

func (conf *config) named(name string) *server { return cmp.Or(conf.servers[name], conf.aliases[name]) }

func (conf *config) serverFor(host string) *server {
	names := serverNames(host)
	return cmp.Or(conf.named(names[0]), conf.named(names[1]), conf.servers[catchAll])
}
