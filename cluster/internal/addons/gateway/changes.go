package gateway

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
)

// dependency is an object outside Gateway API that the graph has looked for.
type dependency struct {
	resource schema.GroupResource
	store.Key
}

// dependOn notes that the graph's Gateways depend on an object, whether it exists or not.
func (g *graph) dependOn(kind *kinds.Kind, key store.Key) {
	g.dependencies[dependency{resource: kind.Resource(), Key: key}] = true
}

// absorb takes in a write that concerns at most some HTTPRoutes. It reports false if the whole graph is out of date.
func (g *graph) absorb(table *store.Table, old, obj store.Object) bool {
	changed := control.LastKnown(old, obj)
	key := store.KeyOf(changed)
	if g.dependencies[dependency{resource: table.Resource, Key: key}] {
		return false
	}
	switch changed.(type) {
	case *corev1.Service:
		maps.Copy(g.staleRoutes, g.routesTo[key])
		return true
	case *corev1.Secret, *corev1.ConfigMap:
		return true
	case *corev1.Namespace:
		return old == nil || obj != nil && store.SameLabels(old, obj)
	case *unstructured.Unstructured:
		if table.Resource == (schema.GroupResource{Group: gatewayv1.GroupName, Resource: "httproutes"}) {
			g.staleRoutes[key] = true
			return true
		}
		return table.Resource.Group != gatewayv1.GroupName
	}
	return false
}

// refreshRoutes works out anew the HTTPRoutes that have changed, or whose Services have.
func (g *graph) refreshRoutes() {
	if len(g.staleRoutes) == 0 {
		return
	}
	stale := slices.SortedFunc(maps.Keys(g.staleRoutes), store.CompareKeys)
	g.staleRoutes = map[store.Key]bool{}
	kind := g.kindOf(gatewayv1.GroupName, "HTTPRoute")
	if kind == nil || len(g.classes) == 0 {
		return
	}
	var objects []store.Object
	for _, key := range stale {
		for _, l := range g.listenersOf[key] {
			l.detach(key)
		}
		delete(g.listenersOf, key)
		if obj, ok := g.env.Store.Table(kind.Resource()).Get(key); ok {
			objects = append(objects, obj)
		}
	}
	g.unreported = slices.DeleteFunc(g.unreported, func(r *route) bool {
		_, isStale := slices.BinarySearchFunc(stale, store.KeyOf(r), store.CompareKeys)
		return isStale && r.kind == "HTTPRoute"
	})
	for _, obj := range decode[gatewayv1.HTTPRoute](g.controller, "HTTPRoute", objects) {
		g.addHTTPRoute(obj)
	}
}

// hostnamesOf returns those under which a listener files a route. Any wildcard is filed with the routes that name none.
func hostnamesOf(route *gatewayv1.HTTPRoute) []gatewayv1.Hostname {
	isWildcard := func(hostname gatewayv1.Hostname) bool { return hostname == "" || hostname[0] == '*' }
	if len(route.Spec.Hostnames) == 0 || slices.ContainsFunc(route.Spec.Hostnames, isWildcard) {
		return []gatewayv1.Hostname{""}
	}
	return route.Spec.Hostnames
}

func (l *listener) attach(route *gatewayv1.HTTPRoute) {
	if l.routes[store.KeyOf(route)] != nil {
		return
	}
	l.routes[store.KeyOf(route)] = route
	for _, hostname := range hostnamesOf(route) {
		l.byHostname[hostname] = append(l.byHostname[hostname], route)
	}
}

func (l *listener) detach(key store.Key) {
	route := l.routes[key]
	if route == nil {
		return
	}
	delete(l.routes, key)
	for _, hostname := range hostnamesOf(route) {
		l.byHostname[hostname] = slices.DeleteFunc(l.byHostname[hostname], func(other *gatewayv1.HTTPRoute) bool { return other == route })
	}
}

// routesFor returns the routes that might serve a host.
func (l *listener) routesFor(host string) []*gatewayv1.HTTPRoute {
	return slices.Concat(l.byHostname[gatewayv1.Hostname(host)], l.byHostname[""])
}
