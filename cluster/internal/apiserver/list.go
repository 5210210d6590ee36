package apiserver

import (
	"cmp"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/starkube/starkube/cluster/internal/kinds"
	"github.com/starkube/starkube/cluster/internal/store"
)

// Query picks objects of one kind.
type Query struct {
	Kind      *kinds.Kind
	Namespace string
	Labels    labels.Selector
	Fields    fields.Selector
}

// ParseQuery checks a list's or a watch's selectors. The empty namespace means all.
func ParseQuery(kind *kinds.Kind, namespace, labelSelector, fieldSelector string) (q Query, err error) {
	q.Kind = kind
	if kind.Namespaced {
		q.Namespace = namespace
	}
	if q.Labels, err = labels.Parse(labelSelector); err != nil {
		return q, apierrors.NewBadRequest(err.Error())
	}
	if q.Fields, err = fields.ParseSelector(fieldSelector); err != nil {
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
func (s *Server) List(q Query) []kinds.Object {
	objects := s.table(q.Kind).Select(q.Namespace, q.Labels)
	for i, obj := range objects {
		objects[i] = served(q.Kind, obj)
	}
	return slices.DeleteFunc(objects, func(obj kinds.Object) bool { return !q.matchesFields(obj) })
}

// ListAt is List as of a recent resource version.
func (s *Server) ListAt(q Query, version uint64) ([]kinds.Object, error) {
	later, ok := s.table(q.Kind).Since(version)
	if !ok {
		return nil, apierrors.NewResourceExpired("The resourceVersion for the provided list is too old.")
	}
	objects := s.List(q)
	if len(later) == 0 {
		return objects, nil
	}
	then := map[store.Key]kinds.Object{}
	for _, revision := range slices.Backward(later) {
		old := revision.Old.Object()
		then[store.KeyOf(cmp.Or(old, revision.New.Object()))] = served(q.Kind, old)
	}
	objects = slices.DeleteFunc(objects, func(obj kinds.Object) bool {
		_, changed := then[store.KeyOf(obj)]
		return changed
	})
	for _, old := range then {
		if q.matches(old) {
			objects = append(objects, old)
		}
	}
	slices.SortFunc(objects, func(a, b kinds.Object) int { return store.CompareKeys(store.KeyOf(a), store.KeyOf(b)) })
	return objects, nil
}

// TooNew is the error for a resource version that the cluster has not reached. It makes informers list again.
func TooNew(wanted, current uint64) error {
	err := apierrors.NewTimeoutError(fmt.Sprintf("Too large resource version: %d, current: %d", wanted, current), 0)
	err.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: metav1.CauseTypeResourceVersionTooLarge, Message: "Too large resource version"}}
	return err
}

func (q Query) matches(obj kinds.Object) bool {
	return obj != nil && (q.Namespace == "" || q.Namespace == obj.GetNamespace()) &&
		q.Labels.Matches(labels.Set(obj.GetLabels())) && q.matchesFields(obj)
}

func (q Query) matchesFields(obj kinds.Object) bool {
	return q.Fields.Empty() || q.Fields.Matches(q.Kind.Fields(obj))
}
