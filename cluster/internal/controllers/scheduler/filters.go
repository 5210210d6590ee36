package scheduler

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/starkube/starkube/internal/podstate"
)

// filterStatus says why a pod cannot run on a node. One without reasons says that it can.
type filterStatus struct {
	node *nodeInfo
	// reasons has a line for each.
	reasons string
	// resolvable says that preempting other pods could help. It tells the framework's Unschedulable from its
	// UnschedulableAndUnresolvable.
	resolvable bool
}

// unresolvable rejects a node for a reason that preemption cannot change.
func unresolvable(reason string) filterStatus { return filterStatus{reasons: reason} }

// unschedulable rejects a node because of other pods.
func unschedulable(reason string) filterStatus {
	return filterStatus{reasons: reason, resolvable: true}
}

func (r filterStatus) ok() bool { return r.reasons == "" }

type filter func(*cycleState, *nodeInfo) filterStatus

type filterPlugin struct {
	filter filter
	// applies, unless it is nil, reports whether the filter could reject any node for the pod. If not, it is skipped.
	applies func(*cycleState) bool
}

// filterPlugins run in the real scheduler's order, because only the first that rejects a node is reported.
var filterPlugins = []filterPlugin{
	{filter: filterNodeNames, applies: func(c *cycleState) bool { return c.nodeNames != nil }},
	{filter: filterNodeUnschedulable},
	{filter: filterTaintToleration},
	{
		filter: filterNodeAffinity,
		applies: func(c *cycleState) bool {
			return len(c.Spec.NodeSelector) > 0 || c.Spec.Affinity != nil
		},
	},
	{filter: filterNodePorts, applies: func(c *cycleState) bool { return len(c.hostPorts) > 0 }},
	{filter: filterNodeResourcesFit},
	{filter: filterVolumeRestrictions, applies: hasClaims},
	{filter: filterVolumeBinding, applies: hasClaims},
	{filter: filterVolumeZone, applies: hasClaims},
	{filter: filterPodTopologySpread, applies: func(c *cycleState) bool { return len(c.constraints) > 0 }},
	{
		filter: filterInterPodAffinity,
		applies: func(c *cycleState) bool {
			return c.Spec.Affinity != nil || len(c.existingAntiAffinityCounts) > 0 || c.scheduler.nominations > 0
		},
	},
	{filter: filterDevices, applies: func(c *cycleState) bool { return len(c.deviceRequests) > 0 }},
}

func hasClaims(c *cycleState) bool {
	return len(c.boundVolumes)+len(c.unboundClaims) > 0 || len(c.readWriteOncePodClaims) > 0
}

// filterNodeNames rejects the nodes that the pod's affinity does not name. The real NodeAffinity plugin does so in
// PreFilter.
func filterNodeNames(c *cycleState, n *nodeInfo) filterStatus {
	if c.nodeNames != nil && !c.nodeNames.Has(n.Name) {
		return unresolvable("node(s) didn't satisfy plugin(s) [NodeAffinity]")
	}
	return filterStatus{}
}

func filterNodeUnschedulable(c *cycleState, n *nodeInfo) filterStatus {
	if !n.cordoned {
		return filterStatus{}
	}
	taint := corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
	if !podstate.Tolerates(c.Spec.Tolerations, &taint) {
		return unresolvable("node(s) were unschedulable")
	}
	return filterStatus{}
}

func filterTaintToleration(c *cycleState, n *nodeInfo) filterStatus {
	if len(n.taints) == 0 {
		return filterStatus{}
	}
	if c.countUntolerated(n, corev1.TaintEffectNoSchedule) > 0 || c.countUntolerated(n, corev1.TaintEffectNoExecute) > 0 {
		return unresolvable("node(s) had untolerated taint(s)")
	}
	return filterStatus{}
}

func (c *cycleState) countUntolerated(n *nodeInfo, effect corev1.TaintEffect) (count int) {
	for i := range n.taints {
		if taint := &n.taints[i]; taint.Effect == effect && !podstate.Tolerates(c.Spec.Tolerations, taint) {
			count++
		}
	}
	return count
}

func filterNodeAffinity(c *cycleState, n *nodeInfo) filterStatus {
	if matches, _ := c.affinity.Match(n.Node); !matches {
		return unresolvable("node(s) didn't match Pod's node affinity/selector")
	}
	return filterStatus{}
}

// portsConflict reports whether two host ports cannot both be bound. One without an address takes them all.
func portsConflict(a, b corev1.ContainerPort) bool {
	isWildcard := func(ip string) bool { return ip == "" || ip == "0.0.0.0" }
	return a.HostPort == b.HostPort && a.Protocol == b.Protocol &&
		(a.HostIP == b.HostIP || isWildcard(a.HostIP) || isWildcard(b.HostIP))
}

func filterNodePorts(c *cycleState, n *nodeInfo) filterStatus {
	for _, wanted := range c.hostPorts {
		if slices.ContainsFunc(n.hostPorts, func(used corev1.ContainerPort) bool { return portsConflict(used, wanted) }) {
			return unschedulable("node(s) didn't have free ports for the requested pod ports")
		}
	}
	return filterStatus{}
}

func filterNodeResourcesFit(c *cycleState, n *nodeInfo) filterStatus {
	if n.fitsCommonCase(&c.requested) {
		return filterStatus{}
	}
	status := filterStatus{resolvable: true}
	for _, short := range n.insufficientResources(c.requested) {
		reason := "Insufficient " + string(short.name)
		if short.name == corev1.ResourcePods {
			reason = "Too many pods"
		}
		if !status.ok() {
			reason = status.reasons + "\n" + reason
		}
		status.reasons = reason
		status.resolvable = status.resolvable && short.requested <= short.capacity
	}
	return status
}

// Admit is the kubelet's own check of a pod that is assigned to its node, which matters for pods that set nodeName
// and so never met the scheduler. It returns the reason and message of a rejection, or nothing.
func (s *Scheduler) Admit(pod *corev1.Pod) (reason, message string) {
	c := new(s.newCycleState(pod))
	n := s.node(pod.Spec.NodeName)
	n.addPodInfo(c.podInfo, -1)
	defer n.addPodInfo(c.podInfo, 1)
	if short := n.insufficientResources(c.requested); len(short) > 0 {
		first := short[0]
		message = fmt.Sprintf("Node didn't have enough resource: %s, requested: %d, used: %d, capacity: %d",
			first.name, first.requested, first.used, first.capacity)
		return "OutOf" + string(first.name), message
	}
	var status filterStatus
	switch {
	case !filterNodeAffinity(c, n).ok():
		reason = "NodeAffinity"
		status = filterNodeAffinity(c, n)
	case !filterNodePorts(c, n).ok():
		reason = "NodePorts"
		status = filterNodePorts(c, n)
	case c.countUntolerated(n, corev1.TaintEffectNoExecute) > 0:
		reason = "TaintToleration"
		status = unresolvable("node(s) had taints that the pod didn't tolerate")
	default:
		return "", ""
	}
	return reason, fmt.Sprintf("Predicate %s failed: %s", reason, status.reasons)
}
