package gateway

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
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

// referrers holds, for each of some objects, those that refer to it.
type referrers map[store.Key]map[store.Key]bool

func (r referrers) add(target, referrer store.Key) {
	if r[target] == nil {
		r[target] = map[store.Key]bool{}
	}
	r[target][referrer] = true
}

// dependOn notes that the graph's Gateways depend on an object, whether it exists or not.
func (g *graph) dependOn(kind *kinds.Kind, key store.Key) {
	g.dependencies[dependency{resource: kind.Resource(), Key: key}] = true
}

// absorb takes in a write that concerns at most some Gateways and HTTPRoutes.
// It reports false if the whole graph is out of date.
func (g *graph) absorb(table *store.Table, old, obj store.Object) bool {
	changed := control.LastKnown(old, obj)
	key := store.KeyOf(changed)
	if g.dependencies[dependency{resource: table.Resource, Key: key}] {
		return false
	}
	switch changed := changed.(type) {
	case *corev1.Service:
		maps.Copy(g.staleRoutes, g.routesTo[key])
		maps.Copy(g.staleGateways, g.gatewaysOf[key])
		return g.gatewaysOf[key] == nil || !g.rebuildsForGateways
	case *appsv1.Deployment:
		maps.Copy(g.staleGateways, g.gatewaysOf[key])
		return g.gatewaysOf[key] != nil && !g.rebuildsForGateways
	case *corev1.Secret, *corev1.ConfigMap:
		return true
	case *corev1.Namespace:
		return old == nil || obj != nil && store.SameLabels(old, obj)
	case *unstructured.Unstructured:
		switch table.Resource {
		case schema.GroupResource{Group: gatewayv1.GroupName, Resource: "httproutes"}:
			g.staleRoutes[key] = true
			return true
		case schema.GroupResource{Group: gatewayv1.GroupName, Resource: "gateways"}:
			g.staleGateways[key] = true
			_, hasAddresses, _ := unstructured.NestedFieldNoCopy(changed.Object, "spec", "addresses")
			return !hasAddresses && !g.rebuildsForGateways
		}
		return table.Resource.Group != gatewayv1.GroupName
	}
	return false
}

// takeStale empties a set of keys. It returns them in order, and those of their objects that exist.
func (g *graph) takeStale(kindName string, stale map[store.Key]bool) (keys []store.Key, objects []store.Object) {
	if len(stale) == 0 {
		return nil, nil
	}
	keys = slices.SortedFunc(maps.Keys(stale), store.CompareKeys)
	clear(stale)
	kind := g.kindOf(gatewayv1.GroupName, kindName)
	if kind == nil || len(g.classes) == 0 {
		return nil, nil
	}
	for _, key := range keys {
		if obj, ok := g.env.Store.Table(kind.Resource()).Get(key); ok {
			objects = append(objects, obj)
		}
	}
	return keys, objects
}

// refreshGateways works out anew the Gateways that have changed, or whose proxies have.
func (g *graph) refreshGateways() {
	stale, objects := g.takeStale("Gateway", g.staleGateways)
	for _, key := range stale {
		g.removeGateway(key)
		maps.Copy(g.staleRoutes, g.routesOf[key])
	}
	for _, obj := range decode[gatewayv1.Gateway](g.controller, "Gateway", objects) {
		g.addGateway(obj)
	}
}

// refreshRoutes works out anew the HTTPRoutes that have changed, or whose Services or Gateways have.
func (g *graph) refreshRoutes() {
	stale, objects := g.takeStale("HTTPRoute", g.staleRoutes)
	if len(stale) == 0 {
		return
	}
	for _, key := range stale {
		for _, l := range g.listenersOf[key] {
			l.detach(key)
			if g.parents[l.parent.parentKey] == l.parent { // or it has been removed
				g.unreportedGateways[l.parent.gateway] = true
			}
		}
		delete(g.listenersOf, key)
	}
	g.unreportedRoutes = slices.DeleteFunc(g.unreportedRoutes, func(r *route) bool {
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
