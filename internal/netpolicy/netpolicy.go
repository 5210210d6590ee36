// Package netpolicy reads NetworkPolicies, for the network that enforces them and the diagnosis that explains them.
package netpolicy

import (
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/internal/labelselector"
	"github.com/starkube/starkube/internal/podstate"
)

// End is one side of a connection. It has no pod if it is a node, a pod on a node's network, or outside.
type End struct {
	Address   netip.Addr
	Pod       *corev1.Pod
	Namespace labels.Set
}

// Port is where traffic arrives. The pod, if there is one, gives meaning to the names of ports.
type Port struct {
	Pod      *corev1.Pod
	Number   int32
	Protocol corev1.Protocol
}

// Isolates reports whether a policy of the pod's namespace restricts its traffic in a direction.
func Isolates(policy *networkingv1.NetworkPolicy, direction networkingv1.PolicyType, pod *corev1.Pod) bool {
	return slices.Contains(policy.Spec.PolicyTypes, direction) && labelselector.Matches(&policy.Spec.PodSelector, pod.Labels)
}

// Allows reports whether a rule of the policy lets traffic pass to the port, for a peer that isPeer accepts.
func Allows(policy *networkingv1.NetworkPolicy, direction networkingv1.PolicyType, port Port, isPeer func(networkingv1.NetworkPolicyPeer) bool) bool {
	return slices.ContainsFunc(Rules(policy, direction), func(rule networkingv1.NetworkPolicyEgressRule) bool {
		return anyOrEmpty(rule.Ports, port.is) && anyOrEmpty(rule.To, isPeer)
	})
}

// Rules gives the rules of either direction one shape.
func Rules(policy *networkingv1.NetworkPolicy, direction networkingv1.PolicyType) (rules []networkingv1.NetworkPolicyEgressRule) {
	if direction == networkingv1.PolicyTypeEgress {
		return policy.Spec.Egress
	}
	for _, rule := range policy.Spec.Ingress {
		rules = append(rules, networkingv1.NetworkPolicyEgressRule{Ports: rule.Ports, To: rule.From})
	}
	return rules
}

// Is reports whether a peer, named by a policy of the namespace, covers the end.
func (e End) Is(wanted networkingv1.NetworkPolicyPeer, namespace string) bool {
	contains := func(cidr string) bool {
		prefix, err := netip.ParsePrefix(cidr)
		return err == nil && prefix.Contains(e.Address)
	}
	switch {
	case wanted.IPBlock != nil:
		return contains(wanted.IPBlock.CIDR) && !slices.ContainsFunc(wanted.IPBlock.Except, contains)
	case e.Pod == nil || wanted.PodSelector != nil && !labelselector.Matches(wanted.PodSelector, e.Pod.Labels):
		return false
	case wanted.NamespaceSelector == nil:
		return e.Pod.Namespace == namespace
	}
	return labelselector.Matches(wanted.NamespaceSelector, e.Namespace)
}

func (p Port) is(wanted networkingv1.NetworkPolicyPort) bool {
	switch {
	case ptr.Deref(wanted.Protocol, corev1.ProtocolTCP) != p.Protocol:
		return false
	case wanted.Port == nil:
		return true
	case wanted.Port.Type == intstr.Int:
		return wanted.Port.IntVal <= p.Number && p.Number <= ptr.Deref(wanted.EndPort, wanted.Port.IntVal)
	}
	return p.Pod != nil && podstate.Port(p.Pod, *wanted.Port, p.Protocol) == p.Number
}

func anyOrEmpty[T any](list []T, matches func(T) bool) bool {
	return len(list) == 0 || slices.ContainsFunc(list, matches)
}
