package diagnose

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/kubectl/pkg/util/podutils"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/internal/podstate"
)

// service follows some of a Service's ports to its pods.
func (d *diagnosis) service(service *corev1.Service, ports []corev1.ServicePort) {
	if service.Spec.Type == corev1.ServiceTypeExternalName {
		if _, err := netip.ParseAddr(service.Spec.ExternalName); err == nil {
			d.say(service, " has the externalName %s, which is looked up as a name, and is an address", service.Spec.ExternalName)
			d.blame(service, "spec.externalName", "use a Service without a selector, and an EndpointSlice with the address")
		}
		return
	}
	if len(service.Spec.Selector) == 0 {
		d.manualEndpoints(service, ports)
		return
	}
	pods := slices.DeleteFunc(list[corev1.Pod](d, service.Namespace), func(pod *corev1.Pod) bool {
		return !isSelectedBy(service, pod) || !podstate.IsActive(pod)
	})
	ready := slices.DeleteFunc(slices.Clone(pods), func(pod *corev1.Pod) bool { return !podutils.IsPodReady(pod) })
	if len(pods) == 0 {
		d.unselected(service)
		return
	}
	d.through(service, fmt.Sprintf(" has %d of %d pods ready", len(ready), len(pods)), func() { d.pods(pods) })
	for _, port := range ports {
		_ = slices.ContainsFunc(ready[:min(len(ready), maxTroubled)], func(pod *corev1.Pod) bool {
			return d.finds(func() { d.endpoint(service, port, pod) })
		})
	}
}

// manualEndpoints examines a Service that has no selector.
func (d *diagnosis) manualEndpoints(service *corev1.Service, ports []corev1.ServicePort) {
	var names []string
	hasEndpoints := false
	for _, slice := range list[discoveryv1.EndpointSlice](d, service.Namespace) {
		if slice.Labels[discoveryv1.LabelServiceName] == service.Name && len(slice.Endpoints) > 0 {
			hasEndpoints = true
			for _, port := range slice.Ports {
				names = append(names, ptr.Deref(port.Name, ""))
			}
		}
	}
	if !hasEndpoints {
		d.say(service, " has no selector, and no endpoints")
		d.blame(service, "spec.selector", "select the labels of its pods, or create an EndpointSlice")
		return
	}
	for _, port := range ports {
		if !slices.Contains(names, port.Name) {
			d.say(service, ": its endpoints have no port named %q, but %q; ports are paired by name", port.Name, names)
			d.blame(service, "spec.ports", "give the port the same name in the Service and in its endpoints")
		}
	}
}

func isSelectedBy(service *corev1.Service, pod *corev1.Pod) bool {
	selector := service.Spec.Selector
	return len(selector) > 0 && service.Namespace == pod.Namespace && labels.ValidatedSetSelector(selector).Matches(labels.Set(pod.Labels))
}

func (d *diagnosis) loadBalancer(service *corev1.Service) {
	isPending := service.Spec.Type == corev1.ServiceTypeLoadBalancer && len(service.Status.LoadBalancer.Ingress) == 0
	if !isPending {
		return
	}
	d.say(service, " has no external address: no load balancer has given it one")
	if class := service.Spec.LoadBalancerClass; d.sayWarning(service, "") == nil && class != nil {
		d.blame(service, "spec.loadBalancerClass", "run the controller of the class %s, or leave the field out", *class)
	}
}

// unselected explains a selector that matches no pod.
func (d *diagnosis) unselected(service *corev1.Service) {
	wanted := labels.Set(service.Spec.Selector)
	d.say(service, " has no endpoints")
	if d.podless(service.Namespace, wanted.AsSelector()) {
		return
	}
	other := nearest(wanted, "pods", list[corev1.Pod](d, service.Namespace))
	for _, pod := range list[corev1.Pod](d, metav1.NamespaceAll) {
		if pod.Namespace != service.Namespace && wanted.AsSelector().Matches(labels.Set(pod.Labels)) {
			other = fmt.Sprintf("such pods are in the namespace %s, and it selects only in %s", pod.Namespace, service.Namespace)
			break
		}
	}
	for _, pod := range list[corev1.Pod](d, service.Namespace) {
		if isSelectedBy(service, pod) {
			d.say(service, " selects only pods that have ended or are terminating, such as pod/%s", pod.Name)
			d.examine(pod)
			return
		}
	}
	d.say(service, " selects %s; %s", wanted, other)
	d.blame(service, "spec.selector", "make the selector match the labels of pods in its namespace")
}

