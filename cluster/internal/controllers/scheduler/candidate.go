package scheduler

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"
)

// candidate is a pod that is being placed, with what the filters need of it worked out once.
type candidate struct {
	*corev1.Pod
	scheduler *Scheduler
	priority  int32
	*footprint
	// promises says that preemption is making room for some pod, which filters then have to reckon with.
	promises bool
	filters  []filter
	// named holds the only nodes that are worth a look, or is nil if the pod names none.
	named   sets.Set[string]
	spreads []*spread
	company
	mounts
}

func (s *Scheduler) newCandidate(pod *corev1.Pod) *candidate {
	return &candidate{Pod: pod, scheduler: s, priority: corehelpers.PodPriority(pod), footprint: s.footprintOf(pod)}
}

// survey looks up what the filters need to know of other objects. It returns what keeps the pod off every node, if
// anything does.
func (c *candidate) survey() (obstacle string) {
	if c.named = namedNodes(c.Pod); c.named != nil && len(c.named) == 0 {
		return "pod affinity terms conflict"
	}
	c.surveyCompany()
	c.spreads = c.surveySpreads(corev1.DoNotSchedule)
	obstacle = c.resolveClaims()
	c.promises, c.filters = c.scheduler.nominees.Len() > 0, make([]filter, 0, len(filters))
	for _, each := range filters {
		if each.applies == nil || each.applies(c) {
			c.filters = append(c.filters, each.filter)
		}
	}
	return obstacle
}

// namedNodes is nil unless each term of the pod's node affinity picks nodes by name, as a DaemonSet's pod does.
func namedNodes(pod *corev1.Pod) sets.Set[string] {
	affinity := pod.Spec.Affinity
	if affinity == nil || affinity.NodeAffinity == nil || affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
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

// suppose makes the filters see pods as on a node, or with a sign of -1 as gone from it, until that is undone.
func (c *candidate) suppose(n *node, sign int, pods ...*corev1.Pod) {
	for _, pod := range pods {
		c.scheduler.count(n, pod, sign)
		c.supposeCompany(pod, n, sign)
		c.supposeSpread(pod, n, sign)
		c.supposeMounts(pod, sign)
	}
}

// filter keeps the room that preemption is making for other pods, unless they are less important. They may never
// arrive, so the candidate has to fit without them too.
func (c *candidate) filter(n *node) refusal {
	if !c.promises {
		return c.runFilters(n)
	}
	promised := slices.DeleteFunc(c.scheduler.nomineesOf(n.Name), func(pod *corev1.Pod) bool { return pod.UID == c.UID || c.outranks(pod) })
	c.suppose(n, 1, promised...)
	why := c.runFilters(n)
	if c.suppose(n, -1, promised...); len(promised) > 0 && why.accepts() {
		why = c.runFilters(n)
	}
	return why
}

func (c *candidate) runFilters(n *node) refusal {
	for _, filter := range c.filters {
		if why := filter(c, n); !why.accepts() {
			why.node = n
			return why
		}
	}
	return refusal{}
}
