package podautoscaler

import (
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
)

// syncPeriod is the time between two passes, counted from the autoscaler's creation. The passes that would find nothing
// new are left out, so an idle autoscaler has no timer.
const syncPeriod = 15 * time.Second

// hpaState is what the controller knows of one autoscaler beyond its object. It is saved as JSON.
type hpaState struct {
	// NextSync is when the next pass is, or zero if none is needed.
	NextSync time.Time `json:"Due,omitzero"`
	// Selector picks the target's pods.
	Selector string
	// Recommendations holds each recent result of the metrics, with the last time that they gave it.
	Recommendations []timestampedReplicas
	// StillRecommended says that the last pass gave the last of Recommendations, as the skipped ones since would have.
	StillRecommended bool `json:"Standing"`
	// ScaleEvents holds the numbers of replicas that were recently added or, if negative, removed.
	ScaleEvents []timestampedReplicas `json:"Changes,omitempty"`
	// Warnings are those that the last pass had.
	Warnings []string `json:"Problems,omitempty"`
}

type timestampedReplicas struct {
	At       time.Time
	Replicas int32
}

func (m *hpaState) selects(pod *corev1.Pod) bool {
	selector, err := labels.Parse(m.Selector)
	return pod != nil && m.Selector != "" && err == nil && selector.Matches(labels.Set(pod.Labels))
}

// wake asks for a pass of the affected autoscalers of a namespace that have none coming.
func (c *controller) wake(namespace string, affected func(*autoscaler, *hpaState) bool) {
	if namespace == "" || c.autoscalers.Table.Len() == 0 {
		return
	}
	for _, hpa := range c.autoscalers.List(namespace) {
		if m := c.states[store.KeyOf(hpa).String()]; m == nil || m.NextSync.IsZero() && affected(hpa, m) {
			c.queue.Add(store.KeyOf(hpa))
		}
	}
}

// wakeAll is for a change that could make two autoscalers share pods, or stop sharing them.
func (c *controller) wakeAll(namespace string) {
	c.wake(namespace, func(*autoscaler, *hpaState) bool { return true })
}

// watchChanges asks for a pass whenever an autoscaler, its target, one of its pods or what a pod uses changes.
func (c *controller) watchChanges() {
	c.autoscalers.Observe(func(old, hpa *autoscaler) {
		if hpa == nil {
			delete(c.states, store.KeyOf(old).String())
		}
		if old == nil || hpa == nil || !equality.Semantic.DeepEqual(old.Spec, hpa.Spec) {
			c.wakeAll(control.LastKnown(old, hpa).Namespace)
		}
	})
	c.pods.Observe(func(old, pod *corev1.Pod) {
		c.wake(control.LastKnown(old, pod).Namespace, func(_ *autoscaler, m *hpaState) bool {
			return m.selects(old) || m.selects(pod)
		})
	})
	c.meter.Kubelets.UsageChanged = func(key store.Key) {
		pod, _ := c.pods.Get(key)
		c.wake(key.Namespace, func(_ *autoscaler, m *hpaState) bool { return m.selects(pod) })
	}
	c.env.Store.Observe(func(_ *store.Table, old, obj store.Object) {
		obj = control.LastKnown(old, obj)
		c.wake(obj.GetNamespace(), func(hpa *autoscaler, _ *hpaState) bool {
			return hpa.Spec.ScaleTargetRef.Name == obj.GetName() &&
				hpa.Spec.ScaleTargetRef.Kind == obj.GetObjectKind().GroupVersionKind().Kind
		})
	})
}

// reconcile runs a pass if one is due. Whatever else queues the key only schedules the next, so that passes keep to
// their period.
func (c *controller) reconcile(key store.Key) (_ control.Result, err error) {
	hpa, ok := c.autoscalers.Get(key)
	if !ok {
		return control.Result{}, nil
	}
	if c.states[key.String()] == nil {
		c.states[key.String()] = &hpaState{}
	}
	m := c.states[key.String()]
	now := c.env.Clock.Now()
	if !m.NextSync.IsZero() && !now.Before(m.NextSync) {
		m.NextSync = time.Time{}
		var needsResync bool
		needsResync, err = c.sync(hpa, m)
		if !needsResync && err == nil {
			return control.Result{}, nil
		}
	}
	if m.NextSync.IsZero() {
		m.NextSync = now.Add(syncPeriod - now.Sub(hpa.CreationTimestamp.Time)%syncPeriod)
	}
	return control.RequeueAt(m.NextSync), err
}

// sync runs one pass, and reports whether another is needed even if nothing changes.
func (c *controller) sync(hpa *autoscaler, m *hpaState) (needsResync bool, _ error) {
	s := &hpaSync{
		controller:       c,
		hpaState:         m,
		hpa:              hpa,
		status:           *hpa.Status.DeepCopy(),
		now:              c.env.Clock.Now(),
		previousWarnings: m.Warnings,
	}
	if m.StillRecommended { // the skipped passes would have repeated it
		m.Recommendations[len(m.Recommendations)-1].At = s.now.Add(-syncPeriod)
	}
	m.StillRecommended = false
	m.Warnings = nil
	selector := m.Selector
	err := s.rescale()
	if m.Selector != selector {
		c.wakeAll(hpa.Namespace)
	}
	s.pruneHistory()
	updated := *hpa
	updated.Status = s.status
	// An older recommendation or scale event changes the outcome just by expiring.
	waitsForExpiry := m.StillRecommended && len(m.Recommendations) > 1 || len(m.ScaleEvents) > 0
	return s.needsResync || waitsForExpiry, errors.Join(err, c.autoscalers.UpdateStatus(&updated))
}
