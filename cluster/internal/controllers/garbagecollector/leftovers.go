package garbagecollector

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/starkube/starkube/cluster/internal/api/events"
	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
)

// nodeQuarantine is how long a missing node has to come back before its pods are removed.
const nodeQuarantine = 50 * time.Second

// expireEvents removes the events that clients created. The recorder removes its own.
func expireEvents(env *control.Env) {
	view := control.ViewOf[*corev1.Event](env, kinds.Event)
	queue := env.Loop.Register("event-expiry", func(key store.Key) (control.Result, error) {
		event, ok := view.Get(key)
		if !ok {
			return control.Result{}, nil
		}
		if expiry := event.CreationTimestamp.Add(events.Lifetime); env.Clock.Now().Before(expiry) {
			return control.RequeueAt(expiry), nil
		}
		return control.Result{}, view.Delete(event)
	})
	view.Observe(func(_, event *corev1.Event) {
		// A loaded event that the recorder repeats looks like a removal, and is still the recorder's.
		if event != nil {
			queue.Add(store.KeyOf(event))
		}
	})
}

// collectStrandedPods removes the pods of nodes that do not exist, since no kubelet will.
func collectStrandedPods(env *control.Env) {
	pods, nodes := control.ViewOf[*corev1.Pod](env, kinds.Pod), control.ViewOf[*corev1.Node](env, kinds.Node)
	missingSince := map[string]time.Time{}
	env.Memory["missing-nodes"] = &missingSince
	queue := env.Loop.Register("pod-garbage-collector", func(node store.Key) (control.Result, error) {
		if _, ok := nodes.Get(node); !ok {
			if missingSince[node.Name].IsZero() {
				missingSince[node.Name] = env.Clock.Now()
			}
			if end := missingSince[node.Name].Add(nodeQuarantine); env.Clock.Now().Before(end) {
				return control.RequeueAt(end), nil
			}
			for _, pod := range env.PodsOn(node.Name) {
				if err := env.ForceDeletePod(pod); err != nil {
					return control.Result{}, err
				}
			}
		}
		delete(missingSince, node.Name)
		return control.Result{}, nil
	})
	queue.Watch(nodes.Table)
	pods.Observe(func(old, pod *corev1.Pod) {
		if pod != nil && pod.Spec.NodeName != "" && (old == nil || old.Spec.NodeName == "") {
			if _, ok := nodes.Named("", pod.Spec.NodeName); !ok {
				queue.Add(store.Key{Name: pod.Spec.NodeName})
			}
		}
	})
}
