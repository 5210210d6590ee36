// Package task runs everything that can block: containers' processes, stages of a pipeline, waiting commands.
// Tasks run one at a time, in a fixed order, on behalf of whoever holds the cluster's lock.
package task

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/starkube/starkube/cluster/internal/sim/clock"
)

// Scheduler owns the tasks of one cluster. Every method of it and of its tasks needs the cluster's lock.
type Scheduler struct {
	// Turns counts the times that a task has run. A task may add more for a long turn.
	Turns uint64

	clock      *clock.Clock
	turn       *sync.Cond
	running    *Task
	ready      []*Task
	timers     clock.Timers[*Task]
	conditions []condition
	live       map[uint64]*Task
	started    uint64
	spare      *worker
}

type condition struct {
	task *Task
	done func() bool
}

// NewScheduler returns a scheduler whose callers hold lock.
func NewScheduler(clock *clock.Clock, lock sync.Locker) *Scheduler {
	return &Scheduler{clock: clock, turn: sync.NewCond(lock), live: map[uint64]*Task{}}
}

// Go makes a task that is ready to run.
func (s *Scheduler) Go(run func(*Task)) *Task {
	t := s.At(time.Time{}, run)
	t.Wake()
	return t
}

// At makes a task that starts at the given time, or when it is woken. Until then it costs no goroutine.
func (s *Scheduler) At(start time.Time, run func(*Task)) *Task {
	s.started++
	t := &Task{scheduler: s, id: s.started, run: run}
	t.timer.Key, s.live[t.id] = t, t
	s.timers.Set(&t.timer, start)
	return t
}

// Running is the task whose turn it is, or nil.
func (s *Scheduler) Running() *Task { return s.running }

// From returns the task that ctx belongs to, or nil.
func (s *Scheduler) From(ctx context.Context) *Task {
	t, _ := ctx.Value(contextKey{s}).(*Task)
	return t
}

// AwaitTurn returns once no task is in the middle of its turn. One can be, while it is Outside.
func (s *Scheduler) AwaitTurn() {
	for s.running != nil {
		s.turn.Wait()
	}
}

// RunNext runs one task until it blocks or ends. It reports false if all are blocked.
func (s *Scheduler) RunNext() bool {
	waiting := len(s.ready)
	s.timers.Fire(s.clock.Now(), (*Task).Wake)
	slices.SortStableFunc(s.ready[waiting:], func(a, b *Task) int { return cmp.Compare(a.Rank, b.Rank) })
	if len(s.ready) == 0 {
		for _, c := range s.conditions {
			if c.done() {
				c.task.Wake()
			}
		}
	}
	if len(s.ready) == 0 {
		s.keepSpare(nil)
		return false
	}
	t := s.ready[0]
	s.ready[0], s.ready = nil, s.ready[1:]
	if t.done {
		return true // it was woken during its last turn
	}
	t.ready, s.running = false, t
	s.Turns++
	blocked := false
	defer func() {
		if !blocked {
			t.done, t.run, t.worker = true, nil, nil
			delete(s.live, t.id)
		}
		s.running = nil
		s.turn.Broadcast()
	}()
	if t.worker == nil {
		s.hire(t)
	}
	if blocked, _ = t.worker.resume(); !blocked {
		s.keepSpare(t.worker)
	}
	return true
}

// HasReady reports whether a task is waiting for its turn.
func (s *Scheduler) HasReady() bool { return len(s.ready) > 0 }

// NextWake is when the first sleeping task wakes, or the zero time.
func (s *Scheduler) NextWake() time.Time { return s.timers.Next() }

// Close kills every task and lets it unwind, which ends its goroutine.
func (s *Scheduler) Close() {
	for s.AwaitTurn(); len(s.live) > 0; s.AwaitTurn() {
		for _, id := range slices.Sorted(maps.Keys(s.live)) {
			s.live[id].Kill()
		}
		for s.RunNext() {
			s.AwaitTurn()
		}
	}
	s.keepSpare(nil)
}

func (s *Scheduler) dropCondition(t *Task) {
	s.conditions = slices.DeleteFunc(s.conditions, func(c condition) bool { return c.task == t })
}
