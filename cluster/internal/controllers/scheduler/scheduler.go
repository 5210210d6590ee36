// Package scheduler assigns pods to nodes: filters find the nodes that a pod can run on, and scores pick among them.
package scheduler

import (
	"errors"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/starkube/starkube/cluster/internal/api/apiserver"
	"github.com/starkube/starkube/cluster/internal/api/events"
	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/control/storage"
	"github.com/starkube/starkube/internal/podstate"
)

// enoughNodes ends the search in a large cluster, as the real scheduler's percentageOfNodesToScore does.
const enoughNodes = 100

// Scheduler is the default scheduler. Pods that name another are left alone.
type Scheduler struct {
	env        *control.Env
	pods       control.View[*corev1.Pod]
	namespaces control.View[*corev1.Namespace]
	budgets    control.View[*policyv1.PodDisruptionBudget]
	storage    *storage.Storage
	events     events.Source
	queue      *control.Queue
	// nominees holds, by node, the pods that wait for preemption to make room.
	nominees *store.Index
	fleet
	// nextNode is where the next search starts, so that every node of a large cluster gets its turn.
	nextNode int
	// These are reused from one search to the next.
	feasible        [enoughNodes]*node
	totals, ratings [enoughNodes]float64
}

// Start runs the scheduler.
func Start(env *control.Env, volumes *storage.Storage) *Scheduler {
	s := &Scheduler{
		env: env, storage: volumes, pods: control.ViewOf[*corev1.Pod](env, kinds.Pod),
		events: env.Events.From(corev1.DefaultSchedulerName), fleet: fleet{byName: map[string]*node{}, heldTerms: map[string]*heldTerm{}, replicas: map[types.UID]map[*node]int{}},
		namespaces: control.ViewOf[*corev1.Namespace](env, kinds.Namespace), budgets: control.ViewOf[*policyv1.PodDisruptionBudget](env, kinds.PodDisruptionBudget),
	}
	s.nominees = s.pods.Table.Index(func(pod store.Object) []string {
		if name := nominationOf(pod.(*corev1.Pod)); name != "" {
			return []string{name}
		}
		return nil
	})
	env.Memory["scheduler"] = &s.nextNode
	s.queue = env.Loop.Register("scheduler", s.reconcile)
	s.pods.Observe(s.trackPod)
	control.ViewOf[*corev1.Node](env, kinds.Node).Observe(func(old, obj *corev1.Node) { s.trackNode(control.LastKnown(old, obj).Name, obj) })
	s.followChanges()
	return s
}

func (s *Scheduler) nomineesOf(node string) []*corev1.Pod {
	return control.Typed[*corev1.Pod](s.nominees.Lookup(node))
}

func nominationOf(pod *corev1.Pod) string {
	if pod == nil || pod.Spec.NodeName != "" {
		return ""
	}
	return pod.Status.NominatedNodeName
}

func (s *Scheduler) reconcile(key store.Key) (control.Result, error) {
	pod, ok := s.pods.Get(key)
	if !ok || pod.Spec.NodeName != "" || !podstate.IsActive(pod) || len(pod.Spec.SchedulingGates) > 0 ||
		pod.Spec.SchedulerName != corev1.DefaultSchedulerName {
		return control.Result{}, nil
	}
	return control.Result{}, s.place(s.newCandidate(pod))
}

func (s *Scheduler) place(c *candidate) error {
	nodes := len(s.nodes())
	if nodes == 0 {
		return s.reportFailure(c.Pod, "", "no nodes available to schedule pods")
	}
	if obstacle := c.survey(); obstacle != "" {
		return s.reportFailure(c.Pod, "", explainObstacle(nodes, obstacle))
	}
	if n := s.obviousNode(c); n != nil && n.Node != nil && c.filter(n).accepts() {
		return s.bind(c, n)
	}
	feasible, refusals := s.feasibleNodes(c)
	if len(feasible) > 0 {
		return s.bind(c, s.best(c, feasible))
	}
	nominated, outlook, err := s.preempt(c, refusals)
	return errors.Join(err, s.reportFailure(c.Pod, nominated, explainRefusals(nodes, histogram(refusals), outlook)))
}

// obviousNode is the one to try before any search: the only one that the pod names, or the one that was cleared for it.
func (s *Scheduler) obviousNode(c *candidate) *node {
	if len(c.named) == 1 {
		return s.byName[c.named.UnsortedList()[0]]
	}
	return s.byName[c.Status.NominatedNodeName]
}

func (s *Scheduler) feasibleNodes(c *candidate) (feasible []*node, refusals []refusal) {
	nodes, visited := s.nodes(), 0
	feasible = s.feasible[:0]
	for ; visited < len(nodes) && len(feasible) < enoughNodes; visited++ {
		n := nodes[(s.nextNode+visited)%len(nodes)]
		if why := c.filter(n); why.accepts() {
			feasible = append(feasible, n)
		} else {
			refusals = append(refusals, why)
		}
	}
	s.nextNode = (s.nextNode + visited) % len(nodes)
	return feasible, refusals
}

func (s *Scheduler) bind(c *candidate, n *node) error {
	if err := s.storage.Reserve(c.unboundClaims, n.Node); err != nil {
		return err
	}
	if err := s.env.API.Bind(store.KeyOf(c.Pod), n.Name, apiserver.Options{}); err != nil {
		return err
	}
	s.events.Doing("Binding").Normal(c.Pod, "Scheduled", "Successfully assigned "+c.Namespace+"/"+c.Name+" to "+n.Name)
	return nil
}

// reportFailure says why the pod must wait, unless that is what it already says.
func (s *Scheduler) reportFailure(pod *corev1.Pod, nominated, message string) error {
	if old := podstate.Condition(pod.Status.Conditions, corev1.PodScheduled); old != nil && old.Message == message && pod.Status.NominatedNodeName == nominated {
		return nil
	}
	s.events.Doing("Scheduling").Warning(pod, "FailedScheduling", message)
	updated := *pod
	updated.Status.NominatedNodeName = nominated
	updated.Status.Conditions = podstate.WithCondition(pod.Status.Conditions, corev1.PodCondition{
		Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable, Message: message, ObservedGeneration: pod.Generation,
	}, s.env.Clock.Stamp())
	return s.pods.UpdateStatus(&updated)
}
