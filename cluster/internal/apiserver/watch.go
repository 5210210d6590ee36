package apiserver

import (
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/starkube/starkube/cluster/internal/kinds"
	"github.com/starkube/starkube/cluster/internal/store"
)

// Watch passes receive every change after a resource version to what the query picks: first those that have already
// happened, then each as it is written, until stop is called. An object that starts or stops matching is added or
// deleted. receive runs in the middle of a write, so it must only queue the event.
func (s *Server) Watch(q Query, since uint64, receive func(watch.EventType, kinds.Object)) (stop func(), err error) {
	table := s.table(q.Kind)
	missed, ok := table.Since(since)
	if !ok {
		return nil, apierrors.NewResourceExpired(fmt.Sprintf("too old resource version: %d (%d)", since, table.Oldest()))
	}
	report := func(revision store.Revision) {
		old, obj := served(q.Kind, revision.Old.Object()), served(q.Kind, revision.New.Object())
		switch was, is := q.matches(old), q.matches(obj); {
		case was && is:
			receive(watch.Modified, obj)
		case is:
			receive(watch.Added, obj)
		case was:
			last := clone(old)
			last.SetResourceVersion(store.FormatVersion(revision.Version))
			receive(watch.Deleted, last)
		}
	}
	for _, revision := range missed {
		report(revision)
	}
	return table.Subscribe(report), nil
}
