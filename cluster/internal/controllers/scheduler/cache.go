package scheduler

import (
	"cmp"
	"maps"
	"slices"
	"unique"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control/ownership"
	"github.com/starkube/starkube/cluster/internal/sim/memo"
	"github.com/starkube/starkube/internal/podstate"
)

// cache keeps running totals of what is on each node, so that placing a pod never lists pods.
type cache struct {
	byName map[string]*nodeInfo
	sorted []*nodeInfo // the nodes that exist, or nil until they are asked for
	// softTaints counts the nodes' PreferNoSchedule taints.
	softTaints int
	// nominations counts the nodes' nominated pods.
	nominations     int
	existingTerms   map[termID]*existingTerm
	termsBySelector store.Selectors[*existingTerm]
	tallies         tallies
	// replicas counts, by node and zone, the pods of each controller that are not being deleted.
	replicas map[types.UID]*domainCounts
	podInfos memo.Cache[podstate.Blueprint, *podInfo]
	changed  changedNodes
}

func (c *cache) node(name string) *nodeInfo {
	if c.byName[name] == nil {
		c.byName[name] = &nodeInfo{number: len(c.byName)}
	}
	return c.byName[name]
}

func (c *cache) nodes() []*nodeInfo {
	if c.sorted == nil {
		for _, n := range c.byName {
			if n.Node != nil {
				c.sorted = append(c.sorted, n)
			}
		}
		slices.SortFunc(c.sorted, func(a, b *nodeInfo) int { return cmp.Compare(a.Name, b.Name) })
	}
	return c.sorted
}

// trackNode moves a node's pods between topology domains, if its labels or taints have changed.
func (s *Scheduler) trackNode(name string, obj *corev1.Node) {
	n := s.node(name)
	if n.Node != nil && obj != nil && maps.Equal(n.Labels, obj.Labels) && slices.Equal(n.taints, obj.Spec.Taints) {
		s.setNode(name, obj)
		return
	}
	pods := slices.DeleteFunc(s.env.PodsOn(name), func(pod *corev1.Pod) bool { return !occupiesNode(pod) })
	count := func(sign int) {
		for _, pod := range pods {
			s.countOnNode(pod, sign)
			s.countInTallies(pod, n, sign)
		}
	}
	count(-1)
	for _, eligible := range s.tallies.eligible {
		eligible.remove(n)
	}
	s.setNode(name, obj)
	for _, eligible := range s.tallies.eligible {
		eligible.consider(n)
	}
	count(1)
}

func (c *cache) setNode(name string, obj *corev1.Node) {
	n := c.node(name)
	if c.sorted != nil {
		i, found := slices.BinarySearchFunc(c.sorted, name, func(n *nodeInfo, name string) int { return cmp.Compare(n.Name, name) })
		if obj == nil {
			c.sorted = slices.Delete(c.sorted, i, i+1)
		} else if !found {
			c.sorted = slices.Insert(c.sorted, i, n)
		}
	}
	c.softTaints += countSoftTaints(obj) - countSoftTaints(n.Node)
	n.Node = obj
	n.verdict = verdict{}
	n.rating = rating{}
	n.hostname, n.zone = "", ""
	if obj != nil {
		n.allocatable = resourcesOf(obj.Status.Allocatable)
		n.hostname = obj.Labels[corev1.LabelHostname]
		n.zone = obj.Labels[corev1.LabelTopologyZone]
		n.cordoned = obj.Spec.Unschedulable
		n.taints = obj.Spec.Taints
		n.podLimit = n.allocatable.scalar[corev1.ResourcePods]
	}
}

func countSoftTaints(node *corev1.Node) (count int) {
	if node == nil {
		return 0
	}
	for _, taint := range node.Spec.Taints {
		if taint.Effect == corev1.TaintEffectPreferNoSchedule {
			count++
		}
	}
	return count
}

func (c *cache) trackPod(old, pod *corev1.Pod) {
	was := occupiesNode(old)
	is := occupiesNode(pod)
	// Most writes are to the status, and change no total.
	if was && is && old.Generation == pod.Generation && controllerOf(old) == controllerOf(pod) &&
		hasInfeasibleResize(old) == hasInfeasibleResize(pod) {
		return
	}
	if was {
		c.countOnNode(old, -1)
	}
	if is {
		c.countOnNode(pod, 1)
	}
}

