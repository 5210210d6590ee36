package gateway

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/internal/gatewayapi"
)

// route is a route of any kind, with the verdict of each of its parents.
type route struct {
	metav1.Object
	kind     string
	old      gatewayv1.RouteStatus
	verdicts []verdict

	unresolved, partlyInvalid *problem
}

type verdict struct {
	ref      gatewayv1.ParentReference
	class    *class
	rejected *problem
}

func (g *graph) addRoutes() {
	for _, obj := range list[gatewayv1.HTTPRoute](g.controller, "HTTPRoute") {
		g.addHTTPRoute(obj)
	}
	g.addUnsimulatedRoutes()
}

func (g *graph) addHTTPRoute(obj *gatewayv1.HTTPRoute) {
	r := &route{Object: obj, kind: "HTTPRoute", old: obj.Status.RouteStatus}
	invalid := g.checkRules(r, obj.Spec.Rules)
	g.addRoute(r, obj.Spec.ParentRefs, func(p *parent, ref gatewayv1.ParentReference) *problem {
		if invalid != nil {
			return invalid
		}
		return g.attach(obj, p, ref)
	})
}

// checkBackend notes that a route leads to a backend, and what is wrong with that.
func (g *graph) checkBackend(r *route, ref gatewayv1.BackendObjectReference) {
	g.routesTo.add(keyOf(ref.Namespace, ref.Name, r.GetNamespace()), store.KeyOf(r))
	_, _, p := g.backend(r.GetNamespace(), ref)
	r.unresolved = cmp.Or(r.unresolved, p)
}

// addRoute gives no verdict for a parent that does not exist, since no controller would be in charge of it.
func (g *graph) addRoute(r *route, refs []gatewayv1.ParentReference, attach func(*parent, gatewayv1.ParentReference) *problem) {
	for _, ref := range refs {
		group, kind := ptr.Deref(ref.Group, gatewayv1.GroupName), string(ptr.Deref(ref.Kind, "Gateway"))
		key := keyOf(ref.Namespace, ref.Name, r.GetNamespace())
		g.routesOf.add(key, store.KeyOf(r))
		p := g.parents[parentKey{kind: kind, Key: key}]
		switch {
		case kind == "Service":
			r.verdicts = append(r.verdicts, verdict{ref: ref, class: g.classes[0], rejected: notSimulated("A service mesh")})
		case group == gatewayv1.GroupName && p != nil:
			r.verdicts = append(r.verdicts, verdict{ref: ref, class: p.gateway.class, rejected: attach(p, ref)})
		}
	}
	g.unreportedRoutes = append(g.unreportedRoutes, r)
}

// attach adds a route to the listeners that its reference selects, that allow it, and that share a hostname with it.
func (g *graph) attach(obj *gatewayv1.HTTPRoute, p *parent, ref gatewayv1.ParentReference) *problem {
	listeners := slices.DeleteFunc(slices.Clone(p.listeners), func(l *listener) bool {
		return !gatewayapi.Selects(ref, l.Listener)
	})
	if len(listeners) == 0 {
		return problemf(gatewayv1.RouteReasonNoMatchingParent, "%s %s has no listener with that sectionName and port", p.kind, p.Key)
	}
	listeners = slices.DeleteFunc(listeners, func(l *listener) bool {
		allowed := ptr.Deref(ptr.Deref(l.AllowedRoutes, gatewayv1.AllowedRoutes{}).Namespaces, gatewayv1.RouteNamespaces{})
		from := ptr.Deref(allowed.From, gatewayv1.NamespacesFromSame)
		return !l.takesRoutes || !g.admits(from, allowed.Selector, p.Namespace, obj.Namespace)
	})
	if len(listeners) == 0 {
		return problemf(gatewayv1.RouteReasonNotAllowedByListeners,
			"No listener of %s %s allows HTTPRoutes from the namespace %s", p.kind, p.Key, obj.Namespace)
	}
	listeners = slices.DeleteFunc(listeners, func(l *listener) bool {
		return gatewayapi.Intersect(l.hostname(), obj.Spec.Hostnames) == nil
	})
	if len(listeners) == 0 {
		return problemf(gatewayv1.RouteReasonNoMatchingListenerHostname,
			"No listener of %s %s has a hostname that fits %v", p.kind, p.Key, obj.Spec.Hostnames)
	}
	g.unreportedGateways[p.gateway] = true
	for _, l := range listeners {
		l.attach(obj)
		g.listenersOf[store.KeyOf(obj)] = append(g.listenersOf[store.KeyOf(obj)], l)
	}
	return nil
}

