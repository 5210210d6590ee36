package scheduler

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// nodeInfo is a node with the totals of the pods on it.
type nodeInfo struct {
	// These come first, and fill one cache line: they are all that most searches read of a node.
	rating rating
	// lastCount is what lastAsked has on this node.
	lastAsked *domainCounts
	lastCount int
	zone      string

	*corev1.Node // nil while pods name a node that does not exist
	// These and zone repeat parts of the Node, so that a search reads little memory.
	hostname    string
	cordoned    bool
	taints      []corev1.Taint
	podLimit    int64
	allocatable resources
	requested   resources
	// nonZeroRequested is what scoring uses: there, a container without requests counts with default ones.
	nonZeroRequested resources
	pods             int64
	hostPorts        []corev1.ContainerPort
	// nominated holds the pods that wait for preemption to make room here, in the order of their keys.
	nominated  []nominee
	byPriority []priorityTotals
	// number counts the nodes that were known before this one.
	number  int
	verdict verdict
}

// priorityTotals is what some pods of one priority request.
type priorityTotals struct {
	priority int32
	pods     int64
	resources
}

type nominee struct {
	pod *corev1.Pod
	priorityTotals
}

func (n *nodeInfo) nominatedPods() (pods []*corev1.Pod) {
	for i := range n.nominated {
		pods = append(pods, n.nominated[i].pod)
	}
	return pods
}

func (n *nodeInfo) label(key string) (value string, ok bool) {
	switch {
	case key == corev1.LabelHostname && n.hostname != "":
		return n.hostname, true
	case key == corev1.LabelTopologyZone && n.zone != "":
		return n.zone, true
	case n.Node != nil:
		value, ok = n.Labels[key]
	}
	return value, ok
}

func (n *nodeInfo) addPodInfo(pod *podInfo, sign int64) {
	n.requested.add(pod.requested, sign)
	n.nonZeroRequested.add(pod.nonZeroRequested, sign)
	n.pods += sign
	n.rating = rating{}
	for _, port := range pod.hostPorts {
		if sign > 0 {
			n.hostPorts = append(n.hostPorts, port)
		} else if i := slices.Index(n.hostPorts, port); i >= 0 {
			n.hostPorts = slices.Delete(n.hostPorts, i, i+1)
		}
	}
}

func (n *nodeInfo) addAtPriority(priority int32, pod *podInfo, sign int64) {
	i := slices.IndexFunc(n.byPriority, func(t priorityTotals) bool { return t.priority == priority })
	if i < 0 {
		i = len(n.byPriority)
		n.byPriority = append(n.byPriority, priorityTotals{priority: priority})
	}
	totals := &n.byPriority[i]
	totals.add(pod.requested, sign)
	if totals.pods += sign; totals.pods == 0 {
		n.byPriority = slices.Delete(n.byPriority, i, i+1)
	}
}

func (n *nodeInfo) hasPodBelow(priority int32) bool {
	return slices.ContainsFunc(n.byPriority, func(t priorityTotals) bool { return t.priority < priority })
}
