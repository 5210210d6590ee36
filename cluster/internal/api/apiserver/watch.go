package apiserver

import (
	"cmp"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/starkube/starkube/cluster/internal/api/apiserver/managedfields"
	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
)

// Event is one change that a watch sees.
type Event struct {
	Type   watch.EventType
	Object kinds.Object
	// ManagedFields gives the managed fields of that moment, through [Server.WithManagedFieldsAt].
	ManagedFields *managedfields.Record
	// Err is set, with the type Error, if a change could not be converted. It is the watch's last event.
	Err error
}

// Watch passes receive every change after a resource version to what the query picks: first those that have already
// happened, then each as it is written, until stop is called. An object that starts or stops matching is added or
// deleted. receive runs in the middle of a write, so it must only queue the event.
func (s *Server) Watch(q Query, since uint64, receive func(Event)) (stop func(), err error) {
	table := s.table(q.Kind)
	missed, ok := table.Since(since)
	if !ok {
		return nil, apierrors.NewResourceExpired(fmt.Sprintf("too old resource version: %d (%d)", since, table.Oldest()))
	}
	failed := false
	report := func(revision store.Revision) {
		if failed {
			return
		}
		old, oldErr := fromStorage(q.Kind, revision.Old.Object())
		obj, newErr := fromStorage(q.Kind, revision.New.Object())
		if err := cmp.Or(oldErr, newErr); err != nil {
			failed = true
			receive(Event{Type: watch.Error, Err: err})
			return
		}
		record, _ := revision.Annotation.(*managedfields.Record)
		switch was, is := q.matches(old), q.matches(obj); {
		case was && is:
			receive(Event{Type: watch.Modified, Object: obj, ManagedFields: record})
		case is:
			receive(Event{Type: watch.Added, Object: obj, ManagedFields: record})
		case was:
			last := clone(old)
			last.SetResourceVersion(store.FormatVersion(revision.Version))
			receive(Event{Type: watch.Deleted, Object: last, ManagedFields: record})
		}
	}
	for _, revision := range missed {
		report(revision)
	}
	return table.Subscribe(report), nil
}
