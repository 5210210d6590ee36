package store

import (
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/starkube/starkube/cluster/internal/sim/prefetch"
)

// Table holds the objects of one resource. Every list that it returns is new, and ordered by namespace and name.
type Table struct {
	Resource schema.GroupResource

	store       *Store
	entries     map[Key]*entry
	last        *entry
	byNamespace *Index
	byOwner     *Index
	byUID       *Index
	byLabel     map[labelScope]*Index
	// statusIndexes are those of the indexes that may depend on the status or the annotations.
	indexes, statusIndexes []*Index
	observers              []func(old, obj Object)
	history
	subscribers subscribers
}

type entry struct {
	key Key
	Item
	// places says where it is in the buckets of indexes.
	places []place
}

// Item is a stored object, which may be lazy. The zero Item stands for no object.
type Item struct {
	object Object
	build  func() Object
}

// Object returns the object, or nil.
func (i Item) Object() Object {
	if i.build != nil {
		return i.build()
	}
	return i.object
}

func newTable(s *Store, resource schema.GroupResource) *Table {
	t := &Table{
		Resource:    resource,
		store:       s,
		entries:     map[Key]*entry{},
		byNamespace: newIndex(nil),
		byLabel:     map[labelScope]*Index{},
	}
	t.compacted = s.version
	t.flush = func() {}
	t.byOwner = t.SpecIndex(func(obj Object) (owners []string) {
		for _, owner := range obj.GetOwnerReferences() {
			owners = append(owners, string(owner.UID))
		}
		return owners
	})
	return t
}

// Len is the number of objects.
func (t *Table) Len() int {
	t.flush()
	return len(t.entries)
}

// Get returns the object with the key.
func (t *Table) Get(key Key) (Object, bool) {
	t.flush()
	e := t.find(key)
	if e == nil {
		return nil, false
	}
	return e.Object(), true
}

// Prefetch makes the next lookups of some keys quick, and returns the objects that they have, unless those are lazy.
func (t *Table) Prefetch(keys []Key) []Object {
	for _, key := range keys {
		prefetch.String(key.Name)
	}
	entries := make([]*entry, len(keys))
	for i, key := range keys {
		entries[i] = t.entries[key]
	}
	prefetch.Structs(entries...)
	objects := make([]Object, 0, len(keys))
	for _, e := range entries {
		if e != nil && e.object != nil {
			objects = append(objects, e.object)
		}
	}
	return objects
}

// find returns the entry with a key, or nil. It remembers the last, since a write looks up one key several times.
func (t *Table) find(key Key) *entry {
	if t.last == nil || t.last.key != key {
		t.last = t.entries[key]
	}
	return t.last
}

// List returns the objects of a namespace, or all if it is empty.
func (t *Table) List(namespace string) []Object { return t.Select(namespace, labels.Everything()) }

// OwnedBy returns the objects that name an owner.
func (t *Table) OwnedBy(owner types.UID) []Object { return t.byOwner.Lookup(string(owner)) }

// OwnsAny reports whether an object that names an owner passes a test.
func (t *Table) OwnsAny(owner types.UID, test func(Object) bool) bool {
	return t.byOwner.Any(string(owner), test)
}

// HasUID reports whether an object has the UID. The first call adds an index.
func (t *Table) HasUID(uid types.UID) bool {
	if t.byUID == nil {
		t.byUID = t.SpecIndex(func(obj Object) []string { return []string{string(obj.GetUID())} })
	}
	return t.byUID.Count(string(uid)) > 0
}

// Index adds an index of the objects by the values that each has. Lazy objects have none.
func (t *Table) Index(values func(Object) []string) *Index {
	index := t.SpecIndex(values)
	t.statusIndexes = append(t.statusIndexes, index)
	return index
}

// SpecIndex is Index for values that depend on neither the status nor the annotations. Most writes then cost it nothing.
func (t *Table) SpecIndex(values func(Object) []string) *Index { return t.addIndex(newIndex(values)) }

// IndexWithLazy is SpecIndex for lazy objects too, each of which it builds when it is written.
func (t *Table) IndexWithLazy(values func(Object) []string) *Index {
	index := newIndex(values)
	index.hasLazy = true
	return t.addIndex(index)
}

func (t *Table) addIndex(index *Index) *Index {
	for _, e := range t.entries {
		index.update(e)
	}
	t.indexes = append(t.indexes, index)
	return index
}

// Observe calls observe after every write, with nil for the side on which the object does not exist.
// An observer must not write. Lazy objects are not reported.
func (t *Table) Observe(observe func(old, obj Object)) { t.observers = append(t.observers, observe) }
