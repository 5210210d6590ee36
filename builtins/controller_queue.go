package builtins

import (
	"cmp"
	"time"

	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/internal/sorted"
)

// controllerQueue holds the objects to reconcile, each once. Those whose time has come are taken in the order they were added.
type controllerQueue struct {
	items      map[cluster.Ref]queuedObject
	due, later *sorted.Set[queuedObject]
	serial     int
}

type queuedObject struct {
	ref    cluster.Ref
	serial int
	at     time.Time
}

func newControllerQueue() *controllerQueue {
	bySerial := func(a, b queuedObject) int { return cmp.Compare(a.serial, b.serial) }
	byTime := func(a, b queuedObject) int { return cmp.Or(a.at.Compare(b.at), bySerial(a, b)) }
	return &controllerQueue{items: map[cluster.Ref]queuedObject{}, due: sorted.New(bySerial), later: sorted.New(byTime)}
}

func (q *controllerQueue) add(ref cluster.Ref) { q.addAt(ref, time.Time{}) }

// addAt gives an object its time. One that is queued already keeps its place.
func (q *controllerQueue) addAt(ref cluster.Ref, at time.Time) {
	item, isQueued := q.items[ref]
	if isQueued {
		q.due.Delete(item)
		q.later.Delete(item)
	} else {
		q.serial++
		item = queuedObject{ref: ref, serial: q.serial}
	}
	item.at = at
	q.items[ref] = item
	q.later.Put(item)
}

// nextAfter returns the first time to come that an object waits for, or zero. It marks the earlier ones as due.
func (q *controllerQueue) nextAfter(now time.Time) time.Time {
	for {
		item, found := q.later.First()
		if !found || item.at.After(now) {
			return item.at
		}
		q.later.Delete(item)
		q.due.Put(item)
	}
}

// take removes and returns an object whose time has come, if there is one.
func (q *controllerQueue) take(now time.Time) (_ cluster.Ref, found bool) {
	q.nextAfter(now)
	item, found := q.due.First()
	if found {
		q.due.Delete(item)
		delete(q.items, item.ref)
	}
	return item.ref, found
}
