package diagnose

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/internal/netpolicy"
	"github.com/starkube/starkube/internal/podstate"
)

// flow is traffic between two pods. Without a sender, it stands for that from anywhere.
type flow struct {
	from, to *corev1.Pod
	port     int32
	protocol corev1.Protocol
}

// policies finds the NetworkPolicies that drop traffic to a pod: that of the asking pod, or else everyone's.
func (d *diagnosis) policies(to *corev1.Pod, port int32, protocol corev1.Protocol) {
	if d.From != nil && d.From.UID == to.UID {
		return
	}
	f := flow{d.From, to, port, protocol}
	if d.From != nil {
		d.drops(f, networkingv1.PolicyTypeEgress)
	}
	d.drops(f, networkingv1.PolicyTypeIngress)
}

// nameServer finds that the cluster's name server is down, or that policies keep the asking pod from it.
func (d *diagnosis) nameServer() {
	for _, pod := range list[corev1.Pod](d, metav1.NamespaceSystem) {
		if pod.Labels["k8s-app"] == "kube-dns" && podstate.IsReady(pod) {
			query := flow{from: d.From, to: pod, port: 53, protocol: corev1.ProtocolUDP}
			d.through(d.From, " cannot resolve names", func() {
				d.drops(query, networkingv1.PolicyTypeEgress)
				d.drops(query, networkingv1.PolicyTypeIngress)
			})
			return
		}
	}
	if service := get[corev1.Service](d, metav1.NamespaceSystem, "kube-dns"); service != nil {
		d.follow(service, func() { d.through(d.From, " cannot resolve names", func() { d.service(service, nil) }) })
	}
}

func (d *diagnosis) drops(f flow, direction networkingv1.PolicyType) {
	guarded, peer, preposition := f.to, f.from, "from"
	if direction == networkingv1.PolicyTypeEgress {
		guarded, peer, preposition = f.from, f.to, "to"
	}
	isolating := slices.DeleteFunc(list[networkingv1.NetworkPolicy](d, guarded.Namespace), func(policy *networkingv1.NetworkPolicy) bool {
		return !netpolicy.Isolates(policy, direction, guarded)
	})
	port := netpolicy.Port{Pod: f.to, Number: f.port, Protocol: f.protocol}
	isPeer := func(wanted networkingv1.NetworkPolicyPeer) bool { return d.isPeer(wanted, guarded.Namespace, peer) }
	allows := func(policy *networkingv1.NetworkPolicy) bool {
		return netpolicy.Allows(policy, direction, port, isPeer)
	}
	if len(isolating) == 0 || slices.ContainsFunc(isolating, allows) {
		return
	}
	side, blamed := strings.ToLower(string(direction)), isolating[0]
	for _, policy := range isolating {
		allowed := "no " + side
		if rules := netpolicy.Rules(policy, direction); len(rules) > 0 {
			allowed, blamed = fmt.Sprintf("%s only %s %s", side, preposition, describeRules(rules)), policy
		}
		d.say(policy, " allows %s %s", kube.ShortName(guarded), allowed)
	}
	if peer == nil {
		d.say(guarded, " can be reached on port %d by no pod that exists", f.port)
	} else {
		d.say(peer, " has the labels %s, in the namespace %s; the traffic is for port %d/%s",
			metav1.FormatLabelSelector(&metav1.LabelSelector{MatchLabels: peer.Labels}), peer.Namespace, f.port, f.protocol)
	}
	d.blame(blamed, "spec."+side, "add a rule that allows port %d/%s %s the pods that need it", f.port, f.protocol, preposition)
}

// isPeer reports whether a rule's peer covers a pod or, without one, anybody.
func (d *diagnosis) isPeer(wanted networkingv1.NetworkPolicyPeer, namespace string, pod *corev1.Pod) bool {
	if pod == nil {
		return wanted.IPBlock != nil ||
			slices.ContainsFunc(list[corev1.Pod](d, metav1.NamespaceAll), func(pod *corev1.Pod) bool { return d.isPeer(wanted, namespace, pod) })
	}
	end := netpolicy.End{Pod: pod}
	end.Address, _ = netip.ParseAddr(pod.Status.PodIP)
	if home := get[corev1.Namespace](d, "", pod.Namespace); home != nil {
		end.Namespace = home.Labels
	}
	return end.Is(wanted, namespace)
}

func describeRules(rules []networkingv1.NetworkPolicyEgressRule) string {
	those := func(plural string, selector *metav1.LabelSelector) string {
		if selector == nil || selector.Size() == 0 {
			return "all " + plural
		}
		return plural + " with " + metav1.FormatLabelSelector(selector)
	}
	var texts []string
	for _, rule := range rules {
		var peers, ports []string
		for _, peer := range rule.To {
			switch {
			case peer.IPBlock != nil:
				peers = append(peers, peer.IPBlock.CIDR)
			case peer.NamespaceSelector == nil:
				peers = append(peers, those("pods", peer.PodSelector)+" in its namespace")
			default:
				peers = append(peers, those("pods", peer.PodSelector)+" in "+those("namespaces", peer.NamespaceSelector))
			}
		}
		if len(peers) == 0 {
			peers = []string{"anywhere"}
		}
		for _, port := range rule.Ports {
			text := string(*port.Protocol)
			if port.EndPort != nil {
				text = fmt.Sprintf("%s-%d/%s", port.Port, *port.EndPort, text)
			} else if port.Port != nil {
				text = fmt.Sprintf("%s/%s", port.Port, text)
			}
			ports = append(ports, text)
		}
		texts = append(texts, strings.TrimSuffix(strings.Join(peers, " or ")+" on "+strings.Join(ports, ", "), " on "))
	}
	return strings.Join(texts, "; ")
}
