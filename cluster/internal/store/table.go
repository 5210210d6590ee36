package store

import (
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/types"
)

// Table holds the objects of one resource. Every list that it returns is new, and ordered by namespace and name.
type Table struct {
	Resource schema.GroupResource

	store       *Store
	entries     map[Key]*entry
	byNamespace *Index
	byOwner     *Index
	byLabel     map[string]*Index
	indexes     []*Index
	observers   []func(old, obj Object)
	history
}

type entry struct {
	key Key
	Item
}

// Item is a stored object, which may be packed. The zero Item stands for no object.
type Item struct {
	object Object
	unpack func() Object
}

// Object returns the object, or nil.
func (i Item) Object() Object {
	if i.unpack != nil {
		return i.unpack()
	}
	return i.object
}

func newTable(s *Store, resource schema.GroupResource) *Table {
	t := &Table{Resource: resource, store: s, entries: map[Key]*entry{}, byNamespace: newIndex(nil), byLabel: map[string]*Index{}}
	t.forgotten = s.version
	t.byOwner = t.Index(func(obj Object) (owners []string) {
		for _, owner := range obj.GetOwnerReferences() {
			owners = append(owners, string(owner.UID))
		}
		return owners
	})
	return t
}

// Len is the number of objects.
func (t *Table) Len() int { return len(t.entries) }

// Get returns the object with the key.
func (t *Table) Get(key Key) (Object, bool) {
	e, ok := t.entries[key]
	if !ok {
		return nil, false
	}
	return e.Object(), true
}

// List returns the objects of a namespace, or all if it is empty.
func (t *Table) List(namespace string) []Object {
	if namespace != "" {
		return t.byNamespace.Lookup(namespace)
	}
	return t.byNamespace.all()
}

// OwnedBy returns the objects that name an owner.
func (t *Table) OwnedBy(owner types.UID) []Object { return t.byOwner.Lookup(string(owner)) }

// Select is List for the objects whose labels match.
func (t *Table) Select(namespace string, selector labels.Selector) []Object {
	candidates := t.candidates(namespace, selector)
	matches := candidates[:0]
	for _, obj := range candidates {
		if selector.Matches(labels.Set(obj.GetLabels())) {
			matches = append(matches, obj)
		}
	}
	return matches
}

// candidates narrows a selection by its rarest required label. A label is indexed from the first time it is asked for.
func (t *Table) candidates(namespace string, selector labels.Selector) []Object {
	requirements, _ := selector.Requirements()
	var best *Index
	var bestValue string
	for _, r := range requirements {
		values := r.ValuesUnsorted()
		if op := r.Operator(); namespace == "" || len(values) != 1 || op != selection.Equals && op != selection.DoubleEquals && op != selection.In {
			continue
		}
		index, value := t.labelIndex(r.Key()), namespace+"/"+values[0]
		if best == nil || index.Count(value) < best.Count(bestValue) {
			best, bestValue = index, value
		}
	}
	if best == nil {
		return t.List(namespace)
	}
	return best.Lookup(bestValue)
}

func (t *Table) labelIndex(label string) *Index {
	if t.byLabel[label] == nil {
		t.byLabel[label] = t.Index(func(obj Object) []string {
			if value, ok := obj.GetLabels()[label]; ok {
				return []string{obj.GetNamespace() + "/" + value}
			}
			return nil
		})
	}
	return t.byLabel[label]
}

// Index starts to keep the objects by the values that each has. Packed objects have none.
func (t *Table) Index(values func(Object) []string) *Index {
	index := newIndex(values)
	for _, e := range t.entries {
		index.update(e, nil, e.object)
	}
	t.indexes = append(t.indexes, index)
	return index
}

// Observe calls observe after every write, with nil for the side on which the object does not exist.
// An observer must not write. Packed objects are not reported.
func (t *Table) Observe(observe func(old, obj Object)) { t.observers = append(t.observers, observe) }

// Put gives obj the next resource version and stores it.
func (t *Table) Put(obj Object) {
	obj.SetResourceVersion(FormatVersion(t.store.version + 1))
	t.write(KeyOf(obj), Item{object: obj})
}

// PutPacked stores an object that is built only when it is read. It must have no labels or owners.
func (t *Table) PutPacked(key Key, build func() Object) {
	version := t.store.version + 1
	t.write(key, Item{unpack: func() Object {
		obj := build()
		obj.SetResourceVersion(FormatVersion(version))
		return obj
	}})
}

// Remove deletes the object with the key, if there is one.
func (t *Table) Remove(key Key) {
	if _, ok := t.entries[key]; ok {
		t.write(key, Item{})
	}
}

// Restore puts back a saved object, which keeps its resource version. Observers see it as created.
func (t *Table) Restore(obj Object) {
	t.replace(KeyOf(obj), Item{object: obj})
	t.notify(nil, obj)
}

func (t *Table) write(key Key, item Item) {
	old := t.replace(key, item)
	t.store.version++
	t.record(Revision{Version: t.store.version, Old: old, New: item, Time: t.store.Now()})
	t.notify(old.object, item.object)
}

func (t *Table) replace(key Key, item Item) Item {
	e, ok := t.entries[key]
	if !ok {
		e = &entry{key: key}
		t.entries[key] = e
		t.byNamespace.add(key.Namespace, e)
	}
	old := e.Item
	e.Item = item
	if item.object == nil && item.unpack == nil {
		delete(t.entries, key)
		t.byNamespace.remove(key.Namespace, e)
	}
	for _, index := range t.indexes {
		index.update(e, old.object, item.object)
	}
	return old
}

func (t *Table) notify(old, obj Object) {
	if old == nil && obj == nil {
		return
	}
	for _, observe := range t.observers {
		observe(old, obj)
	}
	for _, observe := range t.store.observers {
		observe(t, old, obj)
	}
}
