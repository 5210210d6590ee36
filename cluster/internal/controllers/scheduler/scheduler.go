// Package scheduler is the default scheduler. It assigns each pod that has no node to one, in a scheduling cycle with
// the stages of Kubernetes' scheduling framework:
//
//  1. PreFilter works out once what the filters need to know about the pod (cycle.go).
//  2. Filter finds the feasible nodes, those that the pod can run on (filters.go).
//  3. Score rates them, and the node with the highest weighted sum wins (scores.go).
//  4. Bind reserves the pod's volumes and writes its spec.nodeName.
//  5. If no node is feasible, PostFilter tries to make room by preempting pods of lower priority (preemption.go).
//
// A pod that stays unschedulable is tried again when something changes that could help it (queue.go, awaited.go,
// retry.go). One try stands for all the pods that are alike (alike.go), and for later tries while nodes lack room
// (shortage.go). What each node and each topology domain holds is kept in running totals (cache.go, counts.go), and a
// node remembers what it made of a workload's last replica (verdicts.go). A pod that needs a rare label is tried only
// where that is (labelled.go).
//
// Unlike the real scheduler, this one has a fixed set of plugins and no profiles. It binds within the cycle, so it has
// no assumed pods, and it retries without a back-off. It stops searching at a fixed number of feasible nodes rather
// than at a percentage, and the cluster's seed breaks ties, so that a run can be repeated.
package scheduler

import (
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/starkube/starkube/cluster/internal/api/apiserver"
	"github.com/starkube/starkube/cluster/internal/api/events"
	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/control/storage"
	"github.com/starkube/starkube/cluster/internal/sim/prefetch"
	"github.com/starkube/starkube/internal/podstate"
)

// numNodesToFind ends the search in a large cluster, as the real scheduler's percentageOfNodesToScore does.
const numNodesToFind = 100

// Scheduler is the default scheduler. Pods that name another are left alone.
type Scheduler struct {
	// Assume records something that is taken on trust about a pod, or refuses to.
	Assume func(pod *corev1.Pod, text string) error

	env                *control.Env
	pods               control.View[*corev1.Pod]
	namespaces         control.View[*corev1.Namespace]
	budgets, nodeTable *store.Table
	storage            *storage.Storage
	events             events.Source
	// queue holds pods and, under keys without a namespace, groups to retry.
	queue, retries *control.Queue
	cache
	devices
	unschedulablePods
	// hasVerdicts says that some node has been too full for a pod.
	hasVerdicts bool
	// nextStartIndex is where the next search starts, so that every node of a large cluster gets its turn.
	nextStartIndex int
	// These are reused from one search to the next.
	cycle    cycleState
	rejected []filterStatus
	feasible [numNodesToFind]*nodeInfo
	totals   [numNodesToFind]int
	scores   [numNodesToFind]float64
}

// Start runs the scheduler.
func Start(env *control.Env, volumes *storage.Storage) *Scheduler {
	s := &Scheduler{
		env:       env,
		storage:   volumes,
		budgets:   env.Store.Table(kinds.PodDisruptionBudget.Resource()),
		nodeTable: env.Store.Table(kinds.Node.Resource()),
		pods:      control.ViewOf[*corev1.Pod](env, kinds.Pod),
		events:    env.Events.From(corev1.DefaultSchedulerName),
		cache: cache{
			byName:        map[string]*nodeInfo{},
			existingTerms: map[termID]*existingTerm{},
			replicas:      map[types.UID]*domainCounts{},
		},
		namespaces: control.ViewOf[*corev1.Namespace](env, kinds.Namespace),
		unschedulablePods: unschedulablePods{
			groups:       map[string]map[signature]*alikePods{allUnschedulable: {}, waitingForPods: {}, waitingForVolumes: {}},
			byKey:        map[store.Key]*alikePods{},
			selectedKeys: map[string]bool{},
		},
	}
	env.Memory["scheduler"] = &s.nextStartIndex
	s.queue = env.Loop.Register("scheduler", s.reconcile)
	s.queue.Prefetch = func(keys []store.Key) { prefetch.Structs(s.pods.Prefetch(keys)...) }
	s.pods.Observe(s.trackPod)
	s.pods.Observe(s.trackTallies)
	s.pods.Observe(s.dropVerdicts)
	s.pods.Observe(s.trackNomination)
	s.namespaces.Observe(func(old, namespace *corev1.Namespace) {
		if isRelabelled(old, namespace) {
			s.tallies = tallies{}
			for _, n := range s.byName {
				n.verdict = verdict{} // a nominated pod's namespaceSelector may have shaped it
			}
		}
	})
	control.ViewOf[*corev1.Node](env, kinds.Node).Observe(func(old, obj *corev1.Node) {
		s.trackNode(control.LastKnown(old, obj).Name, obj)
	})
	s.watchForRetries()
	s.watchDevices()
	return s
}

