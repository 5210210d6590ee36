package diagnose

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/starkube/starkube/builtins/internal/suggest"
	"github.com/starkube/starkube/internal/podstate"
)

// URL is like [Question.Object] for whatever a URL leads to. A short name is looked up in the asking pod's namespace,
// or else in the one given.
func (q Question) URL(ctx context.Context, address *url.URL, namespace string) []string {
	d := q.begin(ctx)
	host, port := strings.ToLower(strings.TrimSuffix(address.Hostname(), ".")), cmp.Or(address.Port(), map[string]string{"http": "80", "https": "443"}[address.Scheme])
	d.asked = cmp.Or(address.Path, "/")
	_, notAnAddress := netip.ParseAddr(host)
	if q.From != nil {
		if namespace = q.From.Namespace; notAnAddress != nil {
			d.resolver(host)
		}
	}
	node, nodePort := d.entry(host, port)
	if node != nil && !isNodeReady(node) {
		d.nodeHealth(node)
		return d.report()
	}
	switch {
	case d.unmapped(host, port):
	case node != nil && d.toGateway(address, host, nodePort, namespace):
	case d.toGateway(address, host, port, namespace):
	case d.toService(host, nodePort, namespace, node):
	case d.toPod(host, port, namespace):
	case node != nil && d.elsewhere(node, nodePort):
	case node != nil && !d.hasGateways() && !d.hasHostNetworkOn(node, nodePort) && d.toClosedPort(node, nodePort):
	case d.toIngress(host, cmp.Or(address.Path, "/")):
	case d.toGatewayByName(address, host, port):
	case d.toMappedGateway(address, host):
	case d.toHostPort(node, nodePort):
	default:
		d.toNothing(host, port, namespace)
	}
	return d.report()
}

// answersTo reports whether a host is one of a Service's names, as seen from a namespace.
func answersTo(host, name, home, namespace string) bool {
	full := name + "." + home
	return slices.Contains([]string{full, full + ".svc", full + ".svc.cluster.local"}, host) || host == name && home == namespace
}

func (d *diagnosis) isNode(host string) bool {
	return isLocalhost(host) || d.nodeAt(host) != nil
}

func (d *diagnosis) hasGateways() bool {
	return len(gatewayObjects[gatewayv1.Gateway](d, "Gateway")) > 0
}

// hasHostNetworkOn reports whether a pod that shares a node's network may listen on a port that it does not declare.
func (d *diagnosis) hasHostNetworkOn(node *corev1.Node, port string) bool {
	return slices.ContainsFunc(list[corev1.Pod](d, metav1.NamespaceAll, "spec.nodeName="+node.Name), func(pod *corev1.Pod) bool {
		if !pod.Spec.HostNetwork {
			return false
		}
		listening, known := d.listening(pod)
		return !known || slices.ContainsFunc(listening, func(at netip.AddrPort) bool { return fmt.Sprint(at.Port()) == port })
	})
}

func (d *diagnosis) toService(host, port, namespace string, node *corev1.Node) bool {
	onNode := d.isNode(host)
	for _, service := range list[corev1.Service](d, metav1.NamespaceAll) {
		if i := slices.IndexFunc(service.Spec.Ports, func(p corev1.ServicePort) bool { return fmt.Sprint(p.NodePort) == port }); i >= 0 && onNode {
			d.service(service, service.Spec.Ports[i:i+1])
			d.localOnly(service, node)
			return true
		}
		balanced := slices.ContainsFunc(service.Status.LoadBalancer.Ingress, func(at corev1.LoadBalancerIngress) bool { return at.IP == host })
		if !balanced && service.Spec.ClusterIP != host && !answersTo(host, service.Name, service.Namespace, namespace) {
			continue
		}
		if service.Spec.ClusterIP == corev1.ClusterIPNone || service.Spec.Type == corev1.ServiceTypeExternalName {
			d.headless(service, port)
		} else if !d.servicePort(service, port) {
			d.blame(service, "spec.ports", "put one of the Service's ports in the URL, or add this one")
		}
		return true
	}
	return false
}

// headless follows a name that gives other addresses, so that the Service's ports play no part.
func (d *diagnosis) headless(service *corev1.Service, port string) {
	number, _ := strconv.ParseUint(port, 10, 16)
	pods := list[corev1.Pod](d, service.Namespace)
	i := slices.IndexFunc(pods, func(pod *corev1.Pod) bool { return isSelectedBy(service, pod) && podstate.IsReady(pod) })
	if d.finds(func() { d.service(service, nil) }) || i < 0 {
		return
	}
	d.through(service, " is headless, so a request goes straight to that port of a pod", func() {
		if d.finds(func() { d.deaf(pods[i], int32(number)) }) {
			d.try("use a port that the pod listens on")
		}
		d.policies(pods[i], int32(number), corev1.ProtocolTCP)
	})
}