func (d *diagnosis) endpoint(service *corev1.Service, port corev1.ServicePort, pod *corev1.Pod) {
	d.restsOn(pod)
	path := fmt.Sprintf("spec.ports[%d].targetPort", slices.IndexFunc(service.Spec.Ports, func(p corev1.ServicePort) bool {
		return p.Name == port.Name
	}))
	link, target := fmt.Sprintf(" sends port %d to %s", port.Port, port.TargetPort.String()),
		podstate.Port(pod, port.TargetPort, port.Protocol)
	d.through(service, link, func() {
		if target == 0 {
			d.say(pod, " has no port named %q", port.TargetPort.StrVal)
			d.blame(service, path, "give a container's port that name, or use the number")
		} else if port.Protocol == corev1.ProtocolTCP && d.finds(func() { d.deaf(pod, target) }) {
			d.misdirected(service, path, pod, target)
		} else {
			d.policies(pod, target, port.Protocol)
			d.answers(pod)
		}
	})
}

// misdirected says what to change when a Service's port leads to one on which a pod takes no connections.
func (d *diagnosis) misdirected(service *corev1.Service, path string, pod *corev1.Pod, port int32) {
	listening, _ := d.listening(pod)
	serves := slices.ContainsFunc(list[corev1.Pod](d, service.Namespace), func(other *corev1.Pod) bool {
		return isSelectedBy(service, other) && ownerName(other) != ownerName(pod) &&
			podutils.IsPodReady(other) && len(d.separately(func(d *diagnosis) { d.deaf(other, port) }).chain) == 0
	})
	switch {
	case serves:
		d.say(service, " selects that pod as well as others, which do listen on %d", port)
		d.blame(service, "spec.selector", "add a label that only the pods which serve it have")
	case d.isLoopbackOnly(pod, port):
		d.blame(pod, "spec.containers[0]", "have the program listen on 0.0.0.0: loopback is reached only from inside the pod")
	case len(listening) > 0:
		d.blame(service, path, "send it to a port that the pod listens on")
	}
}

func (d *diagnosis) isLoopbackOnly(pod *corev1.Pod, port int32) bool {
	listening, _ := d.listening(pod)
	return slices.ContainsFunc(listening, func(at netip.AddrPort) bool { return at.Addr().IsLoopback() && int32(at.Port()) == port })
}

// listening cannot tell on a real cluster.
func (d *diagnosis) listening(pod *corev1.Pod) (_ []netip.AddrPort, known bool) {
	addresses, err := d.Client.Listening(d.ctx, pod.Namespace, pod.Name)
	return addresses, !errors.Is(err, kube.ErrSimulatedOnly)
}

// deaf says so if nothing in a pod takes connections from outside on a port. Declared ports prove nothing either way.
func (d *diagnosis) deaf(pod *corev1.Pod, port int32) {
	var others []string
	addresses, known := d.listening(pod)
	for _, at := range addresses {
		if at.Addr().IsLoopback() && at.Port() == 0 {
			continue
		}
		if at.Addr().IsLoopback() {
			others = append(others, at.String())
		} else if others = append(others, fmt.Sprint(at.Port())); int32(at.Port()) == port || at.Port() == 0 {
			return
		}
	}
	switch {
	case pod.Spec.HostNetwork || !known:
	case len(others) == 0:
		d.say(pod, " listens on no port")
	default:
		d.say(pod, " does not listen on %d, but on %s", port, strings.Join(others, ", "))
	}
}
