package control

import (
	"fmt"

	"github.com/starkube/starkube/cluster/internal/store"
)

// SavedTimer is a pending call of a reconciler.
type SavedTimer struct {
	Reconciler string
	Key        store.Key
	Again
	Failures int `json:",omitempty"`
}

// Save returns the timers, which are the whole state of a drained loop.
func (l *Loop) Save() (saved []SavedTimer) {
	for _, timer := range l.timers.Pending() {
		it := timer.Key
		saved = append(saved, SavedTimer{it.queue.name, it.key, Again{timer.At, l.inProgress[it]}, l.failures[it]})
	}
	return saved
}

// Load sets saved timers. It drops the work that restoring the objects queued, which was done before they were saved.
func (l *Loop) Load(saved []SavedTimer) error {
	l.waiting, l.queued = nil, map[item]bool{}
	for _, timer := range saved {
		it := item{l.queues[timer.Reconciler], timer.Key}
		if it.queue == nil {
			return fmt.Errorf("a timer belongs to the unknown controller %q", timer.Reconciler)
		}
		l.schedule(it, timer.Again)
		if timer.Failures > 0 {
			l.failures[it] = timer.Failures
		}
	}
	return nil
}
