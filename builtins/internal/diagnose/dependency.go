package diagnose

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/internal/lazy"
	"github.com/starkube/starkube/internal/podstate"
)

var (
	// unknownHost matches what common programs and resolvers say of a name that does not resolve.
	unknownHost = lazy.Regexp(`(?i)bad address '([\w.-]+)|can't (?:resolve '|find )([\w.-]+)|` +
		`could not resolve(?: host)?:? '?([\w.-]+)|` +
		`host not found in (?:upstream )?"([\w.-]+)|lookup ([\w.-]+)(?: on \S+)?: no such host|ENOTFOUND ([\w.-]+)|` +
		`unknown (?:MySQL )?(?:server )?host '([\w.-]+)|translate host name "([\w.-]+)|UnknownHostException: ([\w.-]+)|` +
		`getaddrinfo (?:for|EAI_AGAIN) ([\w.-]+)|connect to \w+ at ([\w.-]+):\d+: (?:Name|Try again|Temporary)|` +
		`unable to resolve host address .([\w.-]+)`)
	failedConnection = lazy.Regexp(`(?i)refused|timed out|timeout|` +
		`(can't|cannot|could not|failed to|unable to) connect|unreachable|no route`)
	hostAndPort  = lazy.Regexp(`(?i)(https?://)?([a-z0-9][\w.-]*)(?:[: ](\d{2,5})\b)?`)
	localAddress = lazy.Regexp(`\b(localhost|127\.0\.0\.1)\b`)
)

// maxDependencies is how many Services one diagnosis follows from the programs that name them.
const maxDependencies = 30

// awaited explains an init container that does not end.
func (d *diagnosis) awaited(c container) {
	log := d.logOf(c, false)
	d.sayLogged(c, complaintIn(log))
	text := strings.Join(log, "\n")
	for _, search := range []func(){
		func() { d.forbidden(c, text) },
		func() { d.badValue(c, text) },
		func() { d.unexpanded(c, complaintIn(log)) },
		func() { d.dependencies(c, text+d.settings(c)) },
	} {
		if d.finds(search) {
			return
		}
	}
	if listening, _ := d.listening(c.pod); len(listening) > 0 && listening[0].Port() != 0 {
		d.say(c.pod, ": init container %s listens on port %d, as a server that never ends", c.Name, listening[0].Port())
		d.blame(c.pod, c.path, "make it a sidecar, with restartPolicy: Always")
	}
}

// unreachable follows a program's complaint about the network to what it tried to reach.
func (d *diagnosis) unreachable(c container, log string) {
	if !unknownHost().MatchString(log) && !failedConnection().MatchString(log) {
		return
	}
	if d.finds(func() { d.dependencies(c, log+d.settings(c)) }) {
		return
	}
	host := submatch(localAddress(), complaintIn(strings.Split(log, "\n")))
	if host != "" && len(containersOf(c.pod)) == 1 && !c.pod.Spec.HostNetwork {
		d.say(c.pod, " has one container, and %s is the pod itself", host)
		d.blame(c.pod, c.path, "connect to the name of the other program's Service")
	}
}

// dependencies follows the hosts that a container's log or settings name, as that container would reach them.
func (d *diagnosis) dependencies(c container, text string) {
	defer func(asker *corev1.Pod, asked string) { d.From, d.asked = asker, asked }(d.From, d.asked)
	d.From, d.asked = c.pod, ""
	unknown := strings.ToLower(strings.TrimSuffix(submatch(unknownHost(), text), "."))
	if unknown != "" && d.finds(func() { d.resolver(unknown) }) {
		return
	}
	services := list[corev1.Service](d, metav1.NamespaceAll)
	named := func(host string) *corev1.Service {
		i := slices.IndexFunc(services, func(s *corev1.Service) bool {
			return host == s.Spec.ClusterIP || answersTo(host, s.Name, s.Namespace, c.pod.Namespace)
		})
		if i < 0 {
			return nil
		}
		return services[i]
	}
	followed := map[*corev1.Service]bool{}
	// A word with a port says more than the same word alone.
	matches := hostAndPort().FindAllStringSubmatch(text, -1)
	slices.SortStableFunc(matches, func(a, b []string) int { return cmp.Compare(min(len(b[3]), 1), min(len(a[3]), 1)) })
	for _, match := range matches {
		service := named(strings.ToLower(strings.TrimSuffix(match[2], ".")))
		// nslookup prints the name server's address, which says nothing of what the program needs.
		if service == nil || service.Name == "kube-dns" || followed[service] || isSelectedBy(service, c.pod) && unknown == "" {
			continue
		}
		followed[service] = true
		port := cmp.Or(match[3], map[string]string{"http://": "80", "https://": "443"}[match[1]])
		d.through(c.pod, " depends on "+kube.ShortName(service), func() { d.dependency(c, service, port) })
	}
	if _, err := netip.ParseAddr(unknown); unknown != "" && err != nil && len(followed) == 0 {
		d.unknownName(c, unknown, services)
	}
}

func (d *diagnosis) dependency(c container, service *corev1.Service, port string) {
	// Programs that all name each other have more paths between them than could ever be walked.
	d.dependenciesFollowed++
	if d.dependenciesFollowed <= maxDependencies {
		d.follow(service, func() { d.reach(c, service, port) })
	}
}

