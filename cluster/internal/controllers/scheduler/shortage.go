package scheduler

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"

	"github.com/starkube/starkube/cluster/internal/api/store"
)

// A queue of pods that wait for room is tried again whenever a pod ends, and nearly all of them fail as before. Where
// the last try found that every node open to a pod lacks the same resources, the next need only look at the nodes whose
// pods or nominations have changed since. That holds however much the pods differ, since no later filter gets to see them.

// maxChangedNodes bounds the list of them. When it is full, every pod is tried in full once more.
const maxChangedNodes = 1 << 14

// lack says which resources a node has too little of.
type lack struct{ pods, cpu, memory bool }

// lackOn counts the room that a node keeps for nominated pods as taken, as the filters do.
func (s *Scheduler) lackOn(n *nodeInfo, wanted *resources, priority int32) lack {
	pods, cpu, memory := n.pods, n.requested.cpu, n.requested.memory
	for _, pod := range n.nominated {
		if corehelpers.PodPriority(pod) >= priority {
			requested := &s.podInfoOf(pod).requested
			pods, cpu, memory = pods+1, cpu+requested.cpu, memory+requested.memory
		}
	}
	return lack{
		pods:   pods >= n.podLimit,
		cpu:    wanted.cpu > max(n.allocatable.cpu-cpu, 0),
		memory: wanted.memory > max(n.allocatable.memory-memory, 0),
	}
}

// shortage is why some pods fit nowhere.
type shortage struct {
	lack     lack
	wanted   resources
	priority int32
	// awaited, if set, is the node on which the pod's victims are terminating. It preempts no others meanwhile.
	awaited *nodeInfo
	// seen is how far in changedNodes it is known to hold.
	seen int
}

// changedNodes lists the nodes on which a pod or a nomination has come or gone, in order.
type changedNodes struct {
	// dropped counts those that are no longer listed.
	dropped int
	nodes   []*nodeInfo
}

func (c *changedNodes) end() int { return c.dropped + len(c.nodes) }

// voidShortages is for a change that the list cannot tell of.
func (c *changedNodes) voidShortages() { *c = changedNodes{dropped: c.end() + 1} }

func (c *changedNodes) add(n *nodeInfo) {
	if len(c.nodes) == maxChangedNodes {
		c.voidShortages()
	}
	c.nodes = append(c.nodes, n)
}

// findShortage explains a try that has failed, and has preempted nothing. It returns nil if there is more to it.
func (c *cycleState) findShortage(rejected []filterStatus, awaited *nodeInfo) *shortage {
	if len(c.hostPorts)+len(c.requested.scalar)+len(c.deviceRequests) > 0 {
		return nil
	}
	if awaited != nil && awaited.fitsCommonCase(&c.requested) { // a later filter keeps it out
		return nil
	}
	s := c.scheduler
	found := &shortage{wanted: c.requested, priority: c.priority, awaited: awaited, seen: s.changed.end()}
	for _, status := range rejected {
		n := status.node
		if n == awaited || c.isClosed(n) {
			continue
		}
		if found.lack == (lack{}) {
			found.lack = s.lackOn(n, &found.wanted, found.priority)
		}
		if !s.holdsOn(found, n) {
			return nil
		}
	}
	return found
}

// reportShortage reports a pod that every node has rejected. awaited is its nominated node while its victims terminate, or nil.
func (s *Scheduler) reportShortage(c *cycleState, rejected []filterStatus, awaited *nodeInfo, message string) (err error) {
	short := c.findShortage(rejected, awaited) // first, since nodes can change while a webhook looks at the report
	if awaited != nil {
		err = s.reportFailure(c.Pod, corev1.PodReasonUnschedulable, awaited.Name, message)
	} else {
		err = s.reportNoFit(c.Pod, message)
	}
	if alike := s.byKey[store.KeyOf(c.Pod)]; alike != nil {
		alike.shortage = nil
		if alike.messages[message] == alike.pods.Len() {
			alike.shortage = short
		}
	}
	return err
}

// isClosed reports whether a node rejects the pod whatever other pods it has.
func (c *cycleState) isClosed(n *nodeInfo) bool {
	return slices.ContainsFunc(nodeFilters, func(filter filter) bool { return !filter(c, n).ok() })
}

var nodeFilters = []filter{filterNodeNames, filterNodeUnschedulable, filterTaintToleration, filterNodeAffinity}

func (s *Scheduler) holdsOn(short *shortage, n *nodeInfo) bool {
	mayPreempt := short.awaited == nil && n.hasPodBelow(short.priority)
	return short.lack != (lack{}) && n != short.awaited && !mayPreempt && s.lackOn(n, &short.wanted, short.priority) == short.lack
}

// stillLacksRoom reports whether trying the pods would only find what they all say already.
func (s *Scheduler) stillLacksRoom(alike *alikePods) bool {
	short := alike.shortage
	// After many more changes than there are nodes, a try costs less than a look at each.
	if short == nil || short.seen < max(s.changed.dropped, s.changed.end()-len(s.byName)-numNodesToFind) {
		return false
	}
	for _, n := range s.changed.nodes[short.seen-s.changed.dropped:] {
		if !s.holdsOn(short, n) {
			return false
		}
	}
	short.seen = s.changed.end()
	return true
}
