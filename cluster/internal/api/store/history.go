package store

import (
	"slices"
	"sort"
	"time"
)

// historyLength is how many writes to a table a watch can always resume across.
const historyLength = 1000

// Revision is one write. Old is the zero Item for a creation, and New for a deletion.
type Revision struct {
	Version  uint64
	Old, New Item
	Time     time.Time
	// Annotation is what [Store.Annotate] gave.
	Annotation any
}

type history struct {
	revisions []Revision
	compacted uint64 // the last version that revisions no longer covers
	// subscribers are kept by the name that they are limited to, which is empty for most.
	subscribers map[string][]*func(Revision)
	// flush makes the deferred writes. It runs before any use of the table.
	flush func()
}

// Since returns the writes after a version, or false if some of them have been compacted.
func (h *history) Since(version uint64) ([]Revision, bool) {
	h.flush()
	first := sort.Search(len(h.revisions), func(i int) bool { return h.revisions[i].Version > version })
	return slices.Clone(h.revisions[first:]), version >= h.compacted
}

// Oldest is the lowest version that Since accepts.
func (h *history) Oldest() uint64 {
	h.flush()
	return h.compacted
}

// IsWatched reports whether there is a subscriber.
func (h *history) IsWatched() bool { return len(h.subscribers) > 0 }

// Compact drops the earlier versions of objects.
func (h *history) Compact() {
	if n := len(h.revisions); n > 0 {
		h.compacted = max(h.compacted, h.revisions[n-1].Version)
		h.revisions = nil
	}
}

// Subscribe passes every later write to receive, until cancel is called.
func (h *history) Subscribe(receive func(Revision)) (cancel func()) {
	return h.SubscribeTo("", receive)
}

// SubscribeTo is Subscribe for the objects that have a name, or for all if that is empty.
func (h *history) SubscribeTo(name string, receive func(Revision)) (cancel func()) {
	h.flush()
	if h.subscribers == nil {
		h.subscribers = map[string][]*func(Revision){}
	}
	h.subscribers[name] = append(h.subscribers[name], &receive)
	return func() {
		// The list is copied because a subscriber may cancel while record is walking it.
		h.subscribers[name] = slices.DeleteFunc(slices.Clone(h.subscribers[name]), func(s *func(Revision)) bool { return s == &receive })
		if len(h.subscribers[name]) == 0 {
			delete(h.subscribers, name)
		}
	}
}

func (h *history) record(name string, revision Revision) {
	if len(h.revisions) == 2*historyLength {
		h.compacted = max(h.compacted, h.revisions[historyLength-1].Version) // a loaded backlog of events is older
		h.revisions = slices.Delete(h.revisions, 0, historyLength)
	}
	h.revisions = append(h.revisions, revision)
	for _, receive := range h.subscribers[""] {
		(*receive)(revision)
	}
	for _, receive := range h.subscribers[name] {
		(*receive)(revision)
	}
}
