package events

import (
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/starkube/starkube/cluster/internal/api/store"
)

const (
	// pageSize keeps a long backlog from ever being copied.
	pageSize = 64
	maxPages = 1 << 14
)

// report is one call of Record. Reports wait in a backlog until somebody looks at events, which mostly nobody does.
type report struct {
	version uint64
	at      int64
	from    reporter

	kind                                  *schema.GroupVersionKind
	namespace, name, resourceVersion      string
	uid                                   types.UID
	fieldPath, eventType, reason, message string
}

func (r *Recorder) enqueue(said report) {
	last := len(r.backlog) - 1
	if last < 0 || len(r.backlog[last]) == pageSize {
		r.backlog, last = append(r.backlog, make([]report, 0, pageSize)), last+1
	}
	if r.backlog[last] = append(r.backlog[last], said); last == maxPages || r.table.IsWatched() {
		r.CatchUp()
	}
}

// CatchUp writes the backlog, with the times and resource versions that it would have had if written at once.
func (r *Recorder) CatchUp() {
	backlog := r.backlog
	r.backlog = nil
	for i, page := range backlog {
		for j := range page {
			r.write(&page[j])
		}
		backlog[i] = nil
	}
}

func (r *Recorder) write(said *report) {
	now := time.Unix(0, said.at).UTC()
	id := said.from.Component + "/" + said.from.Action + "/" + said.eventType + "/" + string(said.uid)
	about := r.Memory.Subjects[id]
	if about == nil {
		about = newSubject(said)
		r.Memory.Subjects[id] = about
	}
	line := about.count(said.fieldPath, said.reason, said.message, now)
	if line.Name == 0 {
		r.Memory.LastName = max(said.at, r.Memory.LastName+1)
		line.Name = r.Memory.LastName
	}
	if !about.spend(now) {
		return
	}
	line.Written = said.at
	written := *line
	r.table.PutLazy(about.key(line), said.version, now, func() store.Object { return about.event(&written) })
	r.Memory.Expiries = append(r.Memory.Expiries, expiry{At: now.Add(Lifetime).UnixNano(), Subject: id, Name: line.Name})
}
