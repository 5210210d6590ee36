package kinds

import (
	"cmp"
	"reflect"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/starkube/starkube/cluster/internal/api/kinds/check"
)

type pointerTo[T any] interface {
	*T
	Object
}

// definition is a built-in kind written in terms of its own Go type. Only the names are required.
type definition[T any] struct {
	gvk          schema.GroupVersionKind
	plural       string
	shortNames   []string
	categories   []string
	clusterScope bool
	verbs        []string // all of them, if nil
	status       *Status
	scale        *Scale

	// name is the rule for names: a DNS subdomain, if nil.
	name apivalidation.ValidateNameFunc
	// lenientPrefix is set if an update may have a generateName that breaks the rule for names.
	lenientPrefix bool
	// metadataLast checks a new object's metadata only if all else is valid.
	metadataLast bool
	// spec gives the part whose change raises the generation. Without it the kind has no generation.
	spec     func(obj *T) any
	defaults func(obj *T)
	// prepare runs after the status is reset and before the generation is counted; old is nil on creation.
	prepare func(obj, old *T)
	// validate runs on every write. After it comes validateNew on creation, or validateChange on update.
	validate       func(root check.At, obj *T)
	validateNew    func(root check.At, obj *T)
	validateChange func(root check.At, obj, old *T)
	// changeFirst puts the errors of validateChange before those of validate.
	changeFirst bool
	warnings    func(obj, old *T) []string

	// columns are in the notation of parseColumns. Without them the table has the name and the time of creation.
	columns string
	cells   func(obj *T, now time.Time) []any
	// fields are those that a selector may name besides the name and namespace.
	fields func(obj *T) fields.Set
}

func define[T any, P pointerTo[T]](d definition[T]) *Kind {
	typed := func(obj Object) *T { pointer, _ := obj.(P); return pointer }
	if d.name == nil {
		d.name = check.SubdomainName
	}
	if d.verbs == nil {
		d.verbs = []string{"create", "delete", "deletecollection", "get", "list", "patch", "update", "watch"}
	}
	return WithLifecycle(&Kind{
		GroupVersionKind: d.gvk,
		Plural:           d.plural,
		Singular:         strings.ToLower(d.gvk.Kind),
		ListKind:         d.gvk.Kind + "List",
		ShortNames:       d.shortNames,
		Categories:       d.categories,
		Namespaced:       !d.clusterScope,
		Verbs:            d.verbs,
		Status:           d.status,
		Scale:            d.scale,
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
				if d.status != nil {
					d.status.reset(obj, old)
				}
				if old != nil {
					obj.SetGeneration(old.GetGeneration())
				}
				if d.prepare != nil {
					d.prepare(typed(obj), typed(old))
				}
				switch {
				case d.spec == nil:
				case old == nil:
					obj.SetGeneration(1)
				case !same(d.spec(typed(obj)), d.spec(typed(old))):
					obj.SetGeneration(old.GetGeneration() + 1)
				}
			},
			Validate: func(obj, old Object) field.ErrorList {
				return check.Run(func(root check.At) {
					metadataLast := d.metadataLast && old == nil
					if !metadataLast {
						d.checkMetadata(root.In("metadata"), obj, old)
					}
					if old != nil && d.changeFirst {
						d.validateChange(root, typed(obj), typed(old))
					}
					if old != nil && obj.GetGenerateName() != "" && !d.lenientPrefix {
						root.In("metadata").Metadata(obj, !d.clusterScope, d.name)
					}
					if d.validate != nil {
						d.validate(root, typed(obj))
					}
					if old == nil && d.validateNew != nil {
						d.validateNew(root, typed(obj))
					}
					if old != nil && d.validateChange != nil && !d.changeFirst {
						d.validateChange(root, typed(obj), typed(old))
					}
					if metadataLast && root.Count() == 0 {
						d.checkMetadata(root.In("metadata"), obj, old)
					}
				})
			},
			Warnings: func(obj, old Object) []string {
				if d.warnings == nil {
					return nil
				}
				return d.warnings(typed(obj), typed(old))
			},
			Columns: parseColumns(cmp.Or(d.columns, "Name, Created At:date")),
			Cells: func(obj Object, now time.Time) []any {
				if d.cells == nil {
					return []any{obj.GetName(), obj.GetCreationTimestamp().UTC().Format(time.RFC3339)}
				}
				return d.cells(typed(obj), now)
			},
			Fields: func(obj Object) fields.Set {
				set := fields.Set{}
				if d.fields != nil {
					set = d.fields(typed(obj))
				}
				set["metadata.name"] = obj.GetName()
				if !d.clusterScope || d.fields == nil {
					set["metadata.namespace"] = obj.GetNamespace()
				}
				return set
			},
		},
	})
}

func (d *definition[T]) checkMetadata(at check.At, obj, old Object) {
	if old == nil {
		at.Metadata(obj, !d.clusterScope, d.name)
	} else {
		at.Metadata(obj, !d.clusterScope, check.PathSegmentName)
		at.MetadataChange(obj, old)
	}
	if !lenientFinalizers(d.gvk) {
		for i, name := range obj.GetFinalizers() {
			at.In("finalizers").Index(i).Finalizer(name)
		}
	}
}

// lenientFinalizers reports whether a kind allows finalizers that have no domain.
func lenientFinalizers(gvk schema.GroupVersionKind) bool {
	switch gvk.Group {
	case "admissionregistration.k8s.io", "apiextensions.k8s.io", "apiregistration.k8s.io", "coordination.k8s.io", "node.k8s.io":
		return true
	}
	return gvk.Kind == "PodDisruptionBudget"
}

// statusAt describes the status subresource of a type whose status is the field that status points to.
// The rules check a status that a user writes.
func statusAt[T, S any, P pointerTo[T]](status func(P) *S, rules ...func(at check.At, status *S)) *Status {
	return &Status{
		Merge: func(obj, old Object) Object {
			merged := *old.(P)
			*status(&merged) = *status(obj.(P))
			return P(&merged)
		},
		Equal: func(a, b Object) bool { return same(status(a.(P)), status(b.(P))) },
		Validate: func(obj, _ Object) field.ErrorList {
			return check.Run(func(root check.At) {
				for _, rule := range rules {
					rule(root.In("status"), status(obj.(P)))
				}
			})
		},
		reset: func(obj, old Object) {
			var kept S
			if old != nil {
				kept = *status(old.(P))
			}
			*status(obj.(P)) = kept
		},
	}
}

// keptOnCreation lets a new object bring its own status.
func keptOnCreation(status *Status) *Status {
	reset := status.reset
	status.reset = func(obj, old Object) {
		if old != nil {
			reset(obj, old)
		}
	}
	return status
}

// scaleAt describes the scale subresource of a type, given where it keeps the desired number of replicas.
func scaleAt[P Object](desired func(P) **int32, observe func(P) (current int32, selector string)) *Scale {
	return &Scale{
		Path: []string{"spec", "replicas"},
		Get: func(obj Object) (int32, int32, string, error) {
			current, selector := observe(obj.(P))
			return **desired(obj.(P)), current, selector, nil
		},
		Set: func(obj Object, replicas int32) error {
			*desired(obj.(P)) = &replicas
			return nil
		},
	}
}

// same tries the plain comparison first, which is many times as fast and skips shared parts.
func same(a, b any) bool { return reflect.DeepEqual(a, b) || equality.Semantic.DeepEqual(a, b) }