func (s *Scheduler) reconcile(key store.Key) (control.Result, error) {
	if key.Namespace == "" {
		s.retry(key.Name)
		return control.Result{}, nil
	}
	pod, ok := s.pods.Get(key)
	if !ok || !needsScheduling(pod) {
		return control.Result{}, nil
	}
	// A shortage knows nothing of what may have happened to claims.
	if alike := s.byKey[key]; alike != nil && len(podstate.ClaimKeys(pod)) == 0 && s.stillLacksRoom(alike) {
		return control.Result{}, nil
	}
	requests, claimsExist := s.deviceRequests(pod)
	if !claimsExist {
		return control.Result{}, nil
	}
	if s.failures != nil {
		if message, known := s.failures[s.signatureOf(pod)]; known {
			return control.Result{}, s.reportFailure(pod, corev1.PodReasonUnschedulable, "", message)
		}
	}
	if len(s.tallies.byID) > maxTallies {
		s.tallies = tallies{}
	}
	filters := s.cycle.filters[:0]
	s.cycle = s.newCycleState(pod)
	s.cycle.filters = filters
	s.cycle.deviceRequests = requests
	err := s.schedulePod(&s.cycle)
	if errors.Is(err, errVolumesPending) {
		return s.awaitVolumes(pod)
	}
	return control.Result{}, err
}

// schedulePod runs one scheduling cycle. It ends with the pod bound, or with the reason in its PodScheduled condition.
func (s *Scheduler) schedulePod(c *cycleState) error {
	nodes := len(s.nodes())
	if nodes == 0 {
		return s.reportNoFit(c.Pod, "no nodes available to schedule pods")
	}
	if rejection := c.preFilter(); rejection != "" {
		return s.reportNoFit(c.Pod, explainPreFilterRejection(nodes, rejection))
	}
	if rejection := c.preFilterDevices(); rejection != "" {
		return s.reportNoFit(c.Pod, explainFitError(nodes, rejection, false, unavailable(nodes, fmt.Sprint(nodes, " ", preemptionUnhelpful))))
	}
	if n := s.preferredNode(c); n != nil && n.Node != nil && c.filter(n).ok() {
		return s.bind(c, n)
	}
	feasible, rejected := s.findFeasibleNodes(c)
	if len(feasible) > 1 { // a single node is not scored
		if err := c.preScore(); err != nil {
			return s.reportFailure(c.Pod, corev1.PodReasonSchedulerError, "", err.Error())
		}
	}
	if len(feasible) > 0 {
		return s.bind(c, s.followVolume(c, s.selectHost(c, feasible)))
	}
	nominated, preemptionFailure, err := s.preempt(c, rejected)
	message := explainFitError(nodes, histogram(rejected), len(c.Spec.ResourceClaims) > 0, preemptionFailure)
	switch {
	case nominated == "" && err == nil:
		return s.reportShortage(c, rejected, nil, message)
	case preemptionFailure == victimsTerminating:
		return s.reportShortage(c, rejected, s.byName[nominated], message)
	}
	return errors.Join(err, s.reportFailure(c.Pod, corev1.PodReasonUnschedulable, nominated, message))
}

