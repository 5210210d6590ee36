package apiserver

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/types"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
)

// Query picks objects of one kind.
type Query struct {
	// Context is what a client waits with while objects are converted.
	Context   context.Context
	Kind      *kinds.Kind
	Namespace string
	Labels    labels.Selector
	Fields    fields.Selector
}

// ParseQuery checks a list's or a watch's selectors. The empty namespace means all.
func ParseQuery(ctx context.Context, kind *kinds.Kind, namespace, labelSelector, fieldSelector string) (q Query, err error) {
	q.Context = ctx
	q.Kind = kind
	if kind.Namespaced {
		q.Namespace = namespace
	}
	q.Labels, err = labels.Parse(labelSelector)
	if err != nil {
		return q, apierrors.NewBadRequest(err.Error())
	}
	q.Fields, err = fields.ParseSelector(fieldSelector)
	if err != nil {
		return q, apierrors.NewBadRequest(err.Error())
	}
	for _, r := range q.Fields.Requirements() {
		if !kind.Fields(kind.New()).Has(r.Field) {
			return q, apierrors.NewBadRequest(kind.UnsupportedField(r.Field).Error())
		}
	}
	return q, nil
}

// List returns the objects that the query picks, ordered by namespace and name.
func (s *Server) List(q Query) ([]kinds.Object, error) {
	return s.finishList(q, slices.Collect(s.scan(q, store.Key{})))
}

// scan yields the objects that the query picks, after a key. Those of a kind with a conversion webhook come as they are
// stored, whatever their fields, and are left to finishList.
func (s *Server) scan(q Query, after store.Key) iter.Seq[kinds.Object] {
	r := store.Range{Namespace: q.Namespace, Labels: q.Labels, After: after}
	r.Name, _ = q.Fields.RequiresExactMatch("metadata.name")
	r.Index, r.Value = s.indexFor(q)
	return func(yield func(kinds.Object) bool) {
		for stored := range s.table(q.Kind).Scan(r) {
			if obj, picked := q.pick(stored); picked && !yield(obj) {
				return
			}
		}
	}
}

// indexFor returns an index and a value that narrow the query's search, or nil.
func (s *Server) indexFor(q Query) (*store.Index, string) {
	for _, r := range q.Fields.Requirements() {
		switch {
		case r.Operator == selection.NotEquals:
		case q.Kind == kinds.Pod && r.Field == "spec.nodeName":
			return s.PodsByNode, r.Value
		case q.Kind == kinds.Event && (r.Field == "involvedObject.name" || r.Field == "involvedObject.uid"):
			return s.eventIndex(r.Field), r.Value
		}
	}
	return nil, ""
}

// eventIndex makes an index when it is first asked for, since it has every event built once.
func (s *Server) eventIndex(field string) *store.Index {
	if s.eventsBy[field] == nil {
		s.eventsBy[field] = s.table(kinds.Event).IndexWithLazy(func(event store.Object) []string {
			subject := &event.(*corev1.Event).InvolvedObject
			if field == "involvedObject.uid" {
				return []string{string(subject.UID)}
			}
			return []string{subject.Name}
		})
	}
	return s.eventsBy[field]
}

// ListOwned is List for the objects that name an owner.
func (s *Server) ListOwned(ctx context.Context, kind *kinds.Kind, namespace string, owner types.UID) (owned []kinds.Object, _ error) {
	q := Query{Context: ctx, Kind: kind, Fields: fields.Everything()}
	for _, stored := range s.table(kind).OwnedBy(owner) {
		if namespace == "" || stored.GetNamespace() == namespace {
			obj, _ := q.pick(stored)
			owned = append(owned, obj)
		}
	}
	return s.finishList(q, owned)
}

func (q Query) pick(stored kinds.Object) (_ kinds.Object, picked bool) {
	if q.Kind.HasConversionWebhook() {
		return stored, true
	}
	obj := asServed(q.Kind, stored)
	return obj, q.matchesFields(obj)
}

// finishList converts what scan could not, since nothing may suspend a scan.
func (s *Server) finishList(q Query, objects []kinds.Object) ([]kinds.Object, error) {
	if !q.Kind.HasConversionWebhook() {
		return objects, nil
	}
	objects, err := s.throughWebhook(q.Context, q.Kind, objects)
	return slices.DeleteFunc(objects, func(obj kinds.Object) bool { return !q.matchesFields(obj) }), err
}

