package diagnose

import (
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/internal/gatewayapi"
)

var gatewayVersion = schema.GroupVersion(gatewayv1.GroupVersion)

// gatewayObjects lists one of Gateway API's kinds, in all namespaces.
func gatewayObjects[T any](d *diagnosis, kind string) (typed []*T) {
	for _, obj := range d.objects(gatewayVersion.WithKind(kind), metav1.NamespaceAll, "") {
		typed = append(typed, decode[T](obj.(*unstructured.Unstructured)))
	}
	return typed
}

// decode leaves out what does not fit the type.
func decode[T any](obj *unstructured.Unstructured) *T {
	typed := new(T)
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, typed)
	return typed
}

// gatewayAPI goes by the conditions that the specification has every controller report.
func (d *diagnosis) gatewayAPI(obj *unstructured.Unstructured) {
	switch kind := obj.GetKind(); {
	case kind == "GatewayClass":
		d.gatewayClass(decode[gatewayv1.GatewayClass](obj))
	case kind == "Gateway":
		d.gateway(decode[gatewayv1.Gateway](obj), nil)
	case kind == "ListenerSet":
		d.listenerSet(decode[gatewayv1.ListenerSet](obj))
	case kind == "HTTPRoute":
		route := decode[gatewayv1.HTTPRoute](obj)
		d.httpRoute(route, route.Spec.ParentRefs, allRules)
	case strings.HasSuffix(kind, "Route"):
		status := &unstructured.Unstructured{Object: map[string]any{"status": obj.Object["status"]}}
		for _, parent := range decode[gatewayv1.HTTPRoute](status).Status.Parents {
			d.unmet(obj, " is", parent.Conditions, "Accepted")
		}
	}
}

// unmet says, and returns, the condition of a type if it is False.
func (d *diagnosis) unmet(obj cluster.Object, subject string, conditions []metav1.Condition, name string) *metav1.Condition {
	c := meta.FindStatusCondition(conditions, name)
	if c == nil || c.Status != metav1.ConditionFalse {
		return nil
	}
	d.say(obj, "%s not %s: %s: %s", subject, strings.TrimSuffix(name, "Refs"), c.Reason, c.Message)
	return c
}

func (d *diagnosis) gatewayClass(class *gatewayv1.GatewayClass) {
	d.restsOn(class)
	if c := d.unmet(class, " is", class.Status.Conditions, "Accepted"); c != nil && c.Reason == "InvalidParameters" {
		d.blame(class, "spec.parametersRef", "create the object, or leave the field out")
	}
}

// gateway examines a Gateway with the listeners for which isRelevant holds, or with all if it is nil.
func (d *diagnosis) gateway(gw *gatewayv1.Gateway, isRelevant func(gatewayv1.Listener) bool) {
	d.restsOn(gw)
	name := string(gw.Spec.GatewayClassName)
	classes := gatewayObjects[gatewayv1.GatewayClass](d, "GatewayClass")
	found := slices.IndexFunc(classes, func(class *gatewayv1.GatewayClass) bool { return class.Name == name })
	if found < 0 {
		d.sayMissing(gw, gatewayVersion.WithKind("GatewayClass"), "", name)
		d.blame(gw, "spec.gatewayClassName", "create the GatewayClass %q, or name one that exists", name)
		return
	}
	d.through(gw, " is of "+kube.ShortName(classes[found]), func() { d.gatewayClass(classes[found]) })
	for i, l := range gw.Spec.Listeners {
		for _, status := range gw.Status.Listeners {
			if status.Name == l.Name && (isRelevant == nil || isRelevant(l)) {
				d.listener(gw, i, l.Name, status.Conditions)
			}
		}
	}
	c := d.unmet(gw, " is", gw.Status.Conditions, "Accepted")
	if c == nil {
		c = d.unmet(gw, " is", gw.Status.Conditions, "Programmed")
	}
	switch {
	case c == nil:
	case c.Reason == "UnsupportedAddress", c.Reason == "AddressNotUsable":
		d.blame(gw, "spec.addresses", "ask for a free IP address, or for none")
	case c.Reason == "InvalidParameters":
		d.blame(gw, "spec.infrastructure.parametersRef", "create the object, or leave the field out")
	}
	for _, deployment := range list[appsv1.Deployment](d, gw.Namespace) {
		if metav1.IsControlledBy(deployment, gw) {
			d.through(gw, " is served by "+kube.ShortName(deployment), func() { d.examine(deployment) })
		}
	}
}

func (d *diagnosis) listenerSet(set *gatewayv1.ListenerSet) {
	if c := d.unmet(set, " is", set.Status.Conditions, "Accepted"); c != nil && c.Reason == "NotAllowed" {
		d.try("let its namespace in, with spec.allowedListeners of the Gateway")
	}
	for i, status := range set.Status.Listeners {
		d.listener(set, i, status.Name, status.Conditions)
	}
}

func (d *diagnosis) listener(owner cluster.Object, i int, name gatewayv1.SectionName, conditions []metav1.Condition) {
	subject := fmt.Sprintf(": listener %s is", name)
	c := d.unmet(owner, subject, conditions, "Accepted")
	if c == nil {
		c = d.unmet(owner, subject, conditions, "ResolvedRefs")
	}
	switch path := fmt.Sprintf("spec.listeners[%d]", i); {
	case c == nil:
	case c.Reason == "InvalidCertificateRef":
		d.blame(owner, path+".tls.certificateRefs", "name a Secret that holds a key pair, as kubectl create secret tls makes one")
	case c.Reason == "RefNotPermitted":
		d.blame(owner, path+".tls.certificateRefs", "create a ReferenceGrant in the Secret's namespace")
	case c.Reason == "InvalidRouteKinds":
		d.blame(owner, path+".allowedRoutes.kinds", "allow only kinds that the controller has")
	case c.Reason == "UnsupportedProtocol":
		d.blame(owner, path+".protocol", "use HTTP or HTTPS")
	case strings.HasSuffix(c.Reason, "Conflict"):
		d.blame(owner, path, "give a port one protocol, and each of its listeners another hostname")
	}
}

// proxyOf returns a pod that serves a Gateway, or nil.
func (d *diagnosis) proxyOf(gw *gatewayv1.Gateway) *corev1.Pod {
	for _, pod := range list[corev1.Pod](d, gw.Namespace) {
		if pod.Labels[gatewayapi.NameLabel] == gw.Name && pod.DeletionTimestamp == nil {
			return pod
		}
	}
	return nil
}