// reach finds what keeps a container from a port of a Service.
func (d *diagnosis) reach(c container, service *corev1.Service, port string) {
	switch {
	case isSelectedBy(service, c.pod):
		if service.Spec.ClusterIP == corev1.ClusterIPNone && !service.Spec.PublishNotReadyAddresses {
			d.say(service, " is headless, and has names only for pods that are ready")
			d.blame(service, "spec.publishNotReadyAddresses", "set it to true, so that the pods can find each other while they start")
		}
	case slices.ContainsFunc(list[corev1.Pod](d, service.Namespace), func(pod *corev1.Pod) bool {
		return isSelectedBy(service, pod) && slices.Contains(d.examining, pod.UID) && !podstate.IsReady(pod)
	}):
		d.say(service, " leads back to a pod that waits for this one")
		d.blame(c.pod, c.path, "let one of them become ready without the other")
	case port == "" || service.Spec.ClusterIP == corev1.ClusterIPNone || service.Spec.Type == corev1.ServiceTypeExternalName:
		d.service(service, service.Spec.Ports)
	case !d.servicePort(service, port):
		d.blame(c.pod, c.path, "connect to one of the Service's own ports, not to its targetPort")
	}
	if !isSelectedBy(service, c.pod) {
		d.resolver(service.Name + "." + service.Namespace)
	}
}

// resolver finds what keeps the asking pod from resolving a name.
func (d *diagnosis) resolver(host string) {
	pod := d.From
	isOurs := slices.ContainsFunc(list[corev1.Service](d, metav1.NamespaceAll), func(s *corev1.Service) bool {
		return answersTo(host, s.Name, s.Namespace, pod.Namespace)
	})
	isOfNode := pod.Spec.DNSPolicy == corev1.DNSDefault || pod.Spec.HostNetwork && pod.Spec.DNSPolicy == corev1.DNSClusterFirst
	switch {
	case isOfNode && isOurs:
		setting := "hostNetwork"
		if pod.Spec.DNSPolicy == corev1.DNSDefault {
			setting = "the dnsPolicy Default"
		}
		d.say(pod, " asks its node's name server, which knows no Services, since it has %s", setting)
		d.blame(pod, "spec.dnsPolicy", "use ClusterFirst, or with hostNetwork ClusterFirstWithHostNet")
	case isOfNode, pod.Spec.DNSPolicy == corev1.DNSNone && !isOurs:
	case pod.Spec.DNSPolicy == corev1.DNSNone:
		dns := get[corev1.Service](d, metav1.NamespaceSystem, "kube-dns")
		if dns != nil && !slices.Contains(pod.Spec.DNSConfig.Nameservers, dns.Spec.ClusterIP) {
			d.say(pod, " asks only the name servers %s, and the cluster's is %s", strings.Join(pod.Spec.DNSConfig.Nameservers, ", "),
				dns.Spec.ClusterIP)
			d.blame(pod, "spec.dnsPolicy", "use ClusterFirst")
		}
	default:
		d.nameServer()
	}
}

// unknownName explains a name that no Service has, if it is one of the cluster's.
func (d *diagnosis) unknownName(c container, host string, services []*corev1.Service) {
	host = strings.TrimSuffix(host, ".cluster.local")
	labels := strings.Split(strings.TrimSuffix(host, ".svc"), ".")
	isOurs := strings.HasSuffix(host, ".svc")
	switch {
	case len(labels) == 1 && isOurs: // the last try of a resolver's search list
		needs[corev1.Service](d, c.pod, c.path, labels[0])
	case len(labels) == 1:
		needs[corev1.Service](d, c.pod, c.path, host)
	case len(labels) == 2 && (isOurs || get[corev1.Namespace](d, "", labels[1]) != nil):
		needsIn[corev1.Service](d, c.pod, c.path, labels[1], labels[0])
	default:
		for _, service := range services {
			if answersTo(strings.Join(labels[1:], "."), service.Name, service.Namespace, c.pod.Namespace) {
				d.podName(labels[0], service)
				return
			}
		}
		if d.Localhost != nil && !isOurs {
			d.say(c.pod, ": %s is no name of the cluster's, and a simulated cluster reaches nothing outside", host)
		}
	}
}

// podName explains why a pod's name under a Service does not resolve.
func (d *diagnosis) podName(name string, service *corev1.Service) {
	pod := get[corev1.Pod](d, service.Namespace, name)
	switch {
	case pod == nil:
		d.say(service, " has no pod called %s", name)
	case pod.Spec.Subdomain != service.Name:
		d.say(pod, " has the subdomain %q, so it has no name under service/%s", pod.Spec.Subdomain, service.Name)
		d.blameSubdomain(pod, "set it to %s", service.Name)
	case !isSelectedBy(service, pod):
		d.unselected(service)
	case d.From != nil && pod.UID == d.From.UID:
		d.dependency(container{pod: pod}, service, "")
	default:
		d.through(service, " has names only for pods that are ready", func() { d.examine(pod) })
	}
}

// blameSubdomain names the field that gives a pod its subdomain.
func (d *diagnosis) blameSubdomain(pod *corev1.Pod, advice string, args ...any) {
	if owner, _ := d.author(pod, "spec"); kube.KindOf(owner).Kind == "StatefulSet" {
		d.blame(owner, "spec.serviceName", advice, args...)
	} else {
		d.blame(pod, "spec.subdomain", advice, args...)
	}
}
