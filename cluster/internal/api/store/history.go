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

// Compact drops the earlier versions of objects.
func (h *history) Compact() {
	if n := len(h.revisions); n > 0 {
		h.compacted = max(h.compacted, h.revisions[n-1].Version)
		h.revisions = nil
	}
}

func (h *history) record(revision Revision) {
	if len(h.revisions) == 2*historyLength {
		h.compacted = max(h.compacted, h.revisions[historyLength-1].Version) // a loaded backlog of events is older
		h.revisions = slices.Delete(h.revisions, 0, historyLength)
	}
	h.revisions = append(h.revisions, revision)
}
