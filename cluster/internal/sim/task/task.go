package task

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/starkube/starkube/cluster/internal/sim/clock"
)

// ErrKilled is what every wait of a killed task returns, so that it unwinds.
var ErrKilled = errors.New("killed")

// Task is a coroutine that can wait in virtual time.
type Task struct {
	// Rank orders the tasks that are due at one instant. Among equals, the first to have set its timer goes first.
	Rank string

	scheduler *Scheduler
	id        uint64
	run       func(*Task)
	worker    *worker
	timer     clock.Timer[*Task]
	ready     bool
	killed    bool
	outside   bool
	done      bool
}

// Block parks the task until it is woken or the deadline comes. The zero deadline is never.
// A task may be woken for another reason than the one it waits for, so callers check their condition in a loop.
func (t *Task) Block(deadline time.Time) error {
	if !t.killed {
		t.scheduler.timers.Set(&t.timer, deadline)
		t.worker.yield(true)
	}
	if t.killed {
		return ErrKilled
	}
	return nil
}

// Sleep parks the task for d.
func (t *Task) Sleep(d time.Duration) error {
	clock := t.scheduler.clock
	for deadline := clock.Now().Add(d); clock.Now().Before(deadline); {
		if err := t.Block(deadline); err != nil {
			return err
		}
	}
	return nil
}

// Until parks the task until done reports true or the deadline comes. The scheduler asks done whenever all tasks
// are blocked, so this is for the few commands that watch the cluster; tasks wait for each other with a Signal.
func (t *Task) Until(deadline time.Time, done func() bool) error {
	s := t.scheduler
	for !done() && (deadline.IsZero() || s.clock.Now().Before(deadline)) {
		s.conditions = append(s.conditions, condition{t, done})
		err := t.Block(deadline)
		s.dropCondition(t)
		if err != nil {
			return err
		}
	}
	return nil
}

// Wake makes a blocked task ready. It runs after those that are ready already.
func (t *Task) Wake() {
	if t.ready || t.done {
		return
	}
	t.ready = true
	t.scheduler.timers.Set(&t.timer, time.Time{})
	t.scheduler.ready = append(t.scheduler.ready, t)
}

// Kill makes the task's present and future waits fail. A task that is still waiting to start never will.
func (t *Task) Kill() {
	t.killed = true
	if t.worker == nil && !t.ready {
		t.done = true
		t.scheduler.timers.Set(&t.timer, time.Time{})
		delete(t.scheduler.live, t.id)
	}
	if t != t.scheduler.running {
		t.Wake()
	}
}

// Killed reports whether Kill was called.
func (t *Task) Killed() bool { return t.killed }

// Done reports whether the task's function has returned.
func (t *Task) Done() bool { return t.done }

// Outside runs code that is not the cluster's own, such as kubectl or a Starlark function, with the cluster's lock
// released so that it can use the public API. The task keeps its turn: no other task runs, and no time passes.
func (t *Task) Outside(run func()) {
	was := t.outside
	t.outside = true
	t.scheduler.turn.L.Unlock()
	defer func() {
		t.scheduler.turn.L.Lock()
		t.outside = was
	}()
	run()
}

// IsOutside reports whether the task is within a call of Outside.
func (t *Task) IsOutside() bool { return t.outside }

// Signal lets tasks wait for something that another task does. The zero value is ready for use.
type Signal struct{ waiters []*Task }

// Wait blocks t until the next Broadcast, or the deadline.
func (s *Signal) Wait(t *Task, deadline time.Time) error {
	if !slices.Contains(s.waiters, t) {
		s.waiters = append(s.waiters, t)
	}
	return t.Block(deadline)
}

// HasWaiters reports whether a task is waiting.
func (s *Signal) HasWaiters() bool {
	return slices.ContainsFunc(s.waiters, func(t *Task) bool { return !t.killed })
}

// Broadcast wakes the waiting tasks, in the order they came.
func (s *Signal) Broadcast() {
	for _, t := range s.waiters {
		t.Wake()
	}
	s.waiters = nil
}

type contextKey struct{ scheduler *Scheduler }

// Context marks ctx as belonging to the task, so that a wait made with it blocks the task.
func (t *Task) Context(ctx context.Context) context.Context {
	return context.WithValue(ctx, contextKey{t.scheduler}, t)
}
