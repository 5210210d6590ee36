// Package control is what every controller is built from: a work loop with timers, and typed views of the store.
package control

import (
	"time"

	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/sim/clock"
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
type Reconciler func(key store.Key) (Result, error)

// Result is a request to be called at a later time. The zero value asks for nothing.
type Result struct {
	RequeueAt time.Time `json:"At"`
	// InProgress says that the cluster has not settled until then.
	InProgress bool
}

// RequeueAt asks to be called at the end of a back-off, a deadline or a schedule.
func RequeueAt(t time.Time) Result { return Result{RequeueAt: t} }

// BusyUntil asks to be called when work that is under way is done.
func BusyUntil(t time.Time) Result { return Result{RequeueAt: t, InProgress: true} }

// Merge combines two requests.
func (a Result) Merge(b Result) Result {
	return Result{RequeueAt: clock.Earlier(a.RequeueAt, b.RequeueAt), InProgress: a.InProgress || b.InProgress}
}

// Loop calls reconcilers, one at a time, in the order that work arrived.
type Loop struct {
	// Passes counts the calls of reconcilers.
	Passes uint64
	suspension

	clock   *clock.Clock
	queues  map[string]*Queue
	waiting []*item
	timers  clock.Timers[*item]
	// inProgress counts the items that have work under way.
	inProgress int
}

// Queue feeds one reconciler.
type Queue struct {
	loop      *Loop
	name      string
	reconcile Reconciler
	items     map[store.Key]*item
	suspended *suspendedPass
}

// item is a key that is waiting, has a timer, or has been reconciled at the present instant.
type item struct {
	queue              *Queue
	key                store.Key
	timer              clock.Timer[*item]
	passes, failures   int
	queued, inProgress bool
}

// NewLoop returns a loop with no reconcilers.
func NewLoop(c *clock.Clock) *Loop {
	return &Loop{clock: c, queues: map[string]*Queue{}}
}

// Register adds a reconciler. Its name identifies its timers in a saved state.
func (l *Loop) Register(name string, reconcile Reconciler) *Queue {
	l.queues[name] = &Queue{loop: l, name: name, reconcile: reconcile, items: map[store.Key]*item{}}
	return l.queues[name]
}

// Add asks for the key to be reconciled, unless it is waiting already.
func (q *Queue) Add(key store.Key) { q.loop.add(q.item(key)) }

// AddAt has the key reconciled at a later time, in place of any other that it was waiting for.
func (q *Queue) AddAt(key store.Key, at time.Time) { q.loop.schedule(q.item(key), RequeueAt(at)) }

func (q *Queue) item(key store.Key) *item {
	it := q.items[key]
	if it == nil {
		it = &item{queue: q, key: key}
		it.timer.Key, q.items[key] = it, it
	}
	return it
}

// Watch reconciles every object of a table whenever it is written or removed.
func (q *Queue) Watch(table *store.Table) {
	table.Observe(func(old, obj store.Object) { q.Add(store.KeyOf(LastKnown(old, obj))) })
}

func (l *Loop) add(it *item) {
	if !it.queued {
		it.queued = true
		l.waiting = append(l.waiting, it)
	}
}

// Drain reconciles until no work is left at the present time.
func (l *Loop) Drain() {
	var done []*item
	for l.timers.Fire(l.clock.Now(), l.add); len(l.waiting) > 0; l.timers.Fire(l.clock.Now(), l.add) {
		it := l.waiting[0]
		l.waiting[0], l.waiting, it.queued = nil, l.waiting[1:], false
		if it.passes++; it.passes == 1 {
			done = append(done, it)
		}
		if it.passes > maxPasses {
			l.schedule(it, RequeueAt(l.clock.Now().Add(fightPause)))
		} else {
			l.run(it)
		}
	}
	for _, it := range done {
		if it.passes = 0; it.timer.At().IsZero() && !it.inProgress {
			delete(it.queue.items, it.key)
		}
	}
}

func (l *Loop) reconcile(it *item) Result {
	l.Passes++
	again, err := it.queue.reconcile(it.key)
	if err == nil {
		it.failures = 0
		return again
	}
	delay := Backoff(firstRetry, latestRetry, it.failures)
	it.failures++
	return again.Merge(RequeueAt(l.clock.Now().Add(delay)))
}

func (l *Loop) schedule(it *item, again Result) {
	l.timers.Set(&it.timer, again.RequeueAt)
	if it.inProgress {
		l.inProgress--
	}
	if it.inProgress = again.InProgress; it.inProgress {
		l.inProgress++
	}
}

// NextTimer is when a reconciler next wants to be called, or the zero time.
func (l *Loop) NextTimer() time.Time { return l.timers.Next() }

// Settled reports whether no reconciler has work under way.
func (l *Loop) Settled() bool { return l.inProgress == 0 && len(l.waiting) == 0 }

// Backoff is a delay that starts at first and doubles with each earlier failure, up to limit.
func Backoff(first, limit time.Duration, failures int) time.Duration {
	return min(first<<min(failures, 20), limit)
}
