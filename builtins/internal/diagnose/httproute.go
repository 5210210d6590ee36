package diagnose

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/internal/gatewayapi"
)

// allRules stands for the index of every rule of a route.
const allRules = -1

func namespaceOr(namespace *gatewayv1.Namespace, home string) string {
	return cmp.Or(string(ptr.Deref(namespace, "")), home)
}

func isParent(gw *gatewayv1.Gateway, ref gatewayv1.ParentReference, home string) bool {
	return ptr.Deref(ref.Kind, "Gateway") == "Gateway" && gw.Name == string(ref.Name) && gw.Namespace == namespaceOr(ref.Namespace, home)
}

// conditionsFor returns what a parent has said of a route.
func conditionsFor(route *gatewayv1.HTTPRoute, ref gatewayv1.ParentReference) []metav1.Condition {
	for _, status := range route.Status.Parents {
		if reflect.DeepEqual(status.ParentRef, ref) {
			return status.Conditions
		}
	}
	return nil
}

// httpRoute follows a route up to some of its parents, and one rule down to its pods.
func (d *diagnosis) httpRoute(route *gatewayv1.HTTPRoute, parents []gatewayv1.ParentReference, rule int) {
	// It is the proxy that connects to the backends, whoever asks.
	defer func(asker *corev1.Pod) { d.From = asker }(d.From)
	d.From = nil
	if len(parents) == 0 {
		d.say(route, " names no Gateway")
		d.blame(route, "spec.parentRefs", "name the Gateway that is to serve it")
	}
	var conditions []metav1.Condition
	for i, ref := range route.Spec.ParentRefs {
		if slices.Contains(parents, ref) {
			d.routeParent(route, i)
			conditions = append(conditions, conditionsFor(route, ref)...)
		}
	}
	foundBackend := d.finds(func() {
		for i := range route.Spec.Rules {
			if rule == i || rule == allRules {
				d.routeRule(route, i)
			}
		}
	})
	if !foundBackend && rule == allRules {
		d.unmet(route, " is", conditions, "ResolvedRefs")
	}
	for _, c := range conditions {
		if c.Type == "PartiallyInvalid" {
			d.say(route, " is PartiallyInvalid: %s", c.Message)
		}
	}
}

func (d *diagnosis) routeParent(route *gatewayv1.HTTPRoute, i int) {
	ref, path := route.Spec.ParentRefs[i], fmt.Sprintf("spec.parentRefs[%d]", i)
	rejected := d.unmet(route, " is", conditionsFor(route, ref), "Accepted")
	if ptr.Deref(ref.Kind, "Gateway") != "Gateway" {
		return
	}
	gateways := gatewayObjects[gatewayv1.Gateway](d, "Gateway")
	found := slices.IndexFunc(gateways, func(gw *gatewayv1.Gateway) bool { return isParent(gw, ref, route.Namespace) })
	if found < 0 {
		d.sayMissing(route, gatewayVersion.WithKind("Gateway"), namespaceOr(ref.Namespace, route.Namespace), string(ref.Name))
		d.blame(route, path, "create the Gateway %q, or give the name and namespace of one that exists", ref.Name)
		return
	}
	gw := gateways[found]
	isSelected := func(l gatewayv1.Listener) bool { return gatewayapi.Selects(ref, l) }
	switch {
	case rejected == nil:
	case rejected.Reason == "NoMatchingParent":
		d.blame(route, path, "name one of the listeners %s", describeListeners(gw))
	case rejected.Reason == "NoMatchingListenerHostname":
		d.blame(route, "spec.hostnames", "use a hostname that fits one of the listeners %s", describeListeners(gw))
	case rejected.Reason == "NotAllowedByListeners":
		d.blame(gw, fmt.Sprintf("spec.listeners[%d].allowedRoutes", max(0, slices.IndexFunc(gw.Spec.Listeners, isSelected))),
			"allow HTTPRoutes from the namespace %s", route.Namespace)
	}
	d.through(route, " belongs to "+kube.ShortName(gw), func() { d.gateway(gw, isSelected) })
	d.From = cmp.Or(d.From, d.proxyOf(gw))
}

func describeListeners(gw *gatewayv1.Gateway) string {
	var texts []string
	for _, l := range gw.Spec.Listeners {
		texts = append(texts, fmt.Sprintf("%s (%s:%d)", l.Name, ptr.Deref(l.Hostname, "*"), l.Port))
	}
	return strings.Join(texts, ", ")
}

func (d *diagnosis) routeRule(route *gatewayv1.HTTPRoute, i int) {
	rule, path := &route.Spec.Rules[i], fmt.Sprintf("spec.rules[%d]", i)
	_, prefix := gatewayapi.PathOf(gatewayapi.MatchesOf(rule)[0])
	isAnswered := false
	for j, filter := range rule.Filters {
		isAnswered = isAnswered || filter.RequestRedirect != nil
		if ref := filter.ExtensionRef; ref != nil && len(route.Status.Parents) > 0 &&
			d.unmet(route, " is", route.Status.Parents[0].Conditions, "ResolvedRefs") != nil {
			d.blame(route, fmt.Sprintf("%s.filters[%d]", path, j), "do without the %s", ref.Kind)
		}
	}
	for j, ref := range rule.BackendRefs {
		if ptr.Deref(ref.Weight, 1) == 0 {
			continue
		}
		isAnswered = true
		kind := strings.ToLower(string(ptr.Deref(ref.Kind, "Service")))
		d.through(route, fmt.Sprintf(" sends %s to %s/%s", prefix, kind, ref.Name), func() {
			d.routeBackend(route, fmt.Sprintf("%s.backendRefs[%d]", path, j), ref.BackendObjectReference)
		})
	}
	if !isAnswered {
		d.say(route, " has no backend for %s, and answers 500", prefix)
		d.blame(route, path, "give the rule a backend with some weight")
	}
}

func (d *diagnosis) routeBackend(route *gatewayv1.HTTPRoute, path string, ref gatewayv1.BackendObjectReference) {
	namespace := namespaceOr(ref.Namespace, route.Namespace)
	isGranted := func(grant *gatewayv1.ReferenceGrant) bool {
		return gatewayapi.Grants(grant, "HTTPRoute", route.Namespace, "Service", namespace, string(ref.Name))
	}
	switch {
	case ptr.Deref(ref.Kind, "Service") != "Service" || ptr.Deref(ref.Group, "") != "":
		if len(route.Status.Parents) > 0 && d.unmet(route, " is", route.Status.Parents[0].Conditions, "ResolvedRefs") != nil {
			d.blame(route, path, "name a Service")
		}
		return
	case namespace != route.Namespace && !slices.ContainsFunc(gatewayObjects[gatewayv1.ReferenceGrant](d, "ReferenceGrant"), isGranted):
		d.say(route, " may not refer to it: RefNotPermitted: no ReferenceGrant in the namespace %s allows that", namespace)
		d.blame(route, path+".namespace", "create a ReferenceGrant in %s, from the HTTPRoutes of %s to Services",
			namespace, route.Namespace)
		return
	}
	service := needsIn[corev1.Service](d, route, path+".name", namespace, string(ref.Name))
	port := fmt.Sprint(ptr.Deref(ref.Port, 0))
	if service != nil && service.Spec.Type != corev1.ServiceTypeExternalName && !d.servicePort(service, port) {
		d.blame(route, path+".port", "name one of the Service's own ports, not its targetPort")
	}
}
