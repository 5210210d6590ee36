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

// period is the time between two passes, counted from the autoscaler's creation. The passes that would find nothing
// new are left out, so an idle autoscaler has no timer.
const period = 15 * time.Second

// memory is what the controller knows of one autoscaler beyond its object.
type memory struct {
	// Due is when the next pass is, or zero if none is needed.
	Due time.Time `json:",omitzero"`
	// Selector picks the target's pods.
	Selector string
	// Recommendations holds each recent result of the metrics, with the last time that they gave it. Standing says that
	// the last pass gave the last of them, as would those that were left out since.
	Recommendations []record
	Standing        bool
	// Changes holds the numbers of replicas that were recently added or, if negative, removed.
	Changes []record `json:",omitempty"`
	// Problems are those that the last pass had.
	Problems []string `json:",omitempty"`
}

type record struct {
	At       time.Time
	Replicas int32
}

func (m *memory) selects(pod *corev1.Pod) bool {
	selector, err := labels.Parse(m.Selector)
	return pod != nil && m.Selector != "" && err == nil && selector.Matches(labels.Set(pod.Labels))
}

// wake asks for a pass of the concerned autoscalers of a namespace that have none coming.
func (c *controller) wake(namespace string, concerned func(*autoscaler, *memory) bool) {
	if namespace == "" || c.autoscalers.Table.Len() == 0 {
		return
	}
	for _, hpa := range c.autoscalers.List(namespace) {
		if m := c.memories[store.KeyOf(hpa).String()]; m == nil || m.Due.IsZero() && concerned(hpa, m) {
			c.queue.Add(store.KeyOf(hpa))
		}
	}
}

// wakeAll is for a change that could make two autoscalers share pods, or stop sharing them.
func (c *controller) wakeAll(namespace string) {
	c.wake(namespace, func(*autoscaler, *memory) bool { return true })
}

// followChanges asks for a pass whenever an autoscaler, its target, one of its pods or what a pod uses changes.
func (c *controller) followChanges() {
	c.autoscalers.Observe(func(old, hpa *autoscaler) {
		if hpa == nil {
			delete(c.memories, store.KeyOf(old).String())
		}
		if old == nil || hpa == nil || !equality.Semantic.DeepEqual(old.Spec, hpa.Spec) {
			c.wakeAll(control.LastKnown(old, hpa).Namespace)
		}
	})
	c.pods.Observe(func(old, pod *corev1.Pod) {
		c.wake(control.LastKnown(old, pod).Namespace, func(_ *autoscaler, m *memory) bool { return m.selects(old) || m.selects(pod) })
	})
	c.meter.Kubelets.UsageChanged = func(key store.Key) {
		pod, _ := c.pods.Get(key)
		c.wake(key.Namespace, func(_ *autoscaler, m *memory) bool { return m.selects(pod) })
	}
	c.env.Store.Observe(func(_ *store.Table, old, obj store.Object) {
		obj = control.LastKnown(old, obj)
		c.wake(obj.GetNamespace(), func(hpa *autoscaler, _ *memory) bool {
			return hpa.Spec.ScaleTargetRef.Name == obj.GetName() && hpa.Spec.ScaleTargetRef.Kind == obj.GetObjectKind().GroupVersionKind().Kind
		})
	})
}

func (c *controller) reconcile(key store.Key) (_ control.Result, err error) {
	hpa, ok := c.autoscalers.Get(key)
	if !ok {
		return control.Result{}, nil
	}
	if c.memories[key.String()] == nil {
		c.memories[key.String()] = &memory{}
	}
	m, now := c.memories[key.String()], c.env.Clock.Now()
	if !m.Due.IsZero() && !now.Before(m.Due) {
		m.Due = time.Time{}
		var restless bool
		if restless, err = c.look(hpa, m); !restless && err == nil {
			return control.Result{}, nil
		}
	}
	if m.Due.IsZero() {
		m.Due = now.Add(period - now.Sub(hpa.CreationTimestamp.Time)%period)
	}
	return control.RequeueAt(m.Due), err
}

func (c *controller) look(hpa *autoscaler, m *memory) (restless bool, _ error) {
	p := &pass{controller: c, memory: m, hpa: hpa, status: *hpa.Status.DeepCopy(), now: c.env.Clock.Now(), oldProblems: m.Problems}
	if m.Standing {
		m.Recommendations[len(m.Recommendations)-1].At = p.now.Add(-period)
	}
	m.Standing, m.Problems = false, nil
	selector := m.Selector
	err := p.scale()
	if m.Selector != selector {
		c.wakeAll(hpa.Namespace)
	}
	p.forget()
	updated := *hpa
	updated.Status = p.status
	return p.restless || m.Standing && len(m.Recommendations) > 1 || len(m.Changes) > 0, errors.Join(err, c.autoscalers.UpdateStatus(&updated))
}
