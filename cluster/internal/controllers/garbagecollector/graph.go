package garbagecollector

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/lru"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
)

// graph follows owner references in both directions, across kinds.
type graph struct {
	// removed has the UIDs of the latest owners to go, since a custom kind may go right after its last object.
	removed *lru.Cache
	env     *control.Env
	// dependentTables lists, by name, the tables that have held an object with an owner.
	dependentTables []*store.Table
}

func (g *graph) addDependentTable(table *store.Table) {
	if !slices.Contains(g.dependentTables, table) {
		g.dependentTables = append(g.dependentTables, table)
		slices.SortFunc(g.dependentTables, func(a, b *store.Table) int {
			return cmp.Compare(a.Resource.String(), b.Resource.String())
		})
	}
}

func (g *graph) dependents(owner store.Object) (dependents []store.Object) {
	for _, table := range g.dependentTables {
		dependents = append(dependents, table.OwnedBy(owner.GetUID())...)
	}
	return dependents
}

// owner returns the object that ref names, or nil if it is gone. A reference to an unknown kind, or from a
// cluster-scoped object to a namespaced one, cannot be resolved, and nothing is deleted on its account.
func (g *graph) owner(dependent store.Object, ref metav1.OwnerReference) (owner store.Object, resolvable bool) {
	kind := g.kind(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind))
	if kind == nil {
		_, wasRemoved := g.removed.Get(ref.UID)
		return nil, wasRemoved
	}
	if kind.Namespaced && dependent.GetNamespace() == "" {
		return nil, false
	}
	key := store.Key{Name: ref.Name}
	if kind.Namespaced {
		key.Namespace = dependent.GetNamespace()
	}
	if owner, ok := g.env.Store.Table(kind.Resource()).Get(key); ok && owner.GetUID() == ref.UID {
		return owner, true
	}
	return nil, true
}

func (g *graph) kind(gvk schema.GroupVersionKind) *kinds.Kind {
	if kind := g.env.API.Catalog.ByKind(gvk); kind != nil {
		return kind.Stored()
	}
	all := g.env.API.Catalog.All() // an object may be stored in a version that is not served
	i := slices.IndexFunc(all, func(kind *kinds.Kind) bool {
		return kind.Stored().GroupVersionKind == gvk || kind.Storage != nil && kind.GroupKind() == gvk.GroupKind()
	})
	if i >= 0 {
		return all[i].Stored()
	}
	return nil
}

func (g *graph) view(obj store.Object) control.View[store.Object] {
	return control.ViewOf[store.Object](g.env, g.kind(obj.GetObjectKind().GroupVersionKind()))
}

// keyOf puts the kind in front of the name, since one queue serves all kinds.
func keyOf(obj store.Object) store.Key {
	gvk := obj.GetObjectKind().GroupVersionKind()
	return store.Key{Namespace: obj.GetNamespace(), Name: gvk.Group + "/" + gvk.Version + "/" + gvk.Kind + "/" + obj.GetName()}
}

// find returns the object that a key from keyOf names, or nil.
func (g *graph) find(key store.Key) store.Object {
	parts := strings.SplitN(key.Name, "/", 4)
	kind := g.kind(schema.GroupVersionKind{Group: parts[0], Version: parts[1], Kind: parts[2]})
	if kind == nil {
		return nil
	}
	obj, _ := g.env.Store.Table(kind.Resource()).Get(store.Key{Namespace: key.Namespace, Name: parts[3]})
	return obj
}
