package control

import (
	"fmt"

	"github.com/starkube/starkube/cluster/internal/api/store"
)

// SavedTimer is a pending call of a reconciler.
type SavedTimer struct {
	Reconciler string
	Key        store.Key
	Result
	Failures int `json:",omitempty"`
}

// Save returns the timers, which are the whole state of a drained loop.
func (l *Loop) Save() (saved []SavedTimer) {
	for _, timer := range l.timers.Pending() {
		it := timer.Key
		saved = append(saved, SavedTimer{
			Reconciler: it.queue.name,
			Key:        it.key,
			Result:     Result{RequeueAt: timer.At(), InProgress: it.inProgress},
			Failures:   it.failures,
		})
	}
	return saved
}

// Load sets saved timers. It drops the work that restoring the objects queued, which was done before they were saved.
func (l *Loop) Load(saved []SavedTimer) error {
	for _, it := range l.waiting {
		it.queued = false
		delete(it.queue.items, it.key)
	}
	l.waiting = nil
	for _, timer := range saved {
		queue := l.queues[timer.Reconciler]
		if queue == nil {
			return fmt.Errorf("a timer belongs to the unknown controller %q", timer.Reconciler)
		}
		it := queue.workItem(timer.Key)
		l.schedule(it, timer.Result)
		it.failures = max(timer.Failures, 0)
	}
	return nil
}
