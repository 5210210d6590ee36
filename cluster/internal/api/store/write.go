package store

import (
	"slices"
	"time"
)

// Put gives obj the next resource version and stores it.
func (t *Table) Put(obj Object) { t.put(obj, t.indexes) }

// PutStatus is Put for an object that differs from the stored one only in its status and annotations.
func (t *Table) PutStatus(obj Object) { t.put(obj, t.statusIndexes) }

// PutStatusAnd is PutStatus for an object that also differs in what one index alone depends on, such as a pod's node.
func (t *Table) PutStatusAnd(obj Object, index *Index) {
	t.put(obj, append(slices.Clip(t.statusIndexes), index))
}

// put updates only the indexes that it is given.
func (t *Table) put(obj Object, indexes []*Index) {
	t.flush()
	version := t.store.NextVersion()
	obj.SetResourceVersion(FormatVersion(version))
	t.write(KeyOf(obj), Revision{Version: version, New: Item{object: obj}, Time: t.store.Now()}, indexes)
}

// DeferWrites lets a writer put off its calls of PutLazy. The table calls flush before it is next used.
func (t *Table) DeferWrites(flush func()) { t.flush = flush }

// PutLazy stores an object that is built only when it is read, under a version from NextVersion.
// It must have no labels or owners.
func (t *Table) PutLazy(key Key, version uint64, at time.Time, build func() Object) {
	t.write(key, Revision{Version: version, Time: at, New: Item{build: func() Object {
		obj := build()
		obj.SetResourceVersion(FormatVersion(version))
		return obj
	}}}, t.indexes)
}

// Remove deletes the object with the key, if there is one.
func (t *Table) Remove(key Key) {
	t.flush()
	if t.find(key) != nil {
		t.write(key, Revision{Version: t.store.NextVersion(), Time: t.store.Now()}, t.indexes)
	}
}

// Restore puts back a saved object, which keeps its resource version. Observers see it as created.
func (t *Table) Restore(obj Object) {
	t.replace(KeyOf(obj), Item{object: obj}, t.indexes)
	t.notify(nil, obj)
}

func (t *Table) write(key Key, revision Revision, indexes []*Index) {
	revision.Old = t.replace(key, revision.New, indexes)
	obj := revision.New.object
	if obj == nil {
		obj = revision.Old.object
	}
	if obj != nil && t.store.Annotate != nil {
		revision.Annotation = t.store.Annotate(obj)
	}
	t.record(revision)
	t.subscribers.send(key, revision)
	t.notify(revision.Old.object, revision.New.object)
}

func (t *Table) replace(key Key, item Item, indexes []*Index) Item {
	e := t.find(key)
	if e == nil {
		e = &entry{key: key, places: make([]place, 0, min(1+len(t.indexes), usualPlaces))}
		t.entries[key] = e
		t.byNamespace.add(key.Namespace, e)
	}
	old := e.Item
	e.Item = item
	if item.object == nil && item.build == nil {
		delete(t.entries, key)
		t.last = nil
		e.leave(0) // its first place is in byNamespace
	}
	for _, index := range indexes {
		index.update(e)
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
