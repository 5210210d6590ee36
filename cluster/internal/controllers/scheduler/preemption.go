package scheduler

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/types"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/internal/podstate"
)

const (
	preemptionUnhelpful = "Preemption is not helpful for scheduling"
	victimsTerminating  = "not eligible due to a terminating pod on the nominated node."
)

// candidate is a node on which preemption could make room, with the pods that would have to go.
type candidate struct {
	node *nodeInfo
	// victims are ordered by importance, the greatest first.
	victims []*corev1.Pod
	// pdbViolations counts those that a disruption budget does not allow to go.
	pdbViolations int
}

// preempt evicts pods of lower priority if that lets the pod run. It returns the node that the pod is nominated for, if
// any, and the reason if nothing was evicted.
func (s *Scheduler) preempt(c *cycleState, rejected []filterStatus) (nominated, preemptionFailure string, _ error) {
	if c.neverPreempts() {
		return c.Status.NominatedNodeName, "not eligible due to preemptionPolicy=Never.", nil
	}
	if s.victimsAreTerminating(c, rejected) {
		return c.Status.NominatedNodeName, victimsTerminating, nil
	}
	var candidates []candidate
	var failures []filterStatus
	for _, status := range rejected {
		found, failure := s.selectVictimsOnce(c, status)
		if !failure.ok() {
			failures = append(failures, failure)
			continue
		}
		candidates = append(candidates, found)
		if len(candidates) == numNodesToFind {
			break
		}
	}
	if len(candidates) == 0 {
		return "", unavailable(len(s.nodes()), histogram(failures)), nil
	}
	best := slices.MinFunc(candidates, compareCandidates)
	return best.node.Name, "", s.evictVictims(c, best)
}

// victimsAreTerminating reports whether an earlier preemption is still making room on the pod's nominated node.
func (s *Scheduler) victimsAreTerminating(c *cycleState, rejected []filterStatus) bool {
	name := c.Status.NominatedNodeName
	if !slices.ContainsFunc(rejected, func(status filterStatus) bool { return status.node.Name == name && status.resolvable }) {
		return false
	}
	return slices.ContainsFunc(s.env.PodsOn(name), func(pod *corev1.Pod) bool {
		cause := podstate.Condition(pod.Status.Conditions, corev1.DisruptionTarget)
		preempted := cause != nil && cause.Reason == corev1.PodReasonPreemptionByScheduler
		return preempted && c.outranks(pod) && occupiesNode(pod) && pod.DeletionTimestamp != nil
	})
}

func (c *cycleState) neverPreempts() bool {
	return ptr.Deref(c.Spec.PreemptionPolicy, "") == corev1.PreemptNever
}

func (c *cycleState) outranks(pod *corev1.Pod) bool { return corehelpers.PodPriority(pod) < c.priority }

// selectVictims takes every pod of lower priority off a node, then puts back as many as leave room for the pod: first
// those that a budget protects, and the more important before the less.
func (s *Scheduler) selectVictims(c *cycleState, status filterStatus) (candidate, filterStatus) {
	n := status.node
	switch {
	case !status.resolvable:
		return candidate{}, unresolvable(preemptionUnhelpful)
	case !n.hasPodBelow(c.priority):
		return candidate{}, unresolvable("No preemption victims found for incoming pod")
	}
	potentialVictims := slices.DeleteFunc(s.env.PodsOn(n.Name), func(pod *corev1.Pod) bool {
		return !occupiesNode(pod) || !c.outranks(pod)
	})
	slices.SortStableFunc(potentialVictims, compareImportance)
	c.simulate(n, -1, potentialVictims...)
	status = c.filter(n)
	if !status.ok() {
		c.simulate(n, 1, potentialVictims...)
		return candidate{}, status
	}
	found := candidate{node: n}
	violating, others := s.splitByPDBViolation(potentialVictims)
	for i, pod := range slices.Concat(violating, others) {
		c.simulate(n, 1, pod)
		if c.filter(n).ok() {
			continue
		}
		c.simulate(n, -1, pod)
		found.victims = append(found.victims, pod)
		if i < len(violating) {
			found.pdbViolations++
		}
	}
	c.simulate(n, 1, found.victims...)
	slices.SortStableFunc(found.victims, compareImportance)
	return found, filterStatus{}
}

// splitByPDBViolation finds the pods whose eviction, after that of the ones before them, would break a disruption budget.
func (s *Scheduler) splitByPDBViolation(pods []*corev1.Pod) (violating, others []*corev1.Pod) {
	disruptions := map[types.UID]int32{}
	for _, pod := range pods {
		violates := false
		for _, budget := range control.Typed[*policyv1.PodDisruptionBudget](s.env.API.BudgetsOf(pod.Namespace, pod.Labels)) {
			selector := budget.Spec.Selector
			_, alreadyCounted := budget.Status.DisruptedPods[pod.Name]
			if alreadyCounted || len(selector.MatchLabels)+len(selector.MatchExpressions) == 0 {
				continue
			}
			disruptions[budget.UID]++
			if disruptions[budget.UID] > budget.Status.DisruptionsAllowed {
				violates = true
			}
		}
		if violates {
			violating = append(violating, pod)
		} else {
			others = append(others, pod)
		}
	}
	return violating, others
}

// compareImportance puts higher priority first, and then the pod that has run for longer.
func compareImportance(a, b *corev1.Pod) int {
	return cmp.Or(cmp.Compare(corehelpers.PodPriority(b), corehelpers.PodPriority(a)), startOf(a).Compare(startOf(b)))
}

func startOf(pod *corev1.Pod) time.Time {
	return ptr.Deref(pod.Status.StartTime, pod.CreationTimestamp).Time
}

// compareCandidates prefers the fewest broken budgets, then the least important victims, the fewest and the youngest.
func compareCandidates(a, b candidate) int {
	total := func(victims []*corev1.Pod) (sum int64) {
		for _, pod := range victims {
			sum += int64(corehelpers.PodPriority(pod)) - math.MinInt32 // so that one more victim is never better
		}
		return sum
	}
	return cmp.Or(
		cmp.Compare(a.pdbViolations, b.pdbViolations),
		cmp.Compare(corehelpers.PodPriority(a.victims[0]), corehelpers.PodPriority(b.victims[0])),
		cmp.Compare(total(a.victims), total(b.victims)),
		cmp.Compare(len(a.victims), len(b.victims)),
		startOf(b.victims[0]).Compare(startOf(a.victims[0])),
	)
}

// evictVictims deletes the victims, and clears the nominations that pods of lower priority have for the node.
func (s *Scheduler) evictVictims(c *cycleState, plan candidate) (err error) {
	for _, victim := range plan.victims {
		if victim.DeletionTimestamp == nil {
			message := c.Spec.SchedulerName + ": preempting to accommodate a higher priority pod"
			err = errors.Join(err, s.env.DisruptPod(victim, corev1.PodReasonPreemptionByScheduler, message))
			s.events.Doing("Preempting").Normal(victim, "Preempted",
				fmt.Sprintf("Preempted by pod %s on node %s", c.UID, plan.node.Name))
		}
	}
	for _, other := range plan.node.nominatedPods() {
		if c.outranks(other) {
			updated := *other
			updated.Status.NominatedNodeName = ""
			err = errors.Join(err, s.pods.UpdateStatus(&updated))
		}
	}
	return err
}
