package scheduler

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/control/ownership"
	"github.com/starkube/starkube/internal/podstate"
)

// clearance is a way to make room on a node.
type clearance struct {
	node *node
	// victims are ordered by importance, the greatest first.
	victims []*corev1.Pod
	// violations counts those that a disruption budget does not allow to go.
	violations int
}

// preempt evicts less important pods if that lets the candidate run. It returns the node that the candidate is to wait
// for, if any, and why nothing was evicted, if nothing was.
func (s *Scheduler) preempt(c *candidate, refusals []refusal) (nominated, outlook string, _ error) {
	if ptr.Deref(c.Spec.PreemptionPolicy, "") == corev1.PreemptNever {
		return c.Status.NominatedNodeName, "not eligible due to preemptionPolicy=Never.", nil
	}
	if s.awaitsVictims(c, refusals) {
		return c.Status.NominatedNodeName, "not eligible due to a terminating pod on the nominated node.", nil
	}
	var options []clearance
	var hindrances []refusal
	for _, why := range refusals {
		if option, hindrance := s.clear(c, why); !hindrance.accepts() {
			hindrances = append(hindrances, hindrance)
		} else if options = append(options, option); len(options) == enoughNodes {
			break
		}
	}
	if len(options) == 0 {
		return "", unavailable(len(s.nodes()), histogram(hindrances)), nil
	}
	best := slices.MinFunc(options, compareHarm)
	return best.node.Name, "", s.evict(c, best)
}

func (s *Scheduler) awaitsVictims(c *candidate, refusals []refusal) bool {
	name := c.Status.NominatedNodeName
	return slices.ContainsFunc(refusals, func(why refusal) bool { return why.node.Name == name && why.curable }) &&
		slices.ContainsFunc(s.env.PodsOn(name), func(pod *corev1.Pod) bool {
			cause := podstate.Condition(pod.Status.Conditions, corev1.DisruptionTarget)
			return c.outranks(pod) && occupiesNode(pod) && pod.DeletionTimestamp != nil && cause != nil && cause.Reason == corev1.PodReasonPreemptionByScheduler
		})
}

func (c *candidate) outranks(pod *corev1.Pod) bool { return corehelpers.PodPriority(pod) < c.priority }

// clear takes every lesser pod off a node that refused the candidate, then puts back as many as leave it room: first
// those that a budget protects, and the more important before the less.
func (s *Scheduler) clear(c *candidate, why refusal) (clearance, refusal) {
	n := why.node
	switch {
	case !why.curable:
		return clearance{}, refuse("Preemption is not helpful for scheduling")
	case !n.hasPodBelow(c.priority):
		return clearance{}, refuse("No preemption victims found for incoming pod")
	}
	lesser := slices.DeleteFunc(s.env.PodsOn(n.Name), func(pod *corev1.Pod) bool { return !occupiesNode(pod) || !c.outranks(pod) })
	slices.SortStableFunc(lesser, compareImportance)
	c.suppose(n, -1, lesser...)
	if why = c.filter(n); !why.accepts() {
		c.suppose(n, 1, lesser...)
		return clearance{}, why
	}
	option := clearance{node: n}
	protected, others := s.splitByBudget(lesser)
	for i, pod := range slices.Concat(protected, others) {
		if c.suppose(n, 1, pod); c.filter(n).accepts() {
			continue
		}
		c.suppose(n, -1, pod)
		if option.victims = append(option.victims, pod); i < len(protected) {
			option.violations++
		}
	}
	c.suppose(n, 1, option.victims...)
	slices.SortStableFunc(option.victims, compareImportance)
	return option, refusal{}
}

// splitByBudget finds the pods whose eviction, after that of the ones before them, would break a disruption budget.
func (s *Scheduler) splitByBudget(pods []*corev1.Pod) (protected, others []*corev1.Pod) {
	spent := map[string]int32{}
	for _, pod := range pods {
		side := &others
		for _, budget := range s.budgets.List(pod.Namespace) {
			selector := ownership.Selector(budget.Spec.Selector)
			if _, counted := budget.Status.DisruptedPods[pod.Name]; counted || selector.Empty() || !selector.Matches(labels.Set(pod.Labels)) {
				continue
			}
			if spent[string(budget.UID)]++; spent[string(budget.UID)] > budget.Status.DisruptionsAllowed {
				side = &protected
			}
		}
		*side = append(*side, pod)
	}
	return protected, others
}

// compareImportance puts higher priority first, and then the pod that has run for longer.
func compareImportance(a, b *corev1.Pod) int {
	return cmp.Or(cmp.Compare(corehelpers.PodPriority(b), corehelpers.PodPriority(a)), startOf(a).Compare(startOf(b)))
}

func startOf(pod *corev1.Pod) time.Time {
	return ptr.Deref(pod.Status.StartTime, pod.CreationTimestamp).Time
}

// compareHarm prefers the fewest broken budgets, then the least important victims, the fewest and the youngest.
func compareHarm(a, b clearance) int {
	total := func(victims []*corev1.Pod) (sum int64) {
		for _, pod := range victims {
			sum += int64(corehelpers.PodPriority(pod)) - math.MinInt32 // so that one more victim is never better
		}
		return sum
	}
	return cmp.Or(
		cmp.Compare(a.violations, b.violations),
		cmp.Compare(corehelpers.PodPriority(a.victims[0]), corehelpers.PodPriority(b.victims[0])),
		cmp.Compare(total(a.victims), total(b.victims)),
		cmp.Compare(len(a.victims), len(b.victims)),
		startOf(b.victims[0]).Compare(startOf(a.victims[0])),
	)
}

// evict also takes the node away from the lesser pods that were waiting for it.
func (s *Scheduler) evict(c *candidate, plan clearance) (err error) {
	for _, victim := range plan.victims {
		if victim.DeletionTimestamp == nil {
			err = errors.Join(err, s.env.DisruptPod(victim, corev1.PodReasonPreemptionByScheduler, c.Spec.SchedulerName+": preempting to accommodate a higher priority pod"))
			s.events.Doing("Preempting").Normal(victim, "Preempted", fmt.Sprintf("Preempted by pod %s on node %s", c.UID, plan.node.Name))
		}
	}
	for _, rival := range s.nomineesOf(plan.node.Name) {
		if c.outranks(rival) {
			updated := *rival
			updated.Status.NominatedNodeName = ""
			err = errors.Join(err, s.pods.UpdateStatus(&updated))
		}
	}
	return err
}
