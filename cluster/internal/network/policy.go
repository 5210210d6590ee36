package network

import (
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/podstate"
)

// end is one side of a connection. It has no pod if it is a node, a pod on a node's network, or outside.
type end struct {
	address netip.Addr
	pod     *corev1.Pod
}

// allows reports whether both the sender's and the receiver's policies let the packet pass. target may be nil.
// Whatever the policies say, a pod can reach itself, and its node can reach it.
func (f *Fabric) allows(p *packet, target *Host) bool {
	if f.policies.Table.Len() == 0 || target == p.sender {
		return true
	}
	sender, receiver := f.endAt(p.sender.Address), f.endAt(p.to.Addr())
	if !f.permits(p, networkingv1.PolicyTypeEgress, sender, receiver, receiver) {
		return false
	}
	if origin := f.hosts[p.from]; target != nil && origin == p.sender.stack && origin.pod.Name == "" && origin.node == target.node {
		return true
	}
	return f.permits(p, networkingv1.PolicyTypeIngress, receiver, f.endAt(p.from), receiver)
}

func (f *Fabric) endAt(address netip.Addr) end {
	e := end{address: address}
	if host := f.hosts[address]; host != nil {
		e.pod, _ = f.pods.Get(host.pod)
	}
	return e
}

// permits applies the policies of one direction that select the subject. Any one rule of any of them is enough.
func (f *Fabric) permits(p *packet, direction networkingv1.PolicyType, subject, peer, receiver end) bool {
	if subject.pod == nil {
		return true
	}
	var isolating []string
	for _, policy := range f.policies.List(subject.pod.Namespace) {
		if !slices.Contains(policy.Spec.PolicyTypes, direction) || !selects(&policy.Spec.PodSelector, subject.pod.Labels) {
			continue
		}
		isolating = append(isolating, "networkpolicy/"+policy.Name)
		for _, rule := range rulesOf(policy, direction) {
			if anyOrEmpty(rule.To, func(wanted networkingv1.NetworkPolicyPeer) bool { return f.isPeer(wanted, policy.Namespace, peer) }) &&
				anyOrEmpty(rule.Ports, func(wanted networkingv1.NetworkPolicyPort) bool { return p.isPort(wanted, receiver.pod) }) {
				return true
			}
		}
	}
	if len(isolating) > 0 {
		p.hop("%s of pod/%s denied by %s", strings.ToLower(string(direction)), subject.pod.Name, strings.Join(isolating, ", "))
	}
	return len(isolating) == 0
}

// rulesOf gives the rules of either direction one shape.
func rulesOf(policy *networkingv1.NetworkPolicy, direction networkingv1.PolicyType) (rules []networkingv1.NetworkPolicyEgressRule) {
	if direction == networkingv1.PolicyTypeEgress {
		return policy.Spec.Egress
	}
	for _, rule := range policy.Spec.Ingress {
		rules = append(rules, networkingv1.NetworkPolicyEgressRule{Ports: rule.Ports, To: rule.From})
	}
	return rules
}

func anyOrEmpty[T any](list []T, matches func(T) bool) bool {
	return len(list) == 0 || slices.ContainsFunc(list, matches)
}

func (f *Fabric) isPeer(wanted networkingv1.NetworkPolicyPeer, namespace string, peer end) bool {
	contains := func(cidr string) bool {
		prefix, err := netip.ParsePrefix(cidr)
		return err == nil && prefix.Contains(peer.address)
	}
	switch {
	case wanted.IPBlock != nil:
		return contains(wanted.IPBlock.CIDR) && !slices.ContainsFunc(wanted.IPBlock.Except, contains)
	case peer.pod == nil || wanted.PodSelector != nil && !selects(wanted.PodSelector, peer.pod.Labels):
		return false
	case wanted.NamespaceSelector == nil:
		return peer.pod.Namespace == namespace
	}
	home, ok := f.namespaces.Named("", peer.pod.Namespace)
	return ok && selects(wanted.NamespaceSelector, home.Labels)
}

func (p *packet) isPort(wanted networkingv1.NetworkPolicyPort, receiver *corev1.Pod) bool {
	number := int32(p.to.Port())
	switch {
	case ptr.Deref(wanted.Protocol, corev1.ProtocolTCP) != p.protocol:
		return false
	case wanted.Port == nil:
		return true
	case wanted.Port.Type == intstr.Int:
		return wanted.Port.IntVal <= number && number <= ptr.Deref(wanted.EndPort, wanted.Port.IntVal)
	}
	return receiver != nil && podstate.Port(receiver, *wanted.Port, p.protocol) == number
}

func selects(selector *metav1.LabelSelector, set labels.Set) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && parsed.Matches(set)
}
