// Package scheduler assigns pods to nodes: filters find the nodes that a pod can run on, and scores pick among them.
package scheduler

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"

	"github.com/starkube/starkube/cluster/internal/apiserver"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/controllers/volume"
	"github.com/starkube/starkube/cluster/internal/events"
	"github.com/starkube/starkube/cluster/internal/kinds"
	"github.com/starkube/starkube/cluster/internal/podstate"
	"github.com/starkube/starkube/cluster/internal/store"
)

// enoughNodes ends the search in a large cluster, as the real scheduler's percentageOfNodesToScore does.
const enoughNodes = 100

// Scheduler is the default scheduler. Pods that name another are left alone.
type Scheduler struct {
	env     *control.Env
	pods    control.View[*corev1.Pod]
	storage *volume.Storage
	events  events.Source
	queue   *control.Queue
	fleet
	// nextNode is where the next search starts, so that every node of a large cluster gets its turn.
	nextNode int
}

// Start runs the scheduler.
func Start(env *control.Env, storage *volume.Storage) *Scheduler {
	s := &Scheduler{
		env: env, storage: storage, pods: control.ViewOf[*corev1.Pod](env, kinds.Pod),
		events: env.Events.From(corev1.DefaultSchedulerName), fleet: fleet{byName: map[string]*node{}},
	}
	env.Memory["scheduler"] = &s.nextNode
	s.queue = env.Loop.Register("scheduler", s.reconcile)
	retries := env.Loop.Register("scheduler-retry", s.retryAll)
	retry := func() { retries.Add(store.Key{}) }

	s.pods.Observe(func(old, pod *corev1.Pod) {
		freed := s.trackPod(old, pod)
		switch {
		case freed:
			retry()
		case pod != nil && pod.Spec.NodeName == "" && (old == nil || old.Generation != pod.Generation || !maps.Equal(old.Labels, pod.Labels)):
			s.queue.Add(store.KeyOf(pod))
		}
	})
	control.ViewOf[*corev1.Node](env, kinds.Node).Observe(func(old, obj *corev1.Node) {
		s.trackNode(control.Either(old, obj).Name, obj)
		retry()
	})
	for _, kind := range []*kinds.Kind{kinds.PersistentVolumeClaim, kinds.PersistentVolume, kinds.StorageClass} {
		env.Store.Table(kind.Resource()).Observe(func(_, _ store.Object) { retry() })
	}
	return s
}

// retryAll gives every waiting pod another try, the most important and then the oldest first.
func (s *Scheduler) retryAll(store.Key) (control.Again, error) {
	waiting := s.env.PodsOn("")
	slices.SortStableFunc(waiting, func(a, b *corev1.Pod) int {
		return cmp.Or(cmp.Compare(corehelpers.PodPriority(b), corehelpers.PodPriority(a)), a.CreationTimestamp.Compare(b.CreationTimestamp.Time))
	})
	for _, pod := range waiting {
		s.queue.Add(store.KeyOf(pod))
	}
	return control.Again{}, nil
}

func (s *Scheduler) reconcile(key store.Key) (control.Again, error) {
	pod, ok := s.pods.Get(key)
	if !ok || pod.Spec.NodeName != "" || !podstate.IsActive(pod) || len(pod.Spec.SchedulingGates) > 0 ||
		pod.Spec.SchedulerName != corev1.DefaultSchedulerName {
		return control.Again{}, nil
	}
	if len(s.nodes()) == 0 {
		return control.Again{}, s.reportFailure(pod, "no nodes available to schedule pods")
	}
	c := s.newCandidate(pod)
	if obstacle := c.resolveClaims(); obstacle != "" {
		return control.Again{}, s.reportFailure(pod, explainObstacle(len(s.nodes()), obstacle))
	}
	feasible, refusals := s.feasibleNodes(c)
	if len(feasible) == 0 {
		return control.Again{}, s.reportFailure(pod, explainRefusals(pod, refusals))
	}
	return control.Again{}, s.bind(c, s.best(c, feasible))
}

func (s *Scheduler) feasibleNodes(c *candidate) (feasible []*node, refusals []refusal) {
	nodes, visited := s.nodes(), 0
	for ; visited < len(nodes) && len(feasible) < enoughNodes; visited++ {
		n := nodes[(s.nextNode+visited)%len(nodes)]
		if why := c.filter(n); why.reasons == nil {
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
	s.events.Doing("Binding").Normal(c.Pod, "Scheduled", fmt.Sprintf("Successfully assigned %s/%s to %s", c.Namespace, c.Name, n.Name))
	return nil
}

// reportFailure says why the pod must wait, unless that is what it already says.
func (s *Scheduler) reportFailure(pod *corev1.Pod, message string) error {
	if old := podstate.Condition(pod.Status.Conditions, corev1.PodScheduled); old != nil && old.Message == message {
		return nil
	}
	s.events.Doing("Scheduling").Warning(pod, "FailedScheduling", message)
	updated := *pod
	updated.Status.Conditions = podstate.WithCondition(pod.Status.Conditions, corev1.PodCondition{
		Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable, Message: message, ObservedGeneration: pod.Generation,
	}, s.env.Clock.Stamp())
	return s.pods.UpdateStatus(&updated)
}
