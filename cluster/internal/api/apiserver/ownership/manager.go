package ownership

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/openapi"
)

type managerKey struct {
	kind        *kinds.Kind
	subresource string
}

type fieldManager struct {
	*managedfields.FieldManager
	err error
}

// Update returns the entries after a write that replaces old, which is nil for a creation, with sent.
// Like the real server, it leaves them as they were if they cannot be worked out.
func (l *Ledger) Update(kind *kinds.Kind, w Writer, entries Entries, old, sent kinds.Object) Entries {
	if asked := l.catalog.ByKind(schema.FromAPIVersionAndKind(w.APIVersion, kind.Kind)); asked != nil && asked.Conversion != nil {
		kind = asked
		sent = asked.Conversion.FromStored(sent)
		if old != nil {
			old = asked.Conversion.FromStored(old)
		}
	}
	manager := l.manager(kind, w.Subresource)
	if manager.err != nil {
		return entries
	}
	result, err := manager.Update(carrying(kind, old, entries), carrying(kind, sent, nil), w.Manager)
	if err != nil {
		return entries
	}
	updated := restamped(result.(kinds.Object).GetManagedFields(), entries, w.Time)
	if w.Subresource != "scale" || kind.Scale == nil {
		return updated
	}
	if desired, _, _, _ := kind.Scale.Get(sent); desired == 0 { // a Scale omits a zero, so nobody owns it
		updated = slices.DeleteFunc(updated, func(entry metav1.ManagedFieldsEntry) bool { return entry.Subresource == "scale" })
	}
	return updated
}

// Apply merges a manager's whole intent into live, which may be nil. The result carries its entries.
func (l *Ledger) Apply(kind *kinds.Kind, w Writer, entries Entries, live kinds.Object, intent *unstructured.Unstructured, force bool) (kinds.Object, error) {
	manager := l.manager(kind, w.Subresource)
	if manager.err != nil {
		return nil, manager.err
	}
	result, err := manager.Apply(carrying(kind, live, entries), intent, w.Manager, force)
	if err != nil {
		return nil, sortConflicts(err)
	}
	obj := result.(kinds.Object)
	obj.SetManagedFields(restamped(obj.GetManagedFields(), entries, w.Time))
	return obj, nil
}

// carrying returns a copy of obj with the entries. The field manager stamps those that it changes with the wall
// clock, so each time is replaced by the entry's position, which lets restamped tell the others apart.
func carrying(kind *kinds.Kind, obj kinds.Object, entries Entries) kinds.Object {
	if obj == nil {
		obj = kind.New()
	} else if kind.Storage != nil {
		obj = kind.Storage.Read(obj)
	}
	obj, entries = obj.DeepCopyObject().(kinds.Object), slices.Clone(entries)
	for i := range entries {
		entries[i].Time = new(metav1.Unix(int64(i), 0))
	}
	obj.SetManagedFields(entries)
	return obj
}

func restamped(entries, before Entries, now metav1.Time) Entries {
	for i, entry := range entries {
		if entries[i].Time = &now; entry.Time != nil && entry.Time.Unix() < int64(len(before)) {
			entries[i].Time = cmp.Or(before[entry.Time.Unix()].Time, &now)
		}
	}
	// A status is dated by the write that it follows, but comes later.
	lateness := map[string]int{"status": 1}
	slices.SortFunc(entries, func(a, b metav1.ManagedFieldsEntry) int {
		return cmp.Or(cmp.Compare(a.Operation, b.Operation), a.Time.Compare(b.Time.Time),
			cmp.Compare(lateness[a.Subresource], lateness[b.Subresource]), cmp.Compare(a.Manager, b.Manager),
			cmp.Compare(a.APIVersion, b.APIVersion), cmp.Compare(a.Subresource, b.Subresource))
	})
	return entries
}

func (l *Ledger) manager(kind *kinds.Kind, subresource string) fieldManager {
	key := managerKey{kind, subresource}
	manager, ok := l.managers[key]
	if !ok {
		manager.FieldManager, manager.err = l.newManager(kind, subresource)
		l.managers[key] = manager
	}
	return manager
}

func (l *Ledger) newManager(kind *kinds.Kind, subresource string) (*managedfields.FieldManager, error) {
	all := versions(append(l.catalog.VersionsOf(kind.Stored()), kind.Stored()))
	types, err := openapi.Types(all, l.catalog.Profile())
	if err != nil {
		return nil, err
	}
	writable := map[fieldpath.APIVersion]fieldpath.Filter{}
	for _, version := range all {
		switch name := fieldpath.APIVersion(version.GroupVersion().String()); {
		case subresource == "status" && kind == kinds.Deployment:
			writable[name] = fieldpath.NewIncludeMatcherFilter(fieldpath.MakePrefixMatcherOrDie("status"), fieldpath.MakePrefixMatcherOrDie("metadata", "annotations"))
		case subresource == "status" && kind.StatusCarriesMetadata():
			writable[name] = fieldpath.NewExcludeSetFilter(fieldpath.NewSet(fieldpath.MakePathOrDie("spec")))
		case subresource == "status":
			writable[name] = fieldpath.NewIncludeMatcherFilter(fieldpath.MakePrefixMatcherOrDie("status"))
		case version.Status != nil && subresource == "":
			writable[name] = fieldpath.NewExcludeSetFilter(fieldpath.NewSet(fieldpath.MakePathOrDie("status")))
		}
	}
	build := managedfields.NewDefaultFieldManager
	if _, custom := kind.New().(runtime.Unstructured); custom {
		build = managedfields.NewDefaultCRDFieldManager
	}
	return build(orderedTypes{types}, all, all, all, kind.GroupVersionKind, kind.GroupVersion(), subresource, writable)
}
