package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/warning"

	"github.com/starkube/starkube/cluster/internal/api/access"
	"github.com/starkube/starkube/cluster/internal/api/apiserver"
	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/core"
	"github.com/starkube/starkube/internal/private"
)

// Object is a pointer to a k8s.io/api type, or an Unstructured. The cluster accepts either for a built-in kind, and
// returns an Unstructured only for a custom resource. Objects are copied on the way in and on the way out.
type Object = interface {
	metav1.Object
	runtime.Object
}

// Ref names an object. The namespace is ignored for a kind that has none.
type Ref struct {
	Kind            schema.GroupVersionKind
	Namespace, Name string
}

func (r Ref) key() store.Key { return store.Key{Namespace: r.Namespace, Name: r.Name} }

// Get returns one object. Like the other verbs, it fails with the API's errors, which
// k8s.io/apimachinery/pkg/api/errors can tell apart.
func (c *Cluster) Get(ctx context.Context, ref Ref) (Object, error) {
	return copied(withKind(c, ref.Kind, func(p *core.Parts, kind *kinds.Kind) (Object, error) {
		return p.API.Read(ctx, kind, ref.key())
	}))
}

// List returns the objects that match the options' label and field selectors, in one namespace or, if it is empty, in all.
func (c *Cluster) List(
	ctx context.Context, gvk schema.GroupVersionKind, namespace string, options metav1.ListOptions,
) ([]Object, error) {
	objects, err := withKind(c, gvk, func(p *core.Parts, kind *kinds.Kind) ([]Object, error) {
		query, err := apiserver.ParseQuery(ctx, kind, namespace, options.LabelSelector, options.FieldSelector)
		if err != nil {
			return nil, err
		}
		return p.API.List(query)
	})
	for i, obj := range objects {
		objects[i] = copyFor(ctx, obj)
	}
	return objects, err
}

func copyFor(ctx context.Context, stored Object) Object {
	if private.IsReadOnly(ctx) {
		return stored
	}
	return stored.DeepCopyObject().(Object)
}

// Create stores a new object, in the namespace "default" if it names none. The warnings of this and the other writes
// go to the recorder that k8s.io/apiserver/pkg/warning has put in ctx.
func (c *Cluster) Create(ctx context.Context, obj Object, options metav1.CreateOptions) (Object, error) {
	return c.put(ctx, obj, writeOptions(options.DryRun, options.FieldManager, options.FieldValidation),
		(*apiserver.Server).Create)
}

// Update replaces an object.
func (c *Cluster) Update(ctx context.Context, obj Object, options metav1.UpdateOptions) (Object, error) {
	return c.put(ctx, obj, writeOptions(options.DryRun, options.FieldManager, options.FieldValidation),
		(*apiserver.Server).Update)
}

// Patch changes part of an object. An apply patch creates the object if there is none.
func (c *Cluster) Patch(
	ctx context.Context, ref Ref, patchType types.PatchType, patch []byte, options metav1.PatchOptions,
) (Object, error) {
	force := options.Force != nil && *options.Force
	return c.write(ctx, ref.Kind, writeOptions(options.DryRun, options.FieldManager, options.FieldValidation),
		func(api *apiserver.Server, kind *kinds.Kind, options apiserver.Options) (Object, error) {
			options.Force = force
			return api.Patch(kind, ref.key(), patchType, patch, options)
		})
}

// Delete starts the deletion of an object. It does not wait for grace periods or finalizers.
func (c *Cluster) Delete(ctx context.Context, ref Ref, options metav1.DeleteOptions) error {
	_, err := withKind(c, ref.Kind, func(p *core.Parts, kind *kinds.Kind) (Object, error) {
		last, _, err := p.API.DeleteAs(apiserver.Options{Context: ctx, User: access.Administrator()}, kind, ref.key(), options)
		return last, err
	})
	return err
}

type putVerb func(*apiserver.Server, *kinds.Kind, Object, apiserver.Options) (Object, error)

func (c *Cluster) put(ctx context.Context, obj Object, options apiserver.Options, verb putVerb) (Object, error) {
	return c.write(ctx, kindOf(obj), options, func(api *apiserver.Server, kind *kinds.Kind,
		options apiserver.Options) (Object, error) {
		own, err := privateCopy(api, kind, obj, options)
		if err != nil {
			return nil, err
		}
		own.SetNamespace(cmp.Or(own.GetNamespace(), metav1.NamespaceDefault))
		return verb(api, kind, own, options)
	})
}

// write delivers warnings only once the lock is released, because the recorder is the caller's code.
func (c *Cluster) write(ctx context.Context, gvk schema.GroupVersionKind, options apiserver.Options,
	write func(*apiserver.Server, *kinds.Kind, apiserver.Options) (Object, error),
) (Object, error) {
	var warnings []string
	options.Context = ctx
	options.Warn = func(text string) { warnings = append(warnings, text) }
	obj, err := withKind(c, gvk, func(p *core.Parts, kind *kinds.Kind) (Object, error) {
		if kind.Deprecation != "" && p.API.Catalog.Profile().Deprecates(kind) {
			options.Warn(kind.Deprecation)
		}
		return write(p.API, kind, options)
	})
	for _, text := range warnings {
		warning.AddWarning(ctx, "", text)
	}
	return copied(obj, err)
}

func writeOptions(dryRun []string, manager, validation string) apiserver.Options {
	return apiserver.Options{
		DryRun:          len(dryRun) > 0,
		FieldManager:    cmp.Or(manager, "starkube"),
		FieldValidation: validation,
		User:            access.Administrator(),
	}
}

// kindOf returns an object's kind, from its Go type if its TypeMeta is empty.
func kindOf(obj Object) schema.GroupVersionKind {
	if gvk := obj.GetObjectKind().GroupVersionKind(); !gvk.Empty() {
		return gvk
	}
	for _, kind := range slices.Concat(kinds.Builtin, kinds.Retired()) {
		if reflect.TypeOf(kind.New()) == reflect.TypeOf(obj) {
			return kind.GroupVersionKind
		}
	}
	return schema.GroupVersionKind{}
}

func privateCopy(api *apiserver.Server, kind *kinds.Kind, obj Object, options apiserver.Options) (Object, error) {
	if _, untyped := obj.(runtime.Unstructured); !untyped && reflect.TypeOf(kind.New()) == reflect.TypeOf(obj) {
		return obj.DeepCopyObject().(Object), nil
	}
	data, err := json.Marshal(obj)
	if err != nil {
		return nil, err
	}
	return apiserver.Decode(api.Catalog.Profile(), kind, data, options)
}

func copied(obj Object, err error) (Object, error) {
	if err != nil {
		return nil, err
	}
	return obj.DeepCopyObject().(Object), nil
}