// needsScheduling reports whether a pod is waiting for this scheduler, and no scheduling gate holds it back.
func needsScheduling(pod *corev1.Pod) bool {
	return pod.Spec.NodeName == "" &&
		podstate.IsActive(pod) &&
		len(pod.Spec.SchedulingGates) == 0 &&
		pod.Spec.SchedulerName == corev1.DefaultSchedulerName
}

// preferredNode is the node to try before any search: the only one that the pod names, or the one that it was nominated
// for.
func (s *Scheduler) preferredNode(c *cycleState) *nodeInfo {
	if len(c.nodeNames) == 1 {
		return s.byName[c.nodeNames.UnsortedList()[0]]
	}
	return s.byName[c.Status.NominatedNodeName]
}

// findFeasibleNodes filters nodes until it has found enough. It starts where the last search ended.
func (s *Scheduler) findFeasibleNodes(c *cycleState) (feasible []*nodeInfo, rejected []filterStatus) {
	nodes := s.nodes()
	if feasible = s.findAmongLabelled(c); len(feasible) > 0 {
		s.nextStartIndex %= len(nodes)
		return feasible, nil
	}
	visited := 0
	feasible = s.feasible[:0]
	rejected = s.rejected[:0]
	for i := s.nextStartIndex % len(nodes); visited < len(nodes) && len(feasible) < numNodesToFind; visited++ {
		n := nodes[i]
		if i++; i == len(nodes) {
			i = 0
		}
		if c.needsOnlyRoom && c.rate(n).isOpen {
			feasible = append(feasible, n)
		} else if status := c.filterOnce(n); status.ok() {
			feasible = append(feasible, n)
		} else {
			rejected = append(rejected, status)
		}
	}
	s.nextStartIndex = (s.nextStartIndex + visited) % len(nodes)
	s.rejected = rejected
	return feasible, rejected
}

func (s *Scheduler) bind(c *cycleState, n *nodeInfo) error {
	if err := s.storage.Reserve(c.unboundClaims, n.Node); err != nil {
		return err
	}
	for _, claim := range c.unboundClaims {
		if !s.storage.WillBeBound(claim.Namespace, claim.Name) {
			return errVolumesPending
		}
	}
	if err := s.env.API.Bind(store.KeyOf(c.Pod), n.Name, apiserver.Options{}); err != nil {
		return err
	}
	s.events.Doing("Binding").Normal(c.Pod, "Scheduled", "Successfully assigned "+c.Namespace+"/"+c.Name+" to "+n.Name)
	return nil
}

// reportNoFit reports a failure that holds for all pods with the same signature.
func (s *Scheduler) reportNoFit(pod *corev1.Pod, message string) error {
	if s.failures == nil {
		s.failures = map[signature]string{}
	}
	s.failures[s.signatureOf(pod)] = message
	return s.reportFailure(pod, corev1.PodReasonUnschedulable, "", message)
}

// reportFailure says why the pod must wait, unless that is what it already says.
func (s *Scheduler) reportFailure(pod *corev1.Pod, reason, nominated, message string) error {
	old := podstate.Condition(pod.Status.Conditions, corev1.PodScheduled)
	if old != nil && old.Message == message && pod.Status.NominatedNodeName == nominated {
		return nil
	}
	s.events.Doing("Scheduling").Warning(pod, "FailedScheduling", message)
	updated := *pod
	updated.Status.NominatedNodeName = nominated
	updated.Status.Conditions = podstate.WithCondition(pod.Status.Conditions, corev1.PodCondition{
		Type:               corev1.PodScheduled,
		Status:             corev1.ConditionFalse,
		Reason:             reason,
		Message:            message,
		ObservedGeneration: pod.Generation,
	}, s.env.Clock.Stamp())
	return s.pods.UpdateStatus(&updated)
}
