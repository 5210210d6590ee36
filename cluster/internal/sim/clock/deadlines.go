package clock

import "time"

// Deadlines holds a time for each of some keys, for a caller that has nowhere to keep a Timer. The zero value is empty.
type Deadlines[K comparable] struct {
	timers Timers[K]
	byKey  map[K]*Timer[K]
}

// Set gives a key a time, in place of any that it had. The zero time removes the key.
func (d *Deadlines[K]) Set(key K, at time.Time) {
	if old := d.byKey[key]; old != nil {
		d.timers.Set(old, time.Time{})
		delete(d.byKey, key)
	}
	if at.IsZero() {
		return
	}
	if d.byKey == nil {
		d.byKey = map[K]*Timer[K]{}
	}
	d.byKey[key] = &Timer[K]{Key: key}
	d.timers.Set(d.byKey[key], at)
}

// Len is the number of keys.
func (d *Deadlines[K]) Len() int { return len(d.byKey) }

// Next is the earliest time, or the zero time if there is no key.
func (d *Deadlines[K]) Next() time.Time { return d.timers.Next() }

// TakeDue removes the keys whose time has come, and returns them.
func (d *Deadlines[K]) TakeDue(now time.Time) (due []K) {
	d.timers.Fire(now, func(key K) {
		delete(d.byKey, key)
		due = append(due, key)
	})
	return due
}
