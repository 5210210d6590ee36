package diagnose

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/starkube/starkube/internal/gatewayapi"
)

// toGateway reports whether a URL leads to a Gateway's address or Service, and follows a GET from there.
func (d *diagnosis) toGateway(address *url.URL, host, port, namespace string) bool {
	for _, gw := range gatewayObjects[gatewayv1.Gateway](d, "Gateway") {
		if reached := d.portOf(gw, host, port, namespace); reached != "" {
			d.request(gw, address, host, reached)
			return true
		}
	}
	return false
}

// toGatewayByName is toGateway for a hostname of a listener or a route.
func (d *diagnosis) toGatewayByName(address *url.URL, host, port string) bool {
	isHost := func(hostname gatewayv1.Hostname) bool { return hostname != "" && gatewayapi.Covers(hostname, host) }
	routes := slices.DeleteFunc(gatewayObjects[gatewayv1.HTTPRoute](d, "HTTPRoute"), func(route *gatewayv1.HTTPRoute) bool {
		return !slices.ContainsFunc(route.Spec.Hostnames, isHost)
	})
	for _, gw := range gatewayObjects[gatewayv1.Gateway](d, "Gateway") {
		if slices.ContainsFunc(gw.Spec.Listeners, func(l gatewayv1.Listener) bool { return isHost(ptr.Deref(l.Hostname, "")) }) ||
			slices.ContainsFunc(routes, func(route *gatewayv1.HTTPRoute) bool { return len(parentsIn(gw, route)) > 0 }) {
			d.request(gw, address, host, port)
			return true
		}
	}
	for _, route := range routes {
		d.httpRoute(route, route.Spec.ParentRefs, allRules)
	}
	return len(routes) > 0
}

// portOf returns the port of a Gateway's Service that a host and a port lead to, or "".
func (d *diagnosis) portOf(gw *gatewayv1.Gateway, host, port, namespace string) string {
	if slices.ContainsFunc(gw.Status.Addresses, func(a gatewayv1.GatewayStatusAddress) bool { return a.Value == host }) {
		return port
	}
	for _, service := range list[corev1.Service](d, gw.Namespace) {
		if !metav1.IsControlledBy(service, gw) {
			continue
		}
		if service.Spec.ClusterIP == host || answersTo(host, service.Name, service.Namespace, namespace) {
			return port
		}
		for _, p := range service.Spec.Ports {
			if fmt.Sprint(p.NodePort) == port && d.isNode(host) {
				return fmt.Sprint(p.Port)
			}
		}
	}
	return ""
}

// toMappedGateway takes a port of localhost that nothing else explains for one that is mapped to a Gateway.
func (d *diagnosis) toMappedGateway(address *url.URL, host string) bool {
	if !isLocalhost(host) {
		return false
	}
	for _, gw := range gatewayObjects[gatewayv1.Gateway](d, "Gateway") {
		for _, l := range gw.Spec.Listeners {
			if strings.EqualFold(string(l.Protocol), address.Scheme) {
				d.request(gw, address, host, fmt.Sprint(l.Port))
				return true
			}
		}
	}
	return false
}

func parentsIn(gw *gatewayv1.Gateway, route *gatewayv1.HTTPRoute) []gatewayv1.ParentReference {
	return slices.DeleteFunc(slices.Clone(route.Spec.ParentRefs), func(ref gatewayv1.ParentReference) bool {
		return !isParent(gw, ref, route.Namespace)
	})
}

// request follows a GET from a Gateway's port to the rule that takes it.
func (d *diagnosis) request(gw *gatewayv1.Gateway, address *url.URL, host, port string) {
	asked := gatewayapi.Request{Host: host, Method: http.MethodGet, Target: address.RequestURI()}
	routes := gatewayObjects[gatewayv1.HTTPRoute](d, "HTTPRoute")
	listeners := slices.DeleteFunc(slices.Clone(gw.Spec.Listeners), func(l gatewayv1.Listener) bool {
		return fmt.Sprint(l.Port) != port || !gatewayapi.Covers(ptr.Deref(l.Hostname, ""), asked.Host)
	})
	if len(listeners) == 0 {
		d.say(gw, " has no listener for %s on port %s; it has %s", asked.Host, port, describeListeners(gw))
		d.blame(gw, "spec.listeners", "use a listener's hostname and port in the URL, or add a listener")
		return
	}
	l := slices.MaxFunc(listeners, func(a, b gatewayv1.Listener) int {
		return gatewayapi.Specificity(ptr.Deref(a.Hostname, "")) - gatewayapi.Specificity(ptr.Deref(b.Hostname, ""))
	})
	if proxy := d.proxyOf(gw); proxy != nil {
		d.policies(proxy, l.Port, corev1.ProtocolTCP)
	}
	attached := slices.DeleteFunc(slices.Clone(routes), func(route *gatewayv1.HTTPRoute) bool {
		return !slices.ContainsFunc(parentsIn(gw, route), func(ref gatewayv1.ParentReference) bool {
			return gatewayapi.Selects(ref, l) && meta.IsStatusConditionTrue(conditionsFor(route, ref), "Accepted")
		})
	})
	if match := gatewayapi.Choose(ptr.Deref(l.Hostname, ""), attached, asked); match != nil {
		ref := slices.IndexFunc(parentsIn(gw, match.Route), func(ref gatewayv1.ParentReference) bool { return gatewayapi.Selects(ref, l) })
		d.httpRoute(match.Route, parentsIn(gw, match.Route)[ref:ref+1], match.Rule)
		return
	}
	d.gateway(gw, func(other gatewayv1.Listener) bool { return other.Name == l.Name })
	d.say(gw, " has no route for GET %s%s on its listener %s", asked.Host, asked.Target, l.Name)
	// A route that is not attached would explain it.
	meant := gatewayapi.Choose("", routes, asked)
	if meant != nil && d.finds(func() { d.httpRoute(meant.Route, meant.Route.Spec.ParentRefs, meant.Rule) }) {
		return
	}
	for _, route := range attached {
		d.say(route, " takes %s", describeRoute(route))
	}
	d.try("use a hostname and a path that a route takes, or add a rule")
}

func describeRoute(route *gatewayv1.HTTPRoute) string {
	var paths []string
	for i := range route.Spec.Rules {
		for _, match := range gatewayapi.MatchesOf(&route.Spec.Rules[i]) {
			kind, path := gatewayapi.PathOf(match)
			if match.Method != nil || len(match.Headers)+len(match.QueryParams) > 0 {
				path += " with conditions"
			}
			paths = append(paths, string(kind)+" "+path)
		}
	}
	if len(route.Spec.Hostnames) == 0 {
		return strings.Join(paths, ", ")
	}
	return fmt.Sprintf("%s of %v", strings.Join(paths, ", "), route.Spec.Hostnames)
}
