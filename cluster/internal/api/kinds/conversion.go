package kinds

import (
	"time"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// servedAs describes another version of a stored kind. The functions are given a private copy. Writes are converted
// before anything else is done to them, so the rules are the stored kind's.
func servedAs[S any, P pointerTo[S], T Object](stored *Kind, version schema.GroupVersion, toStored func(P) T, fromStored func(T) P) *Kind {
	kind := *stored
	kind.GroupVersionKind = version.WithKind(stored.Kind)
	kind.New = func() Object { return withKind(P(new(S)), kind.GroupVersionKind) }
	kind.Conversion = &Conversion{
		Stored:     stored,
		ToStored:   func(obj Object) Object { return withKind(toStored(obj.DeepCopyObject().(P)), stored.GroupVersionKind) },
		FromStored: func(obj Object) Object { return withKind(fromStored(obj.DeepCopyObject().(T)), kind.GroupVersionKind) },
	}
	asStored := func(obj Object) Object {
		if _, served := obj.(P); served {
			return kind.Conversion.ToStored(obj)
		}
		return obj
	}
	kind.Default = func(Object) {}
	kind.Cells = func(obj Object, now time.Time) []any { return stored.Cells(asStored(obj), now) }
	kind.Fields = func(obj Object) fields.Set { return stored.Fields(asStored(obj)) }
	return WithLifecycle(&kind)
}

func withKind(obj Object, gvk schema.GroupVersionKind) Object {
	obj.GetObjectKind().SetGroupVersionKind(gvk)
	return obj
}
