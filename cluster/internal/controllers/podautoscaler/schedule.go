package podautoscaler

import (
	"errors"
	"maps"
	"slices"
	"strings"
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

// index makes sure that selectors and idle exist. They follow from the states, which are loaded after Start.
func (c *controller) index() {
	if c.selectors != nil {
		return
	}
	c.selectors = &store.Selectors[store.Key]{}
	c.idle = map[string]map[store.Key]bool{}
	for id, m := range c.states {
		namespace, name, _ := strings.Cut(id, "/")
		c.noteSelector(store.Key{Namespace: namespace, Name: name}, m.Selector)
		c.noteIdle(store.Key{Namespace: namespace, Name: name}, m.NextSync.IsZero())
	}
}

func (c *controller) noteSelector(key store.Key, text string) {
	c.index()
	if selector, err := labels.Parse(text); text != "" && err == nil {
		c.selectors.Put(key, key.Namespace, selector)
	} else {
		c.selectors.Delete(key)
	}
}

func (c *controller) noteIdle(key store.Key, isIdle bool) {
	c.index()
	if c.idle[key.Namespace] == nil {
		c.idle[key.Namespace] = map[store.Key]bool{}
	}
	if isIdle {
		c.idle[key.Namespace][key] = true
	} else {
		delete(c.idle[key.Namespace], key)
	}
}

// selecting returns the autoscalers whose targets select any of some pods, which may be nil.
func (c *controller) selecting(pods ...*corev1.Pod) (keys []store.Key) {
	if len(c.states) == 0 {
		return nil
	}
	c.index()
	for _, pod := range pods {
		if pod != nil {
			keys = append(keys, c.selectors.Matching(pod.Namespace, pod.Labels)...)
		}
	}
	slices.SortFunc(keys, store.CompareKeys)
	return slices.Compact(keys)
}

// wake asks for a pass of those of the autoscalers that have none coming.
func (c *controller) wake(keys ...store.Key) {
	for _, key := range keys {
		if m := c.states[key.String()]; m == nil || m.NextSync.IsZero() {
			c.queue.Add(key)
		}
	}
}

// wakeAll is for a change to one autoscaler that could make it share pods with others, or stop sharing them.
func (c *controller) wakeAll(changed store.Key) {
	c.index()
	keys := append(slices.Collect(maps.Keys(c.idle[changed.Namespace])), changed)
	slices.SortFunc(keys, store.CompareKeys)
	c.wake(keys...)
}

// watchChanges asks for a pass whenever an autoscaler, its target, one of its pods or what a pod uses changes.
func (c *controller) watchChanges() {
	c.autoscalers.Observe(func(old, hpa *autoscaler) {
		if hpa == nil {
			delete(c.states, store.KeyOf(old).String())
			c.noteSelector(store.KeyOf(old), "")
			c.noteIdle(store.KeyOf(old), false)
		}
		if old == nil || hpa == nil || !equality.Semantic.DeepEqual(old.Spec, hpa.Spec) {
			c.wakeAll(store.KeyOf(control.LastKnown(old, hpa)))
		}
	})
	c.pods.Observe(func(old, pod *corev1.Pod) { c.wake(c.selecting(old, pod)...) })
	c.meter.Kubelets.UsageChanged = func(key store.Key) {
		if len(c.states) > 0 {
			pod, _ := c.pods.Get(key)
			c.wake(c.selecting(pod)...)
		}
	}
	targeting := c.autoscalers.SpecIndex(func(hpa *autoscaler) []string {
		return []string{hpa.Namespace + "/" + hpa.Spec.ScaleTargetRef.Kind + "/" + hpa.Spec.ScaleTargetRef.Name}
	})
	c.env.Store.Observe(func(_ *store.Table, old, obj store.Object) {
		if c.autoscalers.Table.Len() == 0 {
			return
		}
		obj = control.LastKnown(old, obj)
		for _, hpa := range targeting(obj.GetNamespace() + "/" + obj.GetObjectKind().GroupVersionKind().Kind + "/" + obj.GetName()) {
			c.wake(store.KeyOf(hpa))
		}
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
		c.noteIdle(key, true)
		var needsResync bool
		needsResync, err = c.sync(hpa, m)
		if !needsResync && err == nil {
			return control.Result{}, nil
		}
	}
	if m.NextSync.IsZero() {
		m.NextSync = now.Add(syncPeriod - now.Sub(hpa.CreationTimestamp.Time)%syncPeriod)
		c.noteIdle(key, false)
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
		c.noteSelector(store.KeyOf(hpa), m.Selector)
		c.wakeAll(store.KeyOf(hpa))
	}
	s.pruneHistory()
	updated := *hpa
	updated.Status = s.status
	// An older recommendation or scale event changes the outcome just by expiring.
	waitsForExpiry := m.StillRecommended && len(m.Recommendations) > 1 || len(m.ScaleEvents) > 0
	return s.needsResync || waitsForExpiry, errors.Join(err, c.autoscalers.UpdateStatus(&updated))
}