// Page is a part of a list.
type Page struct {
	Objects []kinds.Object
	More    bool
	// Remaining counts the objects after the page, if there are any and the query has no selector.
	Remaining *int64
}

// ListAt is List as of a recent resource version, from after a key. A limit of zero is none.
func (s *Server) ListAt(q Query, version uint64, after store.Key, limit int) (Page, error) {
	if q.Kind.HasConversionWebhook() && !q.Fields.Empty() {
		limit = 0 // how many match is known only after their conversion
	}
	page, err := s.scanAt(q, version, after, limit)
	if err == nil {
		page.Objects, err = s.finishList(q, page.Objects)
	}
	return page, err
}

func (s *Server) scanAt(q Query, version uint64, after store.Key, limit int) (Page, error) {
	table := s.table(q.Kind)
	if err := s.checkReadable(q); err != nil {
		return Page{}, err
	}
	later, ok := table.Since(version)
	if !ok {
		return Page{}, apierrors.NewResourceExpired("The resourceVersion for the provided list is too old.")
	}
	previous := map[store.Key]kinds.Object{} // the objects that have changed since the version, as they were then
	for _, revision := range slices.Backward(later) {
		old := revision.Old.Object()
		key := store.KeyOf(cmp.Or(old, revision.New.Object()))
		if q.covers(key) && (after == store.Key{} || store.CompareKeys(key, after) > 0) {
			previous[key] = old
		}
	}
	var objects []kinds.Object
	for obj := range s.scan(q, after) {
		if _, changed := previous[store.KeyOf(obj)]; changed {
			continue
		}
		objects = append(objects, obj)
		if limit > 0 && len(objects) > limit {
			break
		}
	}
	for _, old := range previous {
		if old == nil || !q.Labels.Matches(labels.Set(old.GetLabels())) {
			continue
		}
		if obj, picked := q.pick(old); picked {
			objects = append(objects, obj)
		}
	}
	slices.SortFunc(objects, func(a, b kinds.Object) int { return store.CompareKeys(store.KeyOf(a), store.KeyOf(b)) })
	if limit <= 0 || len(objects) <= limit {
		return Page{Objects: objects}, nil
	}
	page := Page{Objects: objects[:limit], More: true}
	if q.Labels.Empty() && q.Fields.Empty() {
		total := table.MaxCount(store.Range{
			Namespace: q.Namespace,
			Labels:    q.Labels,
			After:     after,
		}) + removedSince(table, previous)
		page.Remaining = new(int64(total - limit))
	}
	return page, nil
}

func (s *Server) checkReadable(q Query) error {
	if q.Kind.Storage == nil {
		return nil
	}
	for obj := range s.table(q.Kind).Scan(store.Range{Namespace: q.Namespace, Labels: labels.Everything()}) {
		if err := q.Kind.Storage.Check(obj); err != nil {
			return err
		}
	}
	return nil
}

// removedSince is how many more objects there were previously than there are now, under the same keys.
func removedSince(table *store.Table, previous map[store.Key]kinds.Object) (removed int) {
	for key, old := range previous {
		if _, exists := table.Get(key); exists {
			removed--
		}
		if old != nil {
			removed++
		}
	}
	return removed
}

// TooNew is the error for a resource version that the cluster has not reached. It makes informers list again.
func TooNew(wanted, current uint64) error {
	err := apierrors.NewTimeoutError(fmt.Sprintf("Too large resource version: %d, current: %d", wanted, current), 0)
	err.ErrStatus.Details.Causes = []metav1.StatusCause{{
		Type:    metav1.CauseTypeResourceVersionTooLarge,
		Message: "Too large resource version",
	}}
	return err
}

func (q Query) covers(key store.Key) bool { return q.Namespace == "" || q.Namespace == key.Namespace }

func (q Query) matches(obj kinds.Object) bool {
	return obj != nil && q.covers(store.KeyOf(obj)) && q.Labels.Matches(labels.Set(obj.GetLabels())) && q.matchesFields(obj)
}

func (q Query) matchesFields(obj kinds.Object) bool {
	return q.Fields.Empty() || q.Fields.Matches(q.Kind.Fields(obj))
}

func nodeOfPod(pod store.Object) []string { return []string{pod.(*corev1.Pod).Spec.NodeName} }
