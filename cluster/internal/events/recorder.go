// Package events records what controllers report, as client-go's recorder does for real ones: repeats are counted,
// floods are combined or dropped, and everything expires after an hour.
package events

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/starkube/starkube/cluster/internal/clock"
	"github.com/starkube/starkube/cluster/internal/kinds"
	"github.com/starkube/starkube/cluster/internal/store"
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
	clock      *clock.Clock
	table      *store.Table
	namespaces *store.Table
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
	return &Recorder{
		clock: c, table: s.Table(kinds.Event.Resource()), namespaces: s.Table(kinds.Namespace.Resource()),
		Memory: Memory{Subjects: map[string]*subject{}},
	}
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
	if namespace, ok := r.namespaces.Get(store.Key{Name: obj.GetNamespace()}); ok && namespace.GetDeletionTimestamp() != nil {
		return // nothing can be created there
	}
	id := s.reporter.Component + "/" + s.reporter.Action + "/" + eventType + "/" + string(obj.GetUID())
	about := r.Memory.Subjects[id]
	if about == nil {
		about = newSubject(obj, s.reporter, eventType)
		r.Memory.Subjects[id] = about
	}
	line := about.count(fieldPath, reason, message, now)
	if line.Name == 0 {
		r.Memory.LastName = max(now.UnixNano(), r.Memory.LastName+1)
		line.Name = r.Memory.LastName
	}
	if !about.spend(now) {
		return
	}
	line.Written = now.UnixNano()
	written := *line
	r.table.PutPacked(about.key(line), func() store.Object { return about.event(&written) })
	r.Memory.Expiries = append(r.Memory.Expiries, expiry{At: now.Add(Lifetime).UnixNano(), Subject: id, Name: line.Name})
}
