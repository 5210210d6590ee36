package scheduler

import (
	"slices"
	"unique"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
)

// cycleState is the pod of one scheduling cycle, with what the plugins need to know about it worked out once.
type cycleState struct {
	*corev1.Pod
	scheduler     *Scheduler
	priority      int32
	knownLikeness unique.Handle[signature]
	*podInfo
	filters []filter
	// needsOnlyRoom says that the only filters are those that apply to every pod.
	needsOnlyRoom bool
	// nodeNames holds the only nodes that are worth a look, or is nil if the pod names none.
	nodeNames      sets.Set[string]
	constraints    []spreadConstraint
	deviceRequests []resourcev1.DeviceRequest
	preferredNodes *nodeaffinity.PreferredSchedulingTerms
	podAffinityState
	volumeState
}

func (s *Scheduler) newCycleState(pod *corev1.Pod) cycleState {
	return cycleState{Pod: pod, scheduler: s, priority: corehelpers.PodPriority(pod), podInfo: s.podInfoOf(pod)}
}

// preFilter looks up what the filters need to know of other objects, and picks the filters that apply. It returns what
// keeps the pod off every node, if anything does.
func (c *cycleState) preFilter() (rejection string) {
	c.nodeNames = namedNodes(c.Pod)
	if c.nodeNames != nil && len(c.nodeNames) == 0 {
		return "pod affinity terms conflict"
	}
	c.preFilterPodAffinity()
	c.constraints = c.buildSpreadConstraints(corev1.DoNotSchedule)
	rejection = c.preFilterVolumes()
	c.needsOnlyRoom = true
	for _, plugin := range filterPlugins {
		if plugin.applies == nil || plugin.applies(c) {
			c.filters = append(c.filters, plugin.filter)
			c.needsOnlyRoom = c.needsOnlyRoom && plugin.applies == nil
		}
	}
	return rejection
}

// namedNodes is nil unless each term of the pod's node affinity picks nodes by name, as a DaemonSet's pod does.
func namedNodes(pod *corev1.Pod) sets.Set[string] {
	affinity := pod.Spec.Affinity
	if affinity == nil || affinity.NodeAffinity == nil ||
		affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return nil
	}
	all := sets.New[string]()
	for _, term := range affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
		var names sets.Set[string]
		for _, field := range term.MatchFields {
			switch {
			case field.Key != metav1.ObjectNameField || field.Operator != corev1.NodeSelectorOpIn:
			case names == nil:
				names = sets.New(field.Values...)
			default:
				names = names.Intersection(sets.New(field.Values...))
			}
		}
		if names == nil {
			return nil
		}
		all = all.Union(names)
	}
	return all
}

// simulate makes the filters see pods as added to a node or, with a sign of -1, as removed from it. The caller undoes
// it with the opposite sign.
func (c *cycleState) simulate(n *nodeInfo, sign int, pods ...*corev1.Pod) {
	for _, pod := range pods {
		c.scheduler.count(n, pod, sign)
		c.updatePodAffinity(pod, n, sign)
		c.scheduler.countInTallies(pod, n, sign)
		c.updateClaimUsers(pod, sign)
	}
}

// filter runs the filters as if the pods that are nominated for the node, and are at least as important, were on it
// already. They may never arrive, so the pod has to pass without them too.
func (c *cycleState) filter(n *nodeInfo) filterStatus {
	if len(n.nominated) == 0 || c.isClosed(n) {
		return c.runFilters(n)
	}
	nominated := slices.DeleteFunc(n.nominatedPods(), func(pod *corev1.Pod) bool {
		return pod.UID == c.UID || c.outranks(pod)
	})
	c.simulate(n, 1, nominated...)
	status := c.runFilters(n)
	c.simulate(n, -1, nominated...)
	if len(nominated) > 0 && status.ok() {
		status = c.runFilters(n)
	}
	return status
}

func (c *cycleState) runFilters(n *nodeInfo) filterStatus {
	for _, filter := range c.filters {
		if status := filter(c, n); !status.ok() {
			status.node = n
			return status
		}
	}
	return filterStatus{}
}
