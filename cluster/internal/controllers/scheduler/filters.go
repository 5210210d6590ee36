package scheduler

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/starkube/starkube/internal/podstate"
)

// refusal is why a pod cannot run on a node. One without reasons accepts it.
type refusal struct {
	node    *node
	reasons []string
	// curable says that evicting other pods could make room.
	curable bool
}

func refuse(reason string) refusal       { return refusal{reasons: []string{reason}} }
func refuseForNow(reason string) refusal { return refusal{reasons: []string{reason}, curable: true} }

func (r refusal) accepts() bool { return r.reasons == nil }

type filter func(*candidate, *node) refusal

// filters run in the real scheduler's order, because only the first that refuses a node is reported. One that does
// not apply to a pod would accept every node.
var filters = []struct {
	filter
	applies func(*candidate) bool
}{
	{filterNamed, func(c *candidate) bool { return c.named != nil }},
	{filterCordoned, nil},
	{filterTaints, nil},
	{filterNodeAffinity, func(c *candidate) bool { return len(c.Spec.NodeSelector) > 0 || c.Spec.Affinity != nil }},
	{filterHostPorts, func(c *candidate) bool { return len(c.hostPorts) > 0 }},
	{filterResources, nil},
	{filterExclusiveClaims, hasClaims},
	{filterVolumes, hasClaims},
	{filterVolumeZones, hasClaims},
	{filterSpread, func(c *candidate) bool { return len(c.spreads) > 0 }},
	{filterPodAffinity, func(c *candidate) bool { return c.Spec.Affinity != nil || len(c.objectors) > 0 || c.promises }},
}

func hasClaims(c *candidate) bool {
	return len(c.boundVolumes)+len(c.unboundClaims) > 0 || len(c.exclusiveClaims) > 0
}

func filterNamed(c *candidate, n *node) refusal {
	if c.named != nil && !c.named.Has(n.Name) {
		return refuse("node(s) didn't satisfy plugin(s) [NodeAffinity]")
	}
	return refusal{}
}

func filterCordoned(c *candidate, n *node) refusal {
	if n.cordoned && !podstate.Tolerates(c.Spec.Tolerations, &corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}) {
		return refuse("node(s) were unschedulable")
	}
	return refusal{}
}

func filterTaints(c *candidate, n *node) refusal {
	if len(n.taints) > 0 && c.untolerated(n, corev1.TaintEffectNoSchedule)+c.untolerated(n, corev1.TaintEffectNoExecute) > 0 {
		return refuse("node(s) had untolerated taint(s)")
	}
	return refusal{}
}

func (c *candidate) untolerated(n *node, effect corev1.TaintEffect) (count int) {
	for i := range n.taints {
		if taint := &n.taints[i]; taint.Effect == effect && !podstate.Tolerates(c.Spec.Tolerations, taint) {
			count++
		}
	}
	return count
}

func filterNodeAffinity(c *candidate, n *node) refusal {
	if matches, _ := c.affinity.Match(n.Node); !matches {
		return refuse("node(s) didn't match Pod's node affinity/selector")
	}
	return refusal{}
}

func filterHostPorts(c *candidate, n *node) refusal {
	anyAddress := func(port corev1.ContainerPort) bool { return port.HostIP == "" || port.HostIP == "0.0.0.0" }
	for _, wanted := range c.hostPorts {
		if slices.ContainsFunc(n.hostPorts, func(used corev1.ContainerPort) bool {
			return used.HostPort == wanted.HostPort && used.Protocol == wanted.Protocol && (used.HostIP == wanted.HostIP || anyAddress(used) || anyAddress(wanted))
		}) {
			return refuseForNow("node(s) didn't have free ports for the requested pod ports")
		}
	}
	return refusal{}
}

func filterResources(c *candidate, n *node) refusal {
	if n.surelyFits(&c.requested) {
		return refusal{}
	}
	why := refusal{curable: true}
	for _, short := range n.shortages(c.requested) {
		reason := "Insufficient " + string(short.name)
		if short.name == corev1.ResourcePods {
			reason = "Too many pods"
		}
		why.reasons = append(why.reasons, reason)
		why.curable = why.curable && short.requested <= short.capacity
	}
	return why
}

// Admit is the kubelet's own check of a pod that is assigned to its node, which matters for pods that set nodeName
// and so never met the scheduler. It returns the reason and message of a rejection, or nothing.
func (s *Scheduler) Admit(pod *corev1.Pod) (reason, message string) {
	c, n := s.newCandidate(pod), s.node(pod.Spec.NodeName)
	n.use(c.footprint, -1)
	defer n.use(c.footprint, 1)
	if short := n.shortages(c.requested); len(short) > 0 {
		first := short[0]
		return "OutOf" + string(first.name), fmt.Sprintf("Node didn't have enough resource: %s, requested: %d, used: %d, capacity: %d",
			first.name, first.requested, first.used, first.capacity)
	}
	var why refusal
	switch {
	case !filterNodeAffinity(c, n).accepts():
		reason, why = "NodeAffinity", filterNodeAffinity(c, n)
	case !filterHostPorts(c, n).accepts():
		reason, why = "NodePorts", filterHostPorts(c, n)
	case c.untolerated(n, corev1.TaintEffectNoExecute) > 0:
		reason, why = "TaintToleration", refuse("node(s) had taints that the pod didn't tolerate")
	default:
		return "", ""
	}
	return reason, fmt.Sprintf("Predicate %s failed: %s", reason, why.reasons[0])
}
