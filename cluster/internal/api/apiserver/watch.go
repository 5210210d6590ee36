package apiserver

import (
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/starkube/starkube/cluster/internal/api/apiserver/managedfields"
	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/sim/task"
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
	ended := false
	report := func(revision store.Revision) {
		if ended {
			return
		}
		old, obj, err := s.bothSides(q.Kind, revision)
		if ended {
			return
		}
		if err != nil {
			ended = true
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
	wanted := store.Range{Namespace: q.Namespace, Labels: q.Labels}
	wanted.Name, _ = q.Fields.RequiresExactMatch("metadata.name")
	if q.Kind.HasConversionWebhook() {
		report = s.onTaskIfNeeded(q.Kind, report)
		wanted.Labels = labels.Everything() // a conversion may change them
	}
	for _, revision := range missed {
		report(revision)
	}
	unsubscribe := table.SubscribeTo(wanted, report)
	return func() {
		ended = true
		unsubscribe()
	}, nil
}

// bothSides returns an object before and after a change, in a version. It waits for a webhook as a task does.
func (s *Server) bothSides(kind *kinds.Kind, revision store.Revision) (old, obj kinds.Object, _ error) {
	old, obj = revision.Old.Object(), revision.New.Object()
	if !kind.HasConversionWebhook() {
		return asServed(kind, old), asServed(kind, obj), nil
	}
	both, err := s.throughWebhook(Options{}.Context, kind, []kinds.Object{old, obj})
	if err != nil {
		return nil, nil, err
	}
	return both[0], both[1], nil
}

// onTaskIfNeeded keeps a write from waiting for the conversions of its watchers: a change that needs one, and any that
// follow it meanwhile, are reported in order by a task.
func (s *Server) onTaskIfNeeded(kind *kinds.Kind, report func(store.Revision)) func(store.Revision) {
	var pending []store.Revision
	return func(revision store.Revision) {
		if len(pending) == 0 && !needsWebhook(kind, revision.Old.Object()) && !needsWebhook(kind, revision.New.Object()) {
			report(revision)
			return
		}
		pending = append(pending, revision)
		if len(pending) > 1 {
			return
		}
		s.Webhooks.Tasks.Go(func(*task.Task) {
			for ; len(pending) > 0; pending = pending[1:] {
				report(pending[0])
			}
		})
	}
}