func (d *diagnosis) toPod(host, port, namespace string) bool {
	number, _ := strconv.ParseUint(port, 10, 16)
	for _, pod := range list[corev1.Pod](d, metav1.NamespaceAll) {
		byName := pod.Spec.Subdomain != "" && answersTo(host, pod.Spec.Hostname+"."+pod.Spec.Subdomain, pod.Namespace, namespace)
		if !byName && (pod.Status.PodIP != host || pod.Spec.HostNetwork) {
			continue
		}
		if service := get[corev1.Service](d, pod.Namespace, pod.Spec.Subdomain); byName && service == nil {
			d.say(pod, " has its name under service/%s, which does not exist", pod.Spec.Subdomain)
			d.blameSubdomain(pod, "create a headless Service of that name which selects the pod")
		} else if byName && !isSelectedBy(service, pod) {
			d.unselected(service)
		}
		if !d.finds(func() { d.examine(pod) }) && d.finds(func() { d.deaf(pod, int32(number)) }) {
			d.try("use a port that the pod listens on")
		}
		d.policies(pod, int32(number), corev1.ProtocolTCP)
		d.answers(pod)
		return true
	}
	return false
}

func (d *diagnosis) toIngress(host, path string) bool {
	_, parent, _ := strings.Cut(host, ".")
	var named, unnamed []route
	for _, ingress := range list[networkingv1.Ingress](d, metav1.NamespaceAll) {
		for _, r := range routesOf(ingress) {
			switch r.host {
			case host, "*." + parent:
				named = append(named, r)
			case "":
				unnamed = append(unnamed, r)
			}
		}
	}
	if len(named) == 0 && d.isNode(host) {
		named = unnamed
	}
	if len(named) == 0 {
		return false
	}
	if matching := slices.DeleteFunc(slices.Clone(named), func(r route) bool { return !r.covers(path) }); len(matching) > 0 {
		best := slices.MaxFunc(matching, func(a, b route) int { return len(a.prefix) - len(b.prefix) })
		d.routes(best.ingress, []route{best})
	} else if ingress := named[0].ingress; ingress.Spec.DefaultBackend != nil {
		d.routes(ingress, slices.DeleteFunc(routesOf(ingress), func(r route) bool { return r.prefix != "" }))
	} else {
		d.say(ingress, " has no path that covers %s; it has %v", path, named)
		d.blame(ingress, "spec.rules", "add the path, or use pathType: Prefix")
	}
	return true
}

func (r route) covers(path string) bool {
	if strings.ContainsAny(r.prefix, "(*$") {
		// An expression that only nginx can read, such as a lookahead, gets the benefit of the doubt.
		matches, err := regexp.MatchString("(?i)^"+r.prefix, path)
		return matches || err != nil
	}
	return path == r.prefix || !r.exact && strings.HasPrefix(path+"/", strings.TrimSuffix(r.prefix, "/")+"/")
}

func (d *diagnosis) toNothing(host, port, namespace string) {
	var names []string
	hint := ""
	for _, service := range list[corev1.Service](d, metav1.NamespaceAll) {
		if names = append(names, service.Name+"."+service.Namespace); service.Namespace == namespace {
			names = append(names, service.Name)
		} else if service.Name == host {
			hint = fmt.Sprintf("; from the namespace %s, service/%s is called %s", namespace, host, names[len(names)-1])
		}
	}
	for _, ingress := range list[networkingv1.Ingress](d, metav1.NamespaceAll) {
		for _, r := range routesOf(ingress) {
			names = append(names, r.host)
		}
	}
	for _, route := range gatewayObjects[gatewayv1.HTTPRoute](d, "HTTPRoute") {
		for _, hostname := range route.Spec.Hostnames {
			names = append(names, string(hostname))
		}
	}
	first, rest, _ := strings.Cut(host, ".")
	for _, service := range list[corev1.Service](d, metav1.NamespaceAll) {
		if answersTo(rest, service.Name, service.Namespace, namespace) && d.finds(func() { d.podName(first, service) }) {
			return
		}
	}
	d.link(fmt.Sprintf("no Service, pod or Ingress answers to %s on port %s%s", host, port, cmp.Or(hint, suggest.Hint(host, names))))
	d.try("compare the URL with kubectl get services,ingresses -A")
}
