// Package deployment is the Deployment controller. It never touches a pod: it keeps a ReplicaSet for each template that
// a Deployment has had, and moves replicas from the old ones to the new one, which has the present template.
//
// Each pass takes one step, and the ReplicaSets' changing status brings the next:
//
//   - A Deployment that is paused, or whose spec.replicas has changed, is only scaled. In the middle of a rollout the
//     change is shared among the ReplicaSets in proportion (scaling.go).
//   - RollingUpdate scales the new ReplicaSet up as far as maxSurge allows, and the old ones down as far as
//     maxUnavailable does. Recreate scales the old ones to zero and waits for their pods to stop first (strategies.go).
//   - The status sums those of the ReplicaSets, and the Progressing condition tracks progressDeadlineSeconds
//     (status.go).
//
// There is no code for rollbacks: `kubectl rollout undo` writes an old template back, and its ReplicaSet is the new one
// again. Unlike the real controller, this one orders ReplicaSets of the same age by revision, since virtual time often
// stands still between two templates, and the hashes in their names are not a real cluster's.
package deployment

import (
	"cmp"
	"errors"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/starkube/starkube/cluster/internal/api/events"
	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/control/ownership"
	"github.com/starkube/starkube/cluster/internal/sim/clock"
	"github.com/starkube/starkube/cluster/internal/sim/memo"
	"github.com/starkube/starkube/cluster/internal/sim/prefetch"
	"github.com/starkube/starkube/internal/labelselector"
	"github.com/starkube/starkube/internal/podstate"
)

const component = "deployment-controller"

type controller struct {
	clock       *clock.Clock
	deployments control.View[*appsv1.Deployment]
	sets        control.View[*appsv1.ReplicaSet]
	pods        control.View[*corev1.Pod]
	refs        *ownership.RefManager[*appsv1.Deployment, *appsv1.ReplicaSet]
	events      events.Source
	// comparisons spares comparing templates in the many passes that only a status has brought.
	comparisons memo.Cache[[2]ownership.SpecVersion, bool]
	// draft is the copy that a pass works on. Writing its status makes another.
	draft appsv1.Deployment
}

// rollout is one pass over a Deployment.
type rollout struct {
	*controller
	// Deployment is a copy whose status and annotations the pass changes, and writes at its end.
	*appsv1.Deployment
	// newSet has the Deployment's template, and is nil until it is created. oldSets are the others, oldest first.
	newSet  *appsv1.ReplicaSet
	oldSets []*appsv1.ReplicaSet
}

// Start runs the controller.
func Start(env *control.Env) {
	c := &controller{
		clock:       env.Clock,
		events:      env.Events.From(component),
		deployments: control.ViewOf[*appsv1.Deployment](env, kinds.Deployment),
		sets:        control.ViewOf[*appsv1.ReplicaSet](env, kinds.ReplicaSet),
		pods:        control.ViewOf[*corev1.Pod](env, kinds.Pod),
	}
	queue := env.Loop.Register(component, c.reconcile)
	queue.Prefetch = func(keys []store.Key) { prefetch.Structs(c.deployments.Prefetch(keys)...) }
	c.refs = ownership.NewRefManager(queue, c.deployments, c.sets, func(d *appsv1.Deployment) labels.Selector {
		return labelselector.Of(d.Spec.Selector)
	})
	// Recreate waits for terminating pods, which no ReplicaSet's status counts.
	c.pods.Observe(func(old, pod *corev1.Pod) {
		if old == nil || pod != nil && !podstate.IsFinished(pod) {
			return
		}
		setKey, _ := ownership.ControllerKey(old, kinds.ReplicaSet)
		set, _ := c.sets.Table.Get(setKey)
		if key, ok := ownership.ControllerKey(set, kinds.Deployment); ok {
			queue.Add(key)
		}
	})
}

// reconcile claims the Deployment's ReplicaSets, takes the next step with them, and reports the outcome.
func (c *controller) reconcile(key store.Key) (control.Result, error) {
	d, ok := c.deployments.Get(key)
	if !ok {
		return control.Result{}, nil
	}
	sets, err := c.refs.Claim(d, nil)
	if err != nil {
		return control.Result{}, err
	}
	r := c.newRollout(d, sets)
	rolling, err := r.sync()
	result := r.syncStatus(rolling)
	return result, errors.Join(err, c.deployments.UpdateStatus(r.Deployment))
}

// newRollout tells the new ReplicaSet from the old ones. If several have the template, the oldest is the new one.
func (c *controller) newRollout(d *appsv1.Deployment, sets []*appsv1.ReplicaSet) *rollout {
	c.draft = *d
	c.draft.Status = *d.Status.DeepCopy()
	r := &rollout{controller: c, Deployment: &c.draft}
	slices.SortFunc(sets, compareAges)
	for _, set := range sets {
		if r.newSet == nil && c.hasTemplateOf(set, d) {
			r.newSet = set
		} else {
			r.oldSets = append(r.oldSets, set)
		}
	}
	return r
}

// sync moves the Deployment on as far as its ReplicaSets' status allows. It reports whether it tried to roll out, as
// opposed to only scaling what is there.
func (r *rollout) sync() (rolling bool, err error) {
	if err := r.syncNewSetRevision(); err != nil || r.DeletionTimestamp != nil {
		return false, err
	}
	r.syncPausedCondition()
	switch {
	case r.Spec.Paused:
		return false, errors.Join(r.scale(), r.pruneHistory())
	case r.isScalingEvent():
		return false, r.scale()
	case r.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType:
		err = r.recreate()
	default:
		err = r.rollingUpdate()
	}
	if err == nil && r.isComplete(r.Status) {
		err = r.pruneHistory()
	}
	return true, err
}

// allSets lists the old sets, then the new one.
func (r *rollout) allSets() []*appsv1.ReplicaSet {
	if r.newSet == nil {
		return slices.Clone(r.oldSets)
	}
	return append(slices.Clone(r.oldSets), r.newSet)
}

// activeSets lists the sets that should have pods.
func (r *rollout) activeSets() []*appsv1.ReplicaSet {
	return slices.DeleteFunc(r.allSets(), func(set *appsv1.ReplicaSet) bool { return specReplicas(set) == 0 })
}

// compareAges breaks ties by revision, since virtual time often stands still between two templates.
func compareAges(a, b *appsv1.ReplicaSet) int {
	if order := a.CreationTimestamp.Compare(b.CreationTimestamp.Time); order != 0 {
		return order
	}
	return cmp.Or(cmp.Compare(revisionOf(a), revisionOf(b)), cmp.Compare(a.Name, b.Name))
}

func specReplicas(set *appsv1.ReplicaSet) int32      { return *set.Spec.Replicas }
func availableReplicas(set *appsv1.ReplicaSet) int32 { return set.Status.AvailableReplicas }

func sum(sets []*appsv1.ReplicaSet, count func(*appsv1.ReplicaSet) int32) (total int32) {
	for _, set := range sets {
		total += count(set)
	}
	return total
}
