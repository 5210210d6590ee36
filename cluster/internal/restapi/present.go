package restapi

import (
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/starkube/starkube/cluster/internal/api/apiserver"
	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/core"
	"github.com/starkube/starkube/cluster/internal/restapi/wire"
)

// presenter gives objects of one kind the shape that a client has asked for: whole, as metadata only, or as a table.
type presenter struct {
	cluster       *core.Cluster
	kind          *kinds.Kind
	format        wire.Format
	includeObject metav1.IncludeObjectPolicy
	// omitManagedFields spares the server their cost. Clients ask for it with "Prefer: managed-fields=omit".
	omitManagedFields bool
}

func newPresenter(c *core.Cluster, r *request, format wire.Format) presenter {
	return presenter{
		cluster:           c,
		kind:              r.kind,
		format:            format,
		includeObject:     metav1.IncludeObjectPolicy(r.query.Get("includeObject")),
		omitManagedFields: r.Header.Get("Prefer") == "managed-fields=omit" || r.kind.Group == kinds.PodMetrics.Group,
	}
}

// object presents an object that has just been read or written.
func (pr presenter) object(obj kinds.Object) any { return pr.objectWith(obj, pr.currentFields(obj)) }

// addFields returns an object with its managed fields. It runs with the cluster's lock held.
type addFields func(*apiserver.Server) kinds.Object

func (pr presenter) currentFields(obj kinds.Object) addFields {
	return func(api *apiserver.Server) kinds.Object { return api.WithManagedFields(pr.kind, obj) }
}

func (pr presenter) objectWith(obj kinds.Object, add addFields) any {
	switch {
	case pr.format.As == "Table":
		return pr.table([]kinds.Object{obj}, metav1.ListMeta{ResourceVersion: obj.GetResourceVersion()}, timeOf(pr.cluster))
	case pr.format.Partial():
		return pr.partial(pr.withManagedFields(obj, add))
	}
	return pr.withManagedFields(obj, add)
}

func (pr presenter) list(objects []kinds.Object, metadata metav1.ListMeta) any {
	if pr.format.As == "Table" {
		return pr.table(objects, metadata, timeOf(pr.cluster))
	}
	list := &wire.List{Metadata: metadata, Items: make([]any, len(objects))}
	list.APIVersion, list.Kind = pr.kind.GroupVersion().String(), pr.kind.Kind+"List"
	if pr.format.Partial() {
		list.APIVersion, list.Kind = pr.format.APIVersion, "PartialObjectMetadataList"
	}
	untagged := !pr.format.Partial() && !isCustom(pr.kind) // the items of a built-in list do not repeat their kind
	for i, obj := range objects {
		if untagged {
			obj = apiserver.ShallowCopy(pr.withManagedFields(obj, pr.currentFields(obj)))
			obj.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
			list.Items[i] = obj
		} else {
			list.Items[i] = pr.object(obj)
		}
	}
	return list
}

func (pr presenter) table(objects []kinds.Object, metadata metav1.ListMeta, now time.Time) *metav1.Table {
	table := &metav1.Table{
		TypeMeta: metav1.TypeMeta{APIVersion: pr.format.APIVersion, Kind: "Table"},
		ListMeta: metadata, ColumnDefinitions: pr.kind.Columns, Rows: make([]metav1.TableRow, len(objects)),
	}
	for i, obj := range objects {
		table.Rows[i].Cells = pr.kind.Cells(obj, now)
		switch pr.includeObject {
		case metav1.IncludeNone:
		case metav1.IncludeObject:
			table.Rows[i].Object = runtime.RawExtension{Object: obj}
		default:
			table.Rows[i].Object = runtime.RawExtension{Object: pr.partial(obj)}
		}
	}
	return table
}

func (pr presenter) partial(obj kinds.Object) *metav1.PartialObjectMetadata {
	partial := &metav1.PartialObjectMetadata{ObjectMeta: meta.AsPartialObjectMetadata(obj).ObjectMeta}
	partial.APIVersion, partial.Kind = pr.format.APIVersion, "PartialObjectMetadata"
	return partial
}

func (pr presenter) withManagedFields(obj kinds.Object, add addFields) kinds.Object {
	if pr.omitManagedFields {
		return obj
	}
	obj, _ = core.Get(pr.cluster, func(p *core.Parts) (kinds.Object, error) { return add(p.API), nil })
	return obj
}
