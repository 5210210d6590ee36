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

// config is what the real controller would write into nginx.conf. Each part is worked out when a request first needs it.
type config struct {
	controller *controller
	// servers has nil for a host that has none.
	servers map[string]*server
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
	// isSplitOff marks the exact location that splitPrefixes makes of a prefix.
	isSplitOff bool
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

// canaryPart, and the two functions below, give the values of configParts.
const canaryPart = "canary"

func hostPart(host string) string   { return "host " + host }
func aliasPart(alias string) string { return "alias " + alias }

// configParts names the parts of a config that an Ingress may have a say in.
func configParts(ingress *networkingv1.Ingress) (parts []string) {
	o := options{ingress: ingress}
	for _, host := range hostsOf(ingress) {
		parts = append(parts, hostPart(host))
	}
	for _, alias := range splitList(o.annotation("server-alias")) {
		parts = append(parts, aliasPart(alias))
	}
	if o.annotation("canary") != "" {
		parts = append(parts, canaryPart)
	}
	return parts
}

func hostsOf(ingress *networkingv1.Ingress) (hosts []string) {
	if len(ingress.Spec.Rules) == 0 {
		return []string{catchAll}
	}
	for _, rule := range ingress.Spec.Rules {
		hosts = append(hosts, cmp.Or(rule.Host, catchAll))
	}
	return hosts
}

// ingresses returns the controller's Ingresses that may have a say in a part, oldest first.
func (conf *config) ingresses(part string) []*networkingv1.Ingress {
	return conf.controller.own(conf.controller.ingressesOf(part))
}

// server returns nil for a host that no Ingress has a rule for.
func (conf *config) server(host string) *server {
	s, isKnown := conf.servers[host]
	if !isKnown {
		s = conf.controller.newServer(host, conf.ingresses(hostPart(host)))
		conf.servers[host] = s
	}
	return s
}

// named returns the server that has a name, as its host or else as an alias, or nil.
func (conf *config) named(name string) *server {
	if s := conf.server(name); s != nil {
		return s
	}
	for _, ingress := range conf.ingresses(aliasPart(name)) {
		o := conf.controller.optionsOf(ingress)
		if len(ingress.Spec.Rules) > 0 && !o.isTrue("canary") && slices.Contains(splitList(o.text("server-alias")), name) {
			return conf.server(hostsOf(ingress)[0])
		}
	}
	return nil
}

// newServer merges what Ingresses say about a host. The first wins a conflict.
func (c *controller) newServer(host string, ingresses []*networkingv1.Ingress) *server {
	s := &server{host: host, byPath: map[pathKey]*location{}}
	if host == catchAll {
		s.add(rootLocation(c.optionsOf(nil)))
	}
	for _, ingress := range ingresses {
		if o := c.optionsOf(ingress); !o.isTrue("canary") && slices.Contains(hostsOf(ingress), host) {
			s.addIngress(o)
		}
	}
	if len(s.locations) == 0 {
		return nil
	}
	s.splitPrefixes()
	return s
}

func (s *server) addIngress(o options) {
	spec := &o.ingress.Spec
	if root := rootLocation(o); len(spec.Rules) == 0 || len(s.locations) == 0 {
		root.isDefault = len(spec.Rules) > 0
		s.add(root)
	}
	if s.secured == nil && len(spec.Rules) > 0 && len(spec.TLS) > 0 {
		s.secured = o.ingress
	}
	for host, path := range pathsOf(o.ingress) {
		if host == s.host {
			s.add(locationOf(o, path))
		}
	}
}

func (s *server) add(l *location) {
	if existing := s.byPath[l.key()]; existing == nil {
		s.byPath[l.key()] = l
		s.locations = append(s.locations, l)
	} else if existing.isDefault {
		*existing = *l
	}
}

// canaryOf returns the location that may take a backend's requests, or nil.
func (conf *config) canaryOf(main backend) *location {
	if conf.canaries == nil {
		conf.canaries = map[backend]*location{}
		for _, ingress := range conf.ingresses(canaryPart) {
			if o := conf.controller.optionsOf(ingress); o.isTrue("canary") {
				conf.addCanary(o)
			}
		}
	}
	return conf.canaries[main]
}

func (conf *config) addCanary(o options) {
	pair := func(s *server, canary *location) {
		if s == nil || s.byPath[canary.key()] == nil || s.byPath[canary.key()].isSplitOff {
			return
		}
		main := s.byPath[canary.key()].backend
		if main != (backend{}) && main != canary.backend {
			conf.canaries[main] = cmp.Or(conf.canaries[main], canary)
		}
	}
	if o.ingress.Spec.DefaultBackend != nil {
		pair(conf.server(catchAll), rootLocation(o))
	}
	for host, path := range pathsOf(o.ingress) {
		pair(conf.server(host), locationOf(o, path))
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
		exact.isSplitOff = true
		s.add(&exact)
		l.path += "/"
	}
	s.isRegex = slices.ContainsFunc(s.locations, (*location).isRegex)
	slices.SortStableFunc(s.locations, func(a, b *location) int { return a.compare(b.path) })
}

// compare puts the longer path first.
func (l *location) compare(path string) int {
	return cmp.Or(cmp.Compare(len(path), len(l.path)), cmp.Compare(path, l.path))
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

func (conf *config) serverFor(host string) *server {
	for _, name := range serverNames(host) {
		if s := conf.named(name); s != nil {
			return s
		}
	}
	return conf.server(catchAll)
}
