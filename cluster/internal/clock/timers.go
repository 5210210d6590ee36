package clock

import (
	"cmp"
	"container/heap"
	"slices"
	"time"
)

// Timers holds at most one timer for each key. Timers set for the same time fire in the order they were set.
// The zero value is empty.
type Timers[K comparable] struct {
	heap     timerHeap[K]
	byKey    map[K]*Timer[K]
	sequence uint64
}

// Timer is one pending timer.
type Timer[K comparable] struct {
	Key K
	At  time.Time

	sequence uint64
	position int
}

// Set starts or moves the timer of key. The zero time cancels it.
func (t *Timers[K]) Set(key K, at time.Time) {
	if old, ok := t.byKey[key]; ok {
		if old.At.Equal(at) {
			return
		}
		heap.Remove(&t.heap, old.position)
		delete(t.byKey, key)
	}
	if at.IsZero() {
		return
	}
	if t.byKey == nil {
		t.byKey = map[K]*Timer[K]{}
	}
	t.sequence++
	timer := &Timer[K]{Key: key, At: at, sequence: t.sequence}
	t.byKey[key] = timer
	heap.Push(&t.heap, timer)
}

// Next is the time of the first timer, or the zero time if there is none.
func (t *Timers[K]) Next() time.Time {
	if len(t.heap) == 0 {
		return time.Time{}
	}
	return t.heap[0].At
}

// Fire removes every timer that is due at now, and calls fire with its key.
func (t *Timers[K]) Fire(now time.Time, fire func(K)) {
	for len(t.heap) > 0 && !t.heap[0].At.After(now) {
		key := t.heap[0].Key
		t.Set(key, time.Time{})
		fire(key)
	}
}

// Pending lists the timers in the order they will fire.
func (t *Timers[K]) Pending() []*Timer[K] {
	return slices.SortedFunc(slices.Values(t.heap), compareTimers)
}

func compareTimers[K comparable](a, b *Timer[K]) int {
	return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.sequence, b.sequence))
}

type timerHeap[K comparable] []*Timer[K]

func (h timerHeap[K]) Len() int           { return len(h) }
func (h timerHeap[K]) Less(i, j int) bool { return compareTimers(h[i], h[j]) < 0 }

func (h timerHeap[K]) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].position, h[j].position = i, j
}

func (h *timerHeap[K]) Push(x any) {
	timer := x.(*Timer[K])
	timer.position = len(*h)
	*h = append(*h, timer)
}

func (h *timerHeap[K]) Pop() any {
	last := len(*h) - 1
	timer := (*h)[last]
	(*h)[last], *h = nil, (*h)[:last]
	return timer
}
