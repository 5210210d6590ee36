package scheduler

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/starkube/starkube/cluster/internal/api/store"
)

// A queue of pods that wait for room is tried again whenever a pod ends, and nearly all of them fail as before. Where
// the last try found that every node open to a pod lacks some resource, the next need only look at the nodes whose pods
// or nominations have changed since. That holds however much the pods differ, since no later filter gets to see them.

// maxChangedNodes bounds the list of them. When it is full, every pod is tried in full once more.
const maxChangedNodes = 1 << 14

// lack has a bit for each resource that a node has too little of: pods, CPU, memory, and then the pod's others.
type lack uint8

// maxOtherResources is how many bits are left for those.
const maxOtherResources = 5

// refusal decides all that a pod's condition says of a node. The zero value is that of a node which is closed to the pod.
type refusal struct {
	lack lack
	// afterPreemption is what would be lacking without the pods of lower priority, if there are any to preempt.
	afterPreemption lack
	hasVictims      bool
}

// shortage is why some pods fit nowhere.
type shortage struct {
	// refusals are by the nodes' numbers.
	refusals []refusal
	wanted   resources
	// others names the resources that are wanted beside CPU and memory.
	others   []corev1.ResourceName
	priority int32
	// awaited, if set, is the node on which the pod's victims are terminating.
	awaited    *nodeInfo
	mayPreempt bool
	// seen is how far in changedNodes it is known to hold.
	seen int
}

// lackOn counts the room that a node keeps for nominated pods as taken, as the filters do.
func (short *shortage) lackOn(n *nodeInfo, afterPreemption bool) (found lack) {
	check := func(bit int, wanted, free int64, taken func(*priorityTotals) int64) {
		for i := range n.byPriority {
			if totals := &n.byPriority[i]; afterPreemption && totals.priority < short.priority {
				free += taken(totals)
			}
		}
		for i := range n.nominated {
			if totals := &n.nominated[i].priorityTotals; totals.priority >= short.priority {
				free -= taken(totals)
			}
		}
		if wanted > max(free, 0) {
			found |= 1 << bit
		}
	}
	check(0, 1, n.podLimit-n.pods, func(t *priorityTotals) int64 { return t.pods })
	check(1, short.wanted.cpu, n.allocatable.cpu-n.requested.cpu, func(t *priorityTotals) int64 { return t.cpu })
	check(2, short.wanted.memory, n.allocatable.memory-n.requested.memory, func(t *priorityTotals) int64 { return t.memory })
	for i, name := range short.others {
		free := n.allocatable.scalar[name] - n.requested.scalar[name]
		check(3+i, short.wanted.scalar[name], free, func(t *priorityTotals) int64 { return t.scalar[name] })
	}
	return found
}

func (short *shortage) refusalBy(n *nodeInfo) refusal {
	found := refusal{lack: short.lackOn(n, false), hasVictims: short.mayPreempt && n.hasPodBelow(short.priority)}
	if found.hasVictims {
		found.afterPreemption = short.lackOn(n, true)
	}
	return found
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
	if len(c.hostPorts)+len(c.deviceRequests) > 0 || len(c.requested.scalar) > maxOtherResources {
		return nil
	}
	if awaited != nil && len(awaited.insufficientResources(c.requested)) == 0 { // something else keeps it out
		return nil
	}
	short := &shortage{
		refusals:   make([]refusal, len(c.scheduler.byName)),
		wanted:     c.requested,
		others:     slices.Collect(maps.Keys(c.requested.scalar)),
		priority:   c.priority,
		awaited:    awaited,
		mayPreempt: awaited == nil && !c.neverPreempts(),
		seen:       c.scheduler.changed.end(),
	}
	for _, status := range rejected {
		if c.isClosed(status.node) {
			continue
		}
		found := short.refusalBy(status.node)
		if found.lack == 0 || found.hasVictims && found.afterPreemption == 0 { // a later filter keeps it out
			return nil
		}
		short.refusals[status.node.number] = found
	}
	return short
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

func (short *shortage) holdsOn(n *nodeInfo) bool {
	isClosed := n.number >= len(short.refusals) || short.refusals[n.number] == (refusal{})
	return n != short.awaited && (isClosed || short.refusalBy(n) == short.refusals[n.number])
}

// stillLacksRoom reports whether trying the pods would only find what they all say already.
func (s *Scheduler) stillLacksRoom(alike *alikePods) bool {
	short := alike.shortage
	// After many more changes than there are nodes, a try costs less than a look at each.
	if short == nil || short.seen < max(s.changed.dropped, s.changed.end()-len(s.byName)-numNodesToFind) {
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
