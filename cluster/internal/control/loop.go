// Package control is what every controller is built from: a work loop with timers, and typed views of the store.
package control

import (
	"time"

	"github.com/starkube/starkube/cluster/internal/clock"
	"github.com/starkube/starkube/cluster/internal/store"
)

const (
	// maxPasses bounds how often one key is reconciled at one instant. Controllers that undo each other's work go
	// on fighting, as they do in a real cluster, but only at a pace that lets time pass.
	maxPasses   = 50
	fightPause  = 10 * time.Second
	firstRetry  = 5 * time.Millisecond
	latestRetry = 1000 * time.Second
)

// Reconciler brings what the key names to its desired state, and says when to look at it again even if nothing
// changes. A second call must write nothing. After an error it is called again, ever more rarely.
type Reconciler func(key store.Key) (Again, error)

// Again is a request to be called at a later time. The zero value asks for nothing.
type Again struct {
	At time.Time
	// InProgress says that the cluster has not settled until then.
	InProgress bool
}

// At asks to be called at the end of a back-off, a deadline or a schedule.
func At(t time.Time) Again { return Again{At: t} }

// BusyUntil asks to be called when work that is under way is done.
func BusyUntil(t time.Time) Again { return Again{At: t, InProgress: true} }

// And combines two requests.
func (a Again) And(b Again) Again {
	return Again{At: clock.Earlier(a.At, b.At), InProgress: a.InProgress || b.InProgress}
}

// Loop calls reconcilers, one at a time, in the order that work arrived.
type Loop struct {
	clock      *clock.Clock
	queues     map[string]*Queue
	waiting    []item
	queued     map[item]bool
	timers     clock.Timers[item]
	inProgress map[item]bool
	failures   map[item]int
}

// Queue feeds one reconciler.
type Queue struct {
	loop      *Loop
	name      string
	reconcile Reconciler
}

type item struct {
	queue *Queue
	key   store.Key
}

// NewLoop returns a loop with no reconcilers.
func NewLoop(c *clock.Clock) *Loop {
	return &Loop{clock: c, queues: map[string]*Queue{}, queued: map[item]bool{}, inProgress: map[item]bool{}, failures: map[item]int{}}
}

// Register adds a reconciler. Its name identifies its timers in a saved state.
func (l *Loop) Register(name string, reconcile Reconciler) *Queue {
	l.queues[name] = &Queue{loop: l, name: name, reconcile: reconcile}
	return l.queues[name]
}

// Add asks for the key to be reconciled, unless it is waiting already.
func (q *Queue) Add(key store.Key) { q.loop.add(item{q, key}) }

// Follow reconciles every object of a table whenever it is written or removed.
func (q *Queue) Follow(table *store.Table) {
	table.Observe(func(old, obj store.Object) { q.Add(store.KeyOf(Either(old, obj))) })
}

func (l *Loop) add(it item) {
	if !l.queued[it] {
		l.queued[it] = true
		l.waiting = append(l.waiting, it)
	}
}

// Drain reconciles until no work is left at the present time.
func (l *Loop) Drain() {
	l.timers.Fire(l.clock.Now(), l.add)
	if len(l.waiting) == 0 {
		return
	}
	passes := map[item]int{}
	for len(l.waiting) > 0 {
		it := l.waiting[0]
		l.waiting = l.waiting[1:]
		delete(l.queued, it)
		if passes[it]++; passes[it] > maxPasses {
			l.schedule(it, At(l.clock.Now().Add(fightPause)))
		} else {
			l.schedule(it, l.reconcile(it))
		}
		l.timers.Fire(l.clock.Now(), l.add)
	}
}

func (l *Loop) reconcile(it item) Again {
	again, err := it.queue.reconcile(it.key)
	if err == nil {
		delete(l.failures, it)
		return again
	}
	delay := Backoff(firstRetry, latestRetry, l.failures[it])
	l.failures[it]++
	return again.And(At(l.clock.Now().Add(delay)))
}

func (l *Loop) schedule(it item, again Again) {
	l.timers.Set(it, again.At)
	if again.InProgress {
		l.inProgress[it] = true
	} else {
		delete(l.inProgress, it)
	}
}

// NextTimer is when a reconciler next wants to be called, or the zero time.
func (l *Loop) NextTimer() time.Time { return l.timers.Next() }

// Settled reports whether no reconciler has work under way.
func (l *Loop) Settled() bool { return len(l.inProgress) == 0 && len(l.waiting) == 0 }

// Backoff is a delay that starts at first and doubles with each earlier failure, up to limit.
func Backoff(first, limit time.Duration, failures int) time.Duration {
	return min(first<<min(failures, 20), limit)
}
