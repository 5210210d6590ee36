package control

import (
	"iter"
	"time"

	"github.com/starkube/starkube/cluster/internal/sim/task"
)

// suspendedRetry is the timer of a key that waits for a webhook. A saved state holds timers but no suspended
// reconciler, so after loading, this is when the key is reconciled from the start.
const suspendedRetry = 30 * time.Second

// suspension lets a reconciler stop in the middle of a write while a webhook answers.
type suspension struct {
	// MaySuspend, if set, reports whether a write could be suspended now. Only then does a reconciler cost a coroutine.
	MaySuspend func() bool

	running *suspendedPass
}

// suspendedPass is one call of a reconciler, on a coroutine.
type suspendedPass struct {
	item  *workItem
	next  func() (struct{}, bool)
	yield func(struct{}) bool
}

// run reconciles a key, unless its reconciler is suspended. A reconciler is never called twice at once.
func (l *Loop) run(it *workItem) {
	switch queue := it.queue; {
	case queue.suspended != nil:
		if !it.held {
			it.held = true
			queue.held = append(queue.held, it)
		}
		l.schedule(it, BusyUntil(l.clock.Now().Add(suspendedRetry)))
	case l.MaySuspend != nil && l.MaySuspend():
		l.resume(l.newPass(it))
	default:
		l.takeTurn(it)
	}
}

// takeTurn reconciles a key, and then lets the next held one go. If all went at once, the first would hold the rest again.
func (l *Loop) takeTurn(it *workItem) {
	it.held = false
	l.schedule(it, l.reconcile(it))
	queue := it.queue
	for len(queue.held) > 0 && !queue.held[0].held {
		queue.held = queue.held[1:]
	}
	if len(queue.held) > 0 {
		l.add(queue.held[0])
	}
}

func (l *Loop) newPass(it *workItem) *suspendedPass {
	pass := &suspendedPass{item: it}
	// The coroutine needs no stopping: even a killed task resumes it, and so it always runs to its end.
	pass.next, _ = iter.Pull(func(yield func(struct{}) bool) {
		pass.yield = yield
		l.takeTurn(it)
	})
	return pass
}

// resume runs a pass until it ends or is suspended.
func (l *Loop) resume(pass *suspendedPass) {
	queue := pass.item.queue
	queue.suspended = nil
	l.running = pass
	defer func() { l.running = nil }()
	if _, suspended := pass.next(); suspended {
		queue.suspended = pass
		l.schedule(pass.item, BusyUntil(l.clock.Now().Add(suspendedRetry)))
	}
}

// Suspend stops the reconciler that calls it until call has run on a new task. Other reconcilers and tasks go on, time
// can pass, and the cluster is not settled meanwhile. It reports false, and does nothing, if the caller is no reconciler.
func (l *Loop) Suspend(tasks *task.Scheduler, call func(*task.Task)) bool {
	pass := l.running
	if pass == nil {
		return false
	}
	tasks.Go(func(t *task.Task) {
		defer l.resume(pass)
		call(t)
	})
	pass.yield(struct{}{})
	return true
}
