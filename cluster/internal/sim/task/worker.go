package task

import "iter"

// worker is a coroutine that runs one task after another. Most tasks end without ever blocking, and reusing a stack
// that has already grown is much cheaper than starting a new one.
type worker struct {
	task *Task
	// resume reports true if the task has blocked, and false if it has ended.
	resume func() (blocked, alive bool)
	yield  func(blocked bool) bool
	stop   func()
}

func newWorker() *worker {
	w := &worker{}
	w.resume, w.stop = iter.Pull(func(yield func(bool) bool) {
		w.yield = yield
		for more := true; more; more = yield(false) {
			w.task.run(w.task)
		}
	})
	return w
}

func (s *Scheduler) hire(t *Task) {
	if t.worker, s.spare = s.spare, nil; t.worker == nil {
		t.worker = newWorker()
	}
	t.worker.task = t
}

// keepSpare replaces the idle worker. With nil it leaves none, so that a cluster at rest holds no goroutine.
func (s *Scheduler) keepSpare(w *worker) {
	if s.spare != nil {
		s.spare.stop()
	}
	s.spare = w
}
