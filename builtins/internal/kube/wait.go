package kube

import (
	"cmp"
	"math"
	"time"
)

// Wait is the loop in which builtins and tools wait for a condition, on the cluster's clock.
type Wait struct {
	Now func() time.Time
	// Deadline is when the wait ends. Zero is never.
	Deadline time.Time
	// Interval is the longest time between two checks. Zero is no limit.
	Interval time.Duration
	// Pause lets time pass until the next check: usually until something changes, and for at most limit.
	Pause func(limit time.Duration) error
}

// Until checks done at once and after each pause, and reports whether it held before the deadline had passed.
func (w Wait) Until(done func() (bool, error)) (bool, error) {
	for {
		if finished, err := done(); finished || err != nil {
			return finished, err
		}
		limit := cmp.Or(w.Interval, math.MaxInt64)
		if !w.Deadline.IsZero() {
			limit = min(limit, w.Deadline.Sub(w.Now()))
		}
		if limit <= 0 {
			return false, nil
		}
		if err := w.Pause(limit); err != nil {
			return false, err
		}
	}
}
