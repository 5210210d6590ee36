// Package clock is virtual time: a value that moves only when its owner moves it, and timers that are plain data.
package clock

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Clock tells the cluster's time, in UTC.
type Clock struct{ now time.Time }

// New returns a clock that stands at start.
func New(start time.Time) *Clock { return &Clock{now: start.UTC()} }

// Now is the current time.
func (c *Clock) Now() time.Time { return c.now }

// Stamp is the current time as an object holds it.
func (c *Clock) Stamp() metav1.Time { return Stamp(c.now) }

// MoveTo sets the time, unless that would move it backwards.
func (c *Clock) MoveTo(t time.Time) {
	if t.After(c.now) {
		c.now = t.UTC()
	}
}

// Stamp drops the fraction of a second, as serialisation would, so that a saved object loads unchanged.
func Stamp(t time.Time) metav1.Time { return metav1.NewTime(t.Truncate(time.Second)) }

// Earlier returns the earlier of two times, where the zero time means never.
func Earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