// checkRules notes the route's bad references and dropped rules. It returns a problem if no rule is left.
func (g *graph) checkRules(r *route, rules []gatewayv1.HTTPRouteRule) (invalid *problem) {
	var dropped []string
	for i := range rules {
		rule := &rules[i]
		if reason, message := gatewayapi.CheckRule(rule); reason != "" {
			invalid = cmp.Or(invalid, problemf(reason, "%s", message))
			dropped = append(dropped, fmt.Sprintf("%d: %s", i, message))
		}
		if rule.Retry != nil || rule.SessionPersistence != nil {
			g.assume("HTTPRoute", r, "retry and sessionPersistence are not simulated, and are assumed to change nothing")
		}
		filters := rule.Filters
		for _, ref := range rule.BackendRefs {
			g.checkBackend(r, ref.BackendObjectReference)
			filters = slices.Concat(filters, ref.Filters)
		}
		for _, filter := range filters {
			r.unresolved = cmp.Or(r.unresolved, checkFilter(filter))
			if filter.RequestMirror != nil {
				g.checkBackend(r, filter.RequestMirror.BackendRef)
			}
		}
	}
	if len(dropped) == 0 || len(dropped) == len(rules) {
		return invalid
	}
	r.partlyInvalid = problemf(gatewayv1.RouteReasonUnsupportedValue, "Dropped Rule %s", strings.Join(dropped, "; "))
	return nil
}

// checkFilter finds a filter that cannot be applied. The specification has its requests fail, and not skip it.
func checkFilter(filter gatewayv1.HTTPRouteFilter) *problem {
	switch {
	case filter.ExtensionRef != nil:
		return problemf(gatewayv1.RouteReasonInvalidKind, "A filter of the kind %s is not simulated by starkube", filter.ExtensionRef.Kind)
	case filter.ExternalAuth != nil:
		return notSimulated("The filter ExternalAuth")
	}
	return nil
}

func (g *graph) servesController(name gatewayv1.GatewayController) bool {
	return slices.ContainsFunc(g.classes, func(c *class) bool { return c.Spec.ControllerName == name })
}

// reportRoute leaves the entries of controllers that it does not stand in for.
func (c *controller) reportRoute(g *graph, r *route) error {
	status := gatewayv1.RouteStatus{Parents: []gatewayv1.RouteParentStatus{}}
	for _, entry := range r.old.Parents {
		if !g.servesController(entry.ControllerName) {
			status.Parents = append(status.Parents, entry)
		}
	}
	for _, v := range r.verdicts {
		cs := c.conditionsOf(r, nil)
		for _, old := range r.old.Parents {
			if old.ControllerName == v.class.Spec.ControllerName && reflect.DeepEqual(old.ParentRef, v.ref) {
				cs = c.conditionsOf(r, old.Conditions)
			}
		}
		cs.check("Accepted", v.rejected, "The route is accepted")
		if r.kind == "HTTPRoute" {
			cs.check("ResolvedRefs", r.unresolved, "All references are resolved")
		}
		if v.rejected == nil {
			cs.flag("PartiallyInvalid", r.partlyInvalid)
		} else {
			cs.flag("PartiallyInvalid", nil)
		}
		entry := gatewayv1.RouteParentStatus{ParentRef: v.ref, ControllerName: v.class.Spec.ControllerName, Conditions: cs.list}
		status.Parents = append(status.Parents, entry)
	}
	return c.writeStatus(r.kind, r, &r.old, &status)
}
