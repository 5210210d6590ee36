package store

import "time"

// Put gives obj the next resource version and stores it.
func (t *Table) Put(obj Object) { t.put(obj, false) }

// PutStatus is Put for an object that differs from the stored one only in its status and annotations.
func (t *Table) PutStatus(obj Object) { t.put(obj, true) }

func (t *Table) put(obj Object, sameSpec bool) {
	t.flush()
	version := t.store.NextVersion()
	obj.SetResourceVersion(FormatVersion(version))
	t.write(KeyOf(obj), Revision{Version: version, New: Item{object: obj}, Time: t.store.Now()}, sameSpec)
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
	}}}, false)
}

// Remove deletes the object with the key, if there is one.
func (t *Table) Remove(key Key) {
	t.flush()
	if t.find(key) != nil {
		t.write(key, Revision{Version: t.store.NextVersion(), Time: t.store.Now()}, false)
	}
}

// Restore puts back a saved object, which keeps its resource version. Observers see it as created.
func (t *Table) Restore(obj Object) {
	t.replace(KeyOf(obj), Item{object: obj}, false)
	t.notify(nil, obj)
}

func (t *Table) write(key Key, revision Revision, sameSpec bool) {
	revision.Old = t.replace(key, revision.New, sameSpec)
	obj := revision.New.object
	if obj == nil {
		obj = revision.Old.object
	}
	if obj != nil && t.store.Annotate != nil {
		revision.Annotation = t.store.Annotate(obj)
	}
	t.record(key.Name, revision)
	t.notify(revision.Old.object, revision.New.object)
}

func (t *Table) replace(key Key, item Item, sameSpec bool) Item {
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
	for _, index := range t.indexes {
		if !sameSpec || !index.specOnly {
			index.update(e)
		}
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