func (c *cache) trackNomination(old, pod *corev1.Pod) {
	before, after := nominatedNodeOf(old), nominatedNodeOf(pod)
	isChanged := before != after || after != "" && old.Generation != pod.Generation
	if before != "" {
		n := c.node(before)
		n.nominated = slices.DeleteFunc(n.nominated, func(other nominee) bool { return other.pod.UID == old.UID })
		c.nominations--
		if isChanged {
			c.changed.add(n)
		}
	}
	if after != "" {
		n := c.node(after)
		totals := priorityTotals{priority: corehelpers.PodPriority(pod), pods: 1, resources: c.podInfoOf(pod).requested}
		n.nominated = append(n.nominated, nominee{pod: pod, priorityTotals: totals})
		slices.SortFunc(n.nominated, func(a, b nominee) int { return store.CompareKeys(store.KeyOf(a.pod), store.KeyOf(b.pod)) })
		c.nominations++
		if isChanged {
			c.changed.add(n)
		}
	}
}

func nominatedNodeOf(pod *corev1.Pod) string {
	if pod == nil || pod.Spec.NodeName != "" {
		return ""
	}
	return pod.Status.NominatedNodeName
}

func (c *cache) countOnNode(pod *corev1.Pod, sign int) {
	n := c.node(pod.Spec.NodeName)
	c.count(n, pod, sign)
	c.countTerms(pod, n, sign)
	c.changed.add(n)
}

// occupiesNode reports whether a pod uses a node's resources. A terminating pod still does.
func occupiesNode(pod *corev1.Pod) bool {
	return pod != nil && pod.Spec.NodeName != "" && !podstate.IsFinished(pod)
}

// count adds a pod to the node's totals, or with a sign of -1 takes it out.
func (c *cache) count(n *nodeInfo, pod *corev1.Pod, sign int) {
	info := c.podInfoOf(pod)
	n.addPodInfo(info, int64(sign))
	n.addAtPriority(corehelpers.PodPriority(pod), info, int64(sign))
	if owner := controllerOf(pod); owner != "" {
		if c.replicas[owner] == nil {
			c.replicas[owner] = new(newDomainCounts(corev1.LabelTopologyZone))
		}
		c.replicas[owner].add(n, sign)
		if len(c.replicas[owner].byNode) == 0 {
			delete(c.replicas, owner)
		}
	}
}

// podInfo is what a pod asks of a node. Pods made from one template share one.
type podInfo struct {
	requested, nonZeroRequested resources
	size                        unique.Handle[podSize]
	hostPorts                   []corev1.ContainerPort
	affinity                    nodeaffinity.RequiredNodeAffinity
	terms                       []affinityTerm
	// These are worked out when they are first needed.
	specSignature string
	spread        map[corev1.UnsatisfiableConstraintAction][]spreadConstraint
}

// hasInfeasibleResize reports whether a pod was resized beyond its node, and so takes only what it had.
func hasInfeasibleResize(pod *corev1.Pod) bool {
	return podstate.PendingResize(pod) == corev1.PodReasonInfeasible
}

func (c *cache) podInfoOf(pod *corev1.Pod) *podInfo {
	if hasInfeasibleResize(pod) {
		pod = podstate.AsAllotted(pod)
	}
	return c.podInfos.Get(podstate.BlueprintOf(pod), func() *podInfo {
		requested, nonZeroRequested := requestsOf(pod)
		return &podInfo{
			requested:        requested,
			nonZeroRequested: nonZeroRequested,
			size:             sizeOf(requested, nonZeroRequested),
			hostPorts:        hostPortsOf(pod),
			terms:            termsOf(pod),
			affinity:         nodeaffinity.GetRequiredNodeAffinity(pod),
		}
	})
}

// adjust changes a count in a map that holds no zeros.
func adjust[K comparable](counts map[K]int, key K, amount int) {
	counts[key] += amount
	if counts[key] == 0 {
		delete(counts, key)
	}
}

// controllerOf is empty for a pod that is being deleted, which no longer counts as a replica.
func controllerOf(pod *corev1.Pod) types.UID {
	if pod.DeletionTimestamp != nil {
		return ""
	}
	return ownership.ControllerUID(pod)
}

func hostPortsOf(pod *corev1.Pod) (ports []corev1.ContainerPort) {
	for container := range podstate.Containers(&pod.Spec) {
		for _, port := range container.Ports {
			if port.HostPort > 0 {
				ports = append(ports, port)
			}
		}
	}
	return ports
}
