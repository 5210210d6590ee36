package clock

import (
	"container/heap"
	"slices"
	"time"
)

// Timers orders pending timers. Those set for the same time fire in the order they were set, and cost no sorting:
// a large cluster has many thousands for each instant. The zero value is empty.
type Timers[K any] struct {
	heap   instants[K]
	byTime map[time.Time]*instant[K]
}

// Timer belongs to whatever it wakes, and is pending in at most one Timers.
type Timer[K any] struct {
	Key K

	instant        *instant[K]
	previous, next *Timer[K]
}

// instant is a ring of timers, which starts and ends at head.
type instant[K any] struct {
	at       time.Time
	head     Timer[K]
	position int
}

// At is when the timer will fire, or the zero time if it is not pending.
func (t *Timer[K]) At() time.Time {
	if t.instant == nil {
		return time.Time{}
	}
	return t.instant.at
}

// Set starts or moves a timer. The zero time cancels it.
func (t *Timers[K]) Set(timer *Timer[K], at time.Time) {
	if timer.At().Equal(at) {
		return
	}
	if old := timer.instant; old != nil {
		timer.previous.next, timer.next.previous = timer.next, timer.previous
		if timer.instant, timer.previous, timer.next = nil, nil, nil; old.head.next == &old.head {
			heap.Remove(&t.heap, old.position)
			delete(t.byTime, old.at)
		}
	}
	if !at.IsZero() {
		timer.instant = t.instantAt(at.UTC())
		timer.previous, timer.next = timer.instant.head.previous, &timer.instant.head
		timer.previous.next, timer.next.previous = timer, timer
	}
}

func (t *Timers[K]) instantAt(at time.Time) *instant[K] {
	found := t.byTime[at]
	if found == nil {
		if t.byTime == nil {
			t.byTime = map[time.Time]*instant[K]{}
		}
		found = &instant[K]{at: at}
		found.head.previous, found.head.next = &found.head, &found.head
		t.byTime[at] = found
		heap.Push(&t.heap, found)
	}
	return found
}

// Next is the time of the first timer, or the zero time if there is none.
func (t *Timers[K]) Next() time.Time {
	if len(t.heap) == 0 {
		return time.Time{}
	}
	return t.heap[0].at
}

// Fire removes every timer that is due at now, and calls fire with its key.
func (t *Timers[K]) Fire(now time.Time, fire func(K)) {
	for len(t.heap) > 0 && !t.heap[0].at.After(now) {
		timer := t.heap[0].head.next
		t.Set(timer, time.Time{})
		fire(timer.Key)
	}
}

// Pending lists the timers in the order they will fire.
func (t *Timers[K]) Pending() (pending []*Timer[K]) {
	for _, each := range slices.SortedFunc(slices.Values(t.heap), func(a, b *instant[K]) int { return a.at.Compare(b.at) }) {
		for timer := each.head.next; timer != &each.head; timer = timer.next {
			pending = append(pending, timer)
		}
	}
	return pending
}

type instants[K any] []*instant[K]

func (h instants[K]) Len() int           { return len(h) }
func (h instants[K]) Less(i, j int) bool { return h[i].at.Before(h[j].at) }

func (h instants[K]) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].position, h[j].position = i, j
}

func (h *instants[K]) Push(x any) {
	added := x.(*instant[K])
	added.position = len(*h)
	*h = append(*h, added)
}

func (h *instants[K]) Pop() any {
	last := len(*h) - 1
	removed := (*h)[last]
	(*h)[last], *h = nil, (*h)[:last]
	return removed
}
