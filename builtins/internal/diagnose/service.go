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

	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/internal/podstate"
)

// service follows some of a Service's ports to its pods.
func (d *diagnosis) service(service *corev1.Service, ports []corev1.ServicePort) {
	if service.Spec.Type == corev1.ServiceTypeExternalName {
		return
	}
	if len(service.Spec.Selector) == 0 {
		if !slices.ContainsFunc(list[discoveryv1.EndpointSlice](d, service.Namespace), func(slice *discoveryv1.EndpointSlice) bool {
			return slice.Labels[discoveryv1.LabelServiceName] == service.Name && len(slice.Endpoints) > 0
		}) {
			d.say(service, " has no selector, and no endpoints")
			d.blame(service, "spec.selector", "select the labels of its pods, or create an EndpointSlice")
		}
		return
	}
	selector := labels.SelectorFromSet(service.Spec.Selector)
	pods := slices.DeleteFunc(list[corev1.Pod](d, service.Namespace), func(pod *corev1.Pod) bool {
		return !selector.Matches(labels.Set(pod.Labels)) || pod.DeletionTimestamp != nil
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
	d.say(service, " selects %s; %s", wanted, other)
	d.blame(service, "spec.selector", "make the selector match the labels of pods in its namespace")
}

func (d *diagnosis) endpoint(service *corev1.Service, port corev1.ServicePort, pod *corev1.Pod) {
	d.restsOn(pod)
	path := fmt.Sprintf("spec.ports[%d].targetPort", slices.IndexFunc(service.Spec.Ports, func(p corev1.ServicePort) bool { return p.Name == port.Name }))
	link, target := fmt.Sprintf(" sends port %d to %s", port.Port, port.TargetPort.String()), podstate.Port(pod, port.TargetPort, port.Protocol)
	d.through(service, link, func() {
		if target == 0 {
			d.say(pod, " has no port named %q", port.TargetPort.StrVal)
			d.blame(service, path, "give a container's port that name, or use the number")
		} else if port.Protocol == corev1.ProtocolTCP && d.finds(func() { d.deaf(pod, target) }) {
			d.blame(service, path, "send it to a port that the pod listens on, at an address other than loopback")
		} else {
			d.policies(pod, target, port.Protocol)
		}
	})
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
