package network

import (
	"net/netip"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/starkube/starkube/internal/netpolicy"
)

// allows reports whether both the sender's and the receiver's policies let the packet pass. target may be nil.
// Whatever the policies say, a pod can reach itself, and its node can reach it.
func (f *Fabric) allows(p *packet, target *Host) bool {
	if f.policies.Table.Len() == 0 || target == p.sender {
		return true
	}
	sender := f.policyEndAt(p.sender.Address)
	receiver := f.policyEndAt(p.to.Addr())
	if !f.policiesAllow(p, networkingv1.PolicyTypeEgress, sender, receiver, receiver) {
		return false
	}
	origin := f.hosts[p.from]
	isFromOwnNode := target != nil && origin == p.sender.stack && origin.pod.Name == "" && origin.node == target.node
	if isFromOwnNode {
		return true
	}
	return f.policiesAllow(p, networkingv1.PolicyTypeIngress, receiver, f.policyEndAt(p.from), receiver)
}

// policyEndAt describes an address as NetworkPolicies see it: with its pod and the labels of that pod's namespace, if
// it has one.
func (f *Fabric) policyEndAt(address netip.Addr) netpolicy.End {
	end := netpolicy.End{Address: address}
	if host := f.hosts[address]; host != nil {
		end.Pod, _ = f.pods.Get(host.pod)
		if namespace, ok := f.namespaces.Named("", host.pod.Namespace); ok {
			end.Namespace = namespace.Labels
		}
	}
	return end
}

// policiesAllow applies the policies of one direction that select the subject. Any one rule of any of them is enough.
func (f *Fabric) policiesAllow(p *packet, direction networkingv1.PolicyType, subject, peer, receiver netpolicy.End) bool {
	if subject.Pod == nil {
		return true
	}
	port := netpolicy.Port{Pod: receiver.Pod, Number: int32(p.to.Port()), Protocol: p.protocol}
	isPeer := func(wanted networkingv1.NetworkPolicyPeer) bool { return peer.Is(wanted, subject.Pod.Namespace) }
	var isolating []string
	for _, policy := range f.policiesOf(subject.Pod) {
		if !slices.Contains(policy.Spec.PolicyTypes, direction) {
			continue
		}
		if netpolicy.Allows(policy, direction, port, isPeer) {
			return true
		}
		isolating = append(isolating, policy.Name)
	}
	if len(isolating) > 0 {
		p.addHop("%s of pod/%s denied by networkpolicy/%s", strings.ToLower(string(direction)), subject.Pod.Name,
			strings.Join(isolating, ", networkpolicy/"))
	}
	return len(isolating) == 0
}
