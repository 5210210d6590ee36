// Package deployment rolls Deployments out, by creating a ReplicaSet for each template and moving replicas between them.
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
	"github.com/starkube/starkube/internal/podstate"
)

const component = "deployment-controller"

type controller struct {
	clock       *clock.Clock
	deployments control.View[*appsv1.Deployment]
	sets        control.View[*appsv1.ReplicaSet]
	pods        control.View[*corev1.Pod]
	family      *ownership.RefManager[*appsv1.Deployment, *appsv1.ReplicaSet]
	events      events.Source
}

// rollout is one pass over a Deployment.
type rollout struct {
	*controller
	// Deployment is a copy whose status and annotations the pass changes, and writes at its end.
	*appsv1.Deployment
	// current has the Deployment's template, and is nil until it is created. old is ordered by age, oldest first.
	current *appsv1.ReplicaSet
	old     []*appsv1.ReplicaSet
}

// Start runs the controller.
func Start(env *control.Env) {
	c := &controller{
		clock: env.Clock, events: env.Events.From(component),
		deployments: control.ViewOf[*appsv1.Deployment](env, kinds.Deployment),
		sets:        control.ViewOf[*appsv1.ReplicaSet](env, kinds.ReplicaSet),
		pods:        control.ViewOf[*corev1.Pod](env, kinds.Pod),
	}
	queue := env.Loop.Register(component, c.reconcile)
	c.family = ownership.NewRefManager(queue, c.deployments, c.sets, func(d *appsv1.Deployment) labels.Selector {
		return ownership.Selector(d.Spec.Selector)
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

func (c *controller) reconcile(key store.Key) (control.Result, error) {
	d, ok := c.deployments.Get(key)
	if !ok {
		return control.Result{}, nil
	}
	sets, err := c.family.Claim(d, nil)
	if err != nil {
		return control.Result{}, err
	}
	r := c.newRollout(d, sets)
	rolling, err := r.step()
	again := r.report(rolling)
	return again, errors.Join(err, c.deployments.UpdateStatus(r.Deployment))
}

func (c *controller) newRollout(d *appsv1.Deployment, sets []*appsv1.ReplicaSet) *rollout {
	own := *d
	own.Status = *d.Status.DeepCopy()
	r := &rollout{controller: c, Deployment: &own}
	slices.SortFunc(sets, compareAges)
	for _, set := range sets {
		if r.current == nil && sameTemplate(set.Spec.Template, d.Spec.Template) {
			r.current = set
		} else {
			r.old = append(r.old, set)
		}
	}
	return r
}

// step moves the Deployment on as far as its ReplicaSets' status allows. It reports whether it tried to roll out, as
// opposed to only scaling what is there.
func (r *rollout) step() (rolling bool, err error) {
	if err := r.renumberCurrent(); err != nil || r.DeletionTimestamp != nil {
		return false, err
	}
	r.notePause()
	switch {
	case r.Spec.Paused:
		return false, errors.Join(r.scale(), r.pruneHistory())
	case r.wasScaled():
		return false, r.scale()
	case r.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType:
		err = r.recreate()
	default:
		err = r.roll()
	}
	if err == nil && r.isComplete(r.Status) {
		err = r.pruneHistory()
	}
	return true, err
}

// all lists the old sets, then the current one.
func (r *rollout) all() []*appsv1.ReplicaSet {
	if r.current == nil {
		return slices.Clone(r.old)
	}
	return append(slices.Clone(r.old), r.current)
}

// active lists the sets that should have pods.
func (r *rollout) active() []*appsv1.ReplicaSet {
	return slices.DeleteFunc(r.all(), func(set *appsv1.ReplicaSet) bool { return size(set) == 0 })
}

// compareAges breaks ties by revision, since virtual time often stands still between two templates.
func compareAges(a, b *appsv1.ReplicaSet) int {
	return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(revisionOf(a), revisionOf(b)), cmp.Compare(a.Name, b.Name))
}

func size(set *appsv1.ReplicaSet) int32      { return *set.Spec.Replicas }
func available(set *appsv1.ReplicaSet) int32 { return set.Status.AvailableReplicas }

func sum(sets []*appsv1.ReplicaSet, count func(*appsv1.ReplicaSet) int32) (total int32) {
	for _, set := range sets {
		total += count(set)
	}
	return total
}
