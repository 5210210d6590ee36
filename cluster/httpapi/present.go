package httpapi

import (
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/starkube/starkube/cluster/httpapi/internal/wire"
	"github.com/starkube/starkube/cluster/internal/api/apiserver"
	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/core"
)

// present returns an object in the shape that the client asked for.
func (r *request) present(obj kinds.Object) any { return r.presentWith(obj, r.currentOwners(obj)) }

// owners gives an object with its managed fields.
type owners func(*apiserver.Server) kinds.Object

func (r *request) currentOwners(obj kinds.Object) owners {
	return func(api *apiserver.Server) kinds.Object { return api.WithManagedFields(r.kind, obj) }
}

func (r *request) presentWith(obj kinds.Object, owned owners) any {
	switch {
	case r.format.As == "Table":
		return r.table([]kinds.Object{obj}, metav1.ListMeta{ResourceVersion: obj.GetResourceVersion()}, r.now())
	case r.format.Partial():
		return r.partial(r.withManagedFields(obj, owned))
	}
	return r.withManagedFields(obj, owned)
}

func (r *request) presentList(objects []kinds.Object, metadata metav1.ListMeta) any {
	if r.format.As == "Table" {
		return r.table(objects, metadata, r.now())
	}
	list := &wire.List{Metadata: metadata, Items: make([]any, len(objects))}
	list.APIVersion, list.Kind = r.kind.GroupVersion().String(), r.kind.Kind+"List"
	if r.format.Partial() {
		list.APIVersion, list.Kind = r.format.APIVersion, "PartialObjectMetadataList"
	}
	untagged := !r.format.Partial() && !isCustom(r.kind) // the items of a built-in list do not repeat their kind
	for i, obj := range objects {
		if untagged {
			obj = apiserver.ShallowCopy(r.withManagedFields(obj, r.currentOwners(obj)))
			obj.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
			list.Items[i] = obj
		} else {
			list.Items[i] = r.present(obj)
		}
	}
	return list
}

func (r *request) table(objects []kinds.Object, metadata metav1.ListMeta, now time.Time) *metav1.Table {
	table := &metav1.Table{
		TypeMeta: metav1.TypeMeta{APIVersion: r.format.APIVersion, Kind: "Table"},
		ListMeta: metadata, ColumnDefinitions: r.kind.Columns, Rows: make([]metav1.TableRow, len(objects)),
	}
	for i, obj := range objects {
		table.Rows[i].Cells = r.kind.Cells(obj, now)
		switch metav1.IncludeObjectPolicy(r.query.Get("includeObject")) {
		case metav1.IncludeNone:
		case metav1.IncludeObject:
			table.Rows[i].Object = runtime.RawExtension{Object: obj}
		default:
			table.Rows[i].Object = runtime.RawExtension{Object: r.partial(obj)}
		}
	}
	return table
}

func (r *request) partial(obj kinds.Object) *metav1.PartialObjectMetadata {
	partial := &metav1.PartialObjectMetadata{ObjectMeta: meta.AsPartialObjectMetadata(obj).ObjectMeta}
	partial.APIVersion, partial.Kind = r.format.APIVersion, "PartialObjectMetadata"
	return partial
}

func (r *request) now() time.Time {
	now, _ := core.Get(r.cluster, func(p *core.Parts) (time.Time, error) { return p.Clock.Now(), nil })
	return now
}

// withManagedFields adds the managed fields, unless the client has spared the server that work with the preference
// "managed-fields=omit".
func (r *request) withManagedFields(obj kinds.Object, owned owners) kinds.Object {
	if r.Header.Get("Prefer") == "managed-fields=omit" || r.kind.Group == kinds.PodMetrics.Group {
		return obj
	}
	obj, _ = core.Get(r.cluster, func(p *core.Parts) (kinds.Object, error) { return owned(p.API), nil })
	return obj
}
