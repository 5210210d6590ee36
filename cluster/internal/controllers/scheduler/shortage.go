package scheduler

import (
	"slices"

	"github.com/starkube/starkube/cluster/internal/api/store"
)

// A queue of pods that wait for room is tried again whenever a pod ends, and nearly all of them fail as before. Where
// the last try found that every node open to a pod lacks the same resources, the next need only look at the nodes whose
// pods have changed since. That holds however much the pods differ, since no later filter gets to see them.

// maxChangedNodes bounds the list of them. When it is full, every pod is tried in full once more.
const maxChangedNodes = 1 << 14

// lack says which resources a node has too little of.
type lack struct{ pods, cpu, memory bool }

func (n *nodeInfo) lacks(wanted *resources) lack {
	return lack{
		pods:   n.pods >= n.podLimit,
		cpu:    wanted.cpu > max(n.allocatable.cpu-n.requested.cpu, 0),
		memory: wanted.memory > max(n.allocatable.memory-n.requested.memory, 0),
	}
}

// shortage is why some pods fit nowhere.
type shortage struct {
	lack     lack
	wanted   resources
	priority int32
	// seen is how far in changedNodes it is known to hold.
	seen int
}

// changedNodes lists the nodes on which a pod has come or gone, in order.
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

// findShortage explains a try that has failed, and that preemption cannot help. It returns nil if there is more to it.
func (c *cycleState) findShortage(rejected []filterStatus) *shortage {
	if c.hasNominatedPods || len(c.hostPorts)+len(c.requested.scalar)+len(c.deviceRequests) > 0 {
		return nil
	}
	found := &shortage{wanted: c.requested, priority: c.priority, seen: c.scheduler.changed.end()}
	for _, status := range rejected {
		n := status.node
		if c.isClosed(n) {
			continue
		}
		if found.lack == (lack{}) {
			found.lack = n.lacks(&found.wanted)
		}
		if !found.holdsOn(n) {
			return nil
		}
	}
	return found
}

// reportShortage is reportNoFit for a pod that every node has rejected.
func (s *Scheduler) reportShortage(c *cycleState, rejected []filterStatus, message string) error {
	short := c.findShortage(rejected) // first, since nodes can change while a webhook looks at the report
	err := s.reportNoFit(c.Pod, message)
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

func (s *shortage) holdsOn(n *nodeInfo) bool {
	return s.lack != (lack{}) && n.lacks(&s.wanted) == s.lack && !n.hasPodBelow(s.priority)
}

// stillLacksRoom reports whether trying the pods would only find what they all say already.
func (s *Scheduler) stillLacksRoom(alike *alikePods) bool {
	short := alike.shortage
	if short == nil || short.seen < s.changed.dropped || s.nominatedPods.Len() > 0 {
		return false
	}
	for _, n := range s.changed.nodes[short.seen-s.changed.dropped:] {
		if !short.holdsOn(n) {
			return false
		}
	}
	short.seen = s.changed.end()
	return true
}
