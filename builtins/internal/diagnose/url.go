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
)

// URL is like [Question.Object] for whatever a URL leads to. A short name is looked up in the asking pod's namespace,
// or else in the one given.
func (q Question) URL(ctx context.Context, address *url.URL, namespace string) []string {
	d := &diagnosis{Question: q, ctx: ctx}
	host, port := strings.ToLower(strings.TrimSuffix(address.Hostname(), ".")), cmp.Or(address.Port(), map[string]string{"http": "80", "https": "443"}[address.Scheme])
	_, notAnAddress := netip.ParseAddr(host)
	if q.From != nil {
		if namespace = q.From.Namespace; notAnAddress != nil {
			d.nameServer()
		}
	}
	switch {
	case d.toGateway(address, host, port, namespace):
	case d.toService(host, port, namespace):
	case d.toPod(host, port, namespace):
	case d.toIngress(host, cmp.Or(address.Path, "/")):
	case d.toGatewayByName(address, host, port):
	case d.toMappedGateway(address, host):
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
	return host == "localhost" || host == "127.0.0.1" || slices.ContainsFunc(list[corev1.Node](d, ""), func(node *corev1.Node) bool {
		return slices.ContainsFunc(node.Status.Addresses, func(a corev1.NodeAddress) bool { return a.Address == host })
	})
}

func (d *diagnosis) toService(host, port, namespace string) bool {
	onNode := d.isNode(host)
	for _, service := range list[corev1.Service](d, metav1.NamespaceAll) {
		if i := slices.IndexFunc(service.Spec.Ports, func(p corev1.ServicePort) bool { return fmt.Sprint(p.NodePort) == port }); i >= 0 && onNode {
			d.service(service, service.Spec.Ports[i:i+1])
			return true
		}
		balanced := slices.ContainsFunc(service.Status.LoadBalancer.Ingress, func(at corev1.LoadBalancerIngress) bool { return at.IP == host })
		if !balanced && service.Spec.ClusterIP != host && !answersTo(host, service.Name, service.Namespace, namespace) {
			continue
		}
		if service.Spec.ClusterIP == corev1.ClusterIPNone || service.Spec.Type == corev1.ServiceTypeExternalName {
			d.service(service, nil) // Its name gives other addresses, so its ports play no part.
		} else if !d.servicePort(service, port) {
			d.blame(service, "spec.ports", "put one of the Service's ports in the URL, or add this one")
		}
		return true
	}
	return false
}

func (d *diagnosis) toPod(host, port, namespace string) bool {
	number, _ := strconv.ParseUint(port, 10, 16)
	for _, pod := range list[corev1.Pod](d, metav1.NamespaceAll) {
		byName := pod.Spec.Subdomain != "" && answersTo(host, pod.Spec.Hostname+"."+pod.Spec.Subdomain, pod.Namespace, namespace)
		if !byName && (pod.Status.PodIP != host || pod.Spec.HostNetwork) {
			continue
		}
		if byName {
			needs[corev1.Service](d, pod, "spec.subdomain", pod.Spec.Subdomain)
		}
		if !d.finds(func() { d.examine(pod) }) && d.finds(func() { d.deaf(pod, int32(number)) }) {
			d.try("use a port that the pod listens on")
		}
		d.policies(pod, int32(number), corev1.ProtocolTCP)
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
		routes := routesOf(ingress)
		d.routes(ingress, routes[len(routes)-1:])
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
	d.chain = append(d.chain, fmt.Sprintf("no Service, pod or Ingress answers to %s on port %s%s", host, port, cmp.Or(hint, suggest.Hint(host, names))))
	d.try("compare the URL with kubectl get services,ingresses -A")
}
