// Package events records what controllers report, as client-go's recorder does for real ones: repeats are counted,
// floods are combined or dropped, and everything expires after an hour.
package events

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/sim/clock"
)

const (
	// Lifetime is how long an event is kept after its last write.
	Lifetime = time.Hour

	// From the tenth different message with one reason within ten minutes, they share one event.
	similarLimit  = 10
	similarWindow = 10 * time.Minute

	// A source may report 25 events of one type about one object, then one every five minutes.
	burst  = 25
	refill = 5 * time.Minute
)

// Recorder writes the events of one cluster.
type Recorder struct {
	clock *clock.Clock
	store *store.Store
	table *store.Table
	// terminating has the namespaces that are being deleted.
	terminating *store.Index
	backlog     Backlog
	lastKind    *schema.GroupVersionKind
	// Memory is exported to be saved.
	Memory Memory
}

// Memory is what the recorder needs to go on.
type Memory struct {
	// Subjects is keyed by the source, the event type and the object's UID.
	Subjects map[string]*subject
	// LastName is the time in the newest event's name. Names must differ and sort in order within one instant.
	LastName int64
	// Expiries is ordered by time, with an entry for every write.
	Expiries []expiry
}

// Source is a component that reports events.
type Source struct {
	recorder *Recorder
	reporter reporter
}

// NewRecorder returns a recorder that writes to s.
func NewRecorder(s *store.Store, c *clock.Clock) *Recorder {
	r := &Recorder{
		clock: c, store: s, table: s.Table(kinds.Event.Resource()),
		Memory: Memory{Subjects: map[string]*subject{}},
	}
	r.terminating = s.Table(kinds.Namespace.Resource()).Index(func(namespace store.Object) []string {
		if namespace.GetDeletionTimestamp() == nil {
			return nil
		}
		return []string{namespace.GetName()}
	})
	r.table.DeferWrites(r.CatchUp)
	return r
}

// From returns the source with that name, such as "replicaset-controller".
func (r *Recorder) From(component string) Source { return Source{r, reporter{Component: component}} }

// On names the node that the source runs on.
func (s Source) On(host string) Source {
	s.reporter.Host = host
	return s
}

// Doing makes the source report as the scheduler does, through events.k8s.io: with an action, precise times and a
// series, and with no limit.
func (s Source) Doing(action string) Source {
	s.reporter.Action = action
	return s
}

// Normal reports something that went as it should.
func (s Source) Normal(obj kinds.Object, reason, message string) {
	s.Record(obj, "", corev1.EventTypeNormal, reason, message)
}

// Warning reports something that did not.
func (s Source) Warning(obj kinds.Object, reason, message string) {
	s.Record(obj, "", corev1.EventTypeWarning, reason, message)
}

// Record reports an event about obj, or about the part of it at fieldPath.
func (s Source) Record(obj kinds.Object, fieldPath, eventType, reason, message string) {
	r, now := s.recorder, s.recorder.clock.Now()
	if r.terminating.Count(obj.GetNamespace()) > 0 {
		return // nothing can be created there
	}
	kind := obj.GetObjectKind().GroupVersionKind()
	if r.lastKind == nil || *r.lastKind != kind {
		r.lastKind = new(kind)
	}
	r.enqueue(report{
		Version: r.store.NextVersion(), At: now.UnixNano(), From: s.reporter,
		Kind: r.lastKind, Namespace: obj.GetNamespace(), Name: obj.GetName(), ResourceVersion: obj.GetResourceVersion(), UID: obj.GetUID(),
		FieldPath: fieldPath, Type: eventType, Reason: reason, Message: message,
	})
}
