package kinds

import (
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

type pointerTo[T any] interface {
	*T
	Object
}

// definition is a built-in kind written in terms of its own Go type. Every function is optional.
type definition[T any] struct {
	gvk          schema.GroupVersionKind
	plural       string
	shortNames   []string
	categories   []string
	clusterScope bool
	status       *Status
	defaults     func(obj *T)
	prepare      func(obj, old *T)
}

func define[T any, P pointerTo[T]](d definition[T]) *Kind {
	typed := func(obj Object) *T { pointer, _ := obj.(P); return pointer }
	return &Kind{
		GroupVersionKind: d.gvk,
		Plural:           d.plural,
		Singular:         strings.ToLower(d.gvk.Kind),
		ShortNames:       d.shortNames,
		Categories:       d.categories,
		Namespaced:       !d.clusterScope,
		Verbs:            []string{"create", "delete", "deletecollection", "get", "list", "patch", "update", "watch"},
		Status:           d.status,
		New: func() Object {
			obj := P(new(T))
			obj.GetObjectKind().SetGroupVersionKind(d.gvk)
			return obj
		},
		Rules: Rules{
			Default: func(obj Object) {
				if d.defaults != nil {
					d.defaults(typed(obj))
				}
			},
			Prepare: func(obj, old Object) {
				if d.prepare != nil {
					d.prepare(typed(obj), typed(old))
				}
			},
			Validate: func(obj, _ Object) field.ErrorList {
				return apivalidation.ValidateObjectMetaAccessor(obj, !d.clusterScope, apivalidation.NameIsDNSSubdomain, field.NewPath("metadata"))
			},
			Warnings: func(_, _ Object) []string { return nil },
			Columns:  []metav1.TableColumnDefinition{{Name: "Name", Type: "string", Format: "name"}, {Name: "Age", Type: "string"}},
			Cells: func(obj Object, now time.Time) []any {
				return []any{obj.GetName(), duration.HumanDuration(now.Sub(obj.GetCreationTimestamp().Time))}
			},
			Fields: func(obj Object) fields.Set {
				return fields.Set{"metadata.name": obj.GetName(), "metadata.namespace": obj.GetNamespace()}
			},
		},
	}
}

// statusAt describes the status subresource of a type whose status is the field that status points to.
func statusAt[T, S any, P pointerTo[T]](status func(P) *S) *Status {
	return &Status{
		Merge: func(obj, old Object) Object {
			merged := *old.(P)
			*status(&merged) = *status(obj.(P))
			return P(&merged)
		},
		Equal:    func(a, b Object) bool { return equality.Semantic.DeepEqual(status(a.(P)), status(b.(P))) },
		Validate: func(_, _ Object) field.ErrorList { return nil },
	}
}
