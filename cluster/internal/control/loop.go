package control

import (
	"slices"
	"time"

	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/sim/clock"
)

const (
	// maxPasses bounds how often one key is reconciled at one instant. Controllers that undo each other's work go
	// on fighting, as they do in a real cluster, but only at a pace that lets time pass.
	maxPasses      = 50
	hotLoopPause   = 10 * time.Second
	baseRetryDelay = 5 * time.Millisecond
	maxRetryDelay  = 1000 * time.Second
)

// Reconciler brings what the key names to its desired state, and says when to look at it again even if nothing
// changes. It must be idempotent: a second call writes nothing. After an error it is retried with exponential back-off.
type Reconciler func(key store.Key) (Result, error)

// Result says when a reconciler wants its key back even if nothing changes. The zero value asks for nothing.
type Result struct {
	RequeueAt time.Time `json:"At"`
	// InProgress says that the cluster has not settled until then.
	InProgress bool
}

// RequeueAt asks to be called at the end of a back-off, a deadline or a schedule. It is controller-runtime's
// RequeueAfter, given as a time on the cluster's clock.
func RequeueAt(t time.Time) Result { return Result{RequeueAt: t} }

// BusyUntil asks to be called when work that is under way is done. The zero time says that none is.
func BusyUntil(t time.Time) Result { return Result{RequeueAt: t, InProgress: !t.IsZero()} }

// Merge combines two results: the earlier time wins, and work is in progress if either says so.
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
	waiting []*workItem
	timers  clock.Timers[*workItem]
	// inProgress counts the items that have work under way.
	inProgress int
}

// Queue is the work queue of one reconciler. A key that is added many times before its turn is reconciled once.
type Queue struct {
	// FirstRetry and LongestRetry bound the back-off after an error. Most controllers keep client-go's defaults.
	FirstRetry, LongestRetry time.Duration
	// Prefetch, if set, is shown keys that are about to have their turn, for package prefetch. It must change nothing.
	Prefetch func(keys []store.Key)

	loop      *Loop
	name      string
	reconcile Reconciler
	items     map[store.Key]*workItem
	last      *workItem
	suspended *suspendedPass
	// held lists the keys that came up while a pass was suspended. Those that have had a turn since are no longer marked.
	held    []*workItem
	stopped bool
}

// workItem is a key that is waiting, has a timer, or has been reconciled at the present instant.
type workItem struct {
	queue                    *Queue
	key                      store.Key
	timer                    clock.Timer[*workItem]
	passes, failures         int
	queued, held, inProgress bool
}

// NewLoop returns a loop with no reconcilers.
func NewLoop(c *clock.Clock) *Loop {
	return &Loop{clock: c, queues: map[string]*Queue{}}
}

// Register adds a reconciler. Its name identifies its timers in a saved state.
func (l *Loop) Register(name string, reconcile Reconciler) *Queue {
	l.queues[name] = &Queue{
		FirstRetry:   baseRetryDelay,
		LongestRetry: maxRetryDelay,
		loop:         l,
		name:         name,
		reconcile:    reconcile,
		items:        map[store.Key]*workItem{},
	}
	return l.queues[name]
}

// Add asks for the key to be reconciled, unless it is waiting already.
func (q *Queue) Add(key store.Key) {
	if q.last != nil && q.last.queued && q.last.key == key { // each write to a child adds its owner
		return
	}
	q.last = q.workItem(key)
	q.loop.add(q.last)
}

// AddAt has the key reconciled at a later time, in place of any other that it was waiting for.
func (q *Queue) AddAt(key store.Key, at time.Time) { q.loop.schedule(q.workItem(key), RequeueAt(at)) }

// AddBy has the key reconciled no later than a time. The cluster does not settle before that.
func (q *Queue) AddBy(key store.Key, at time.Time) {
	it := q.workItem(key)
	q.loop.schedule(it, BusyUntil(clock.Earlier(it.timer.At(), at)))
}

func (q *Queue) workItem(key store.Key) *workItem {
	it := q.items[key]
	if it == nil {
		it = &workItem{queue: q, key: key}
		it.timer.Key = it
		q.items[key] = it
	}
	return it
}

// Watch reconciles every object of a table whenever it is written or removed.
func (q *Queue) Watch(table *store.Table) {
	table.Observe(func(old, obj store.Object) { q.Add(store.KeyOf(LastKnown(old, obj))) })
}

func (l *Loop) add(it *workItem) {
	if !it.queued {
		it.queued = true
		l.waiting = append(l.waiting, it)
	}
}

// Drain reconciles until no work is left at the present time.
func (l *Loop) Drain() {
	var visited []*workItem
	prefetched := 0
	for {
		l.timers.Fire(l.clock.Now(), l.add)
		if len(l.waiting) == 0 {
			break
		}
		if prefetched == 0 {
			prefetched = l.prefetch()
		}
		prefetched--
		it := l.pop()
		it.passes++
		if it.passes == 1 {
			visited = append(visited, it)
		}
		switch {
		case it.queue.stopped:
			l.schedule(it, Result{})
		case it.passes > maxPasses:
			l.schedule(it, RequeueAt(l.clock.Now().Add(hotLoopPause)))
		default:
			l.run(it)
		}
	}
	for _, it := range visited {
		it.passes = 0
		if it.timer.At().IsZero() && !it.inProgress {
			delete(it.queue.items, it.key)
		}
	}
}

// Stop has the reconcilers whose names match do nothing from now on.
func (l *Loop) Stop(matches func(name string) bool) {
	for name, queue := range l.queues {
		queue.stopped = matches(name)
	}
}

// Postpone puts off the work that is waiting for the reconcilers whose names match.
func (l *Loop) Postpone(delay time.Duration, matches func(name string) bool) {
	l.waiting = slices.DeleteFunc(l.waiting, func(it *workItem) bool {
		if it.queue.stopped || !matches(it.queue.name) {
			return false
		}
		it.queued = false
		l.schedule(it, BusyUntil(clock.Earlier(it.timer.At(), l.clock.Now().Add(delay))))
		return true
	})
}

// pop takes the item that has waited longest.
func (l *Loop) pop() *workItem {
	it := l.waiting[0]
	l.waiting[0] = nil
	l.waiting = l.waiting[1:]
	it.queued = false
	return it
}

// reconcile calls the item's reconciler, and turns an error into a retry with exponential back-off.
func (l *Loop) reconcile(it *workItem) Result {
	l.Passes++
	result, err := it.queue.reconcile(it.key)
	if err == nil {
		it.failures = 0
		return result
	}
	delay := Backoff(it.queue.FirstRetry, it.queue.LongestRetry, it.failures)
	it.failures++
	return result.Merge(RequeueAt(l.clock.Now().Add(delay)))
}

// schedule replaces the item's timer, and keeps count of the items that have work under way.
func (l *Loop) schedule(it *workItem, result Result) {
	l.timers.Set(&it.timer, result.RequeueAt)
	if it.inProgress {
		l.inProgress--
	}
	it.inProgress = result.InProgress
	if it.inProgress {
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
