package garbagecollector

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/starkube/starkube/cluster/internal/api/events"
	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
)

// startEventExpiry deletes the events that clients created when their time to live is over. The recorder removes its own.
func startEventExpiry(env *control.Env) {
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
