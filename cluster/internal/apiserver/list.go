package apiserver

import (
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/starkube/starkube/cluster/internal/kinds"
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
		known := kind.Fields(kind.New())
		switch {
		case known.Has(r.Field):
		case len(known) > 2:
			return q, apierrors.NewBadRequest("field label not supported: " + r.Field)
		default:
			return q, apierrors.NewBadRequest(fmt.Sprintf(`%q is not a known field selector: only "metadata.name", "metadata.namespace"`, r.Field))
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

func (q Query) matches(obj kinds.Object) bool {
	return obj != nil && (q.Namespace == "" || q.Namespace == obj.GetNamespace()) &&
		q.Labels.Matches(labels.Set(obj.GetLabels())) && q.matchesFields(obj)
}

func (q Query) matchesFields(obj kinds.Object) bool {
	return q.Fields.Empty() || q.Fields.Matches(q.Kind.Fields(obj))
}
