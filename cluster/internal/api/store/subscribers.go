package store

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
)

// subscribers are filed by what they ask for, so that a write is not checked against every watch.
type subscribers struct {
	// byName holds those that are limited to a name and, under the empty one, those that are not limited at all.
	byName map[string][]*subscriber
	// selecting holds those that are limited to a namespace or by labels.
	selecting Selectors[*subscriber]
	serial    int
}

type subscriber struct {
	serial  int
	receive func(Revision)
}

// IsWatched reports whether there is a subscriber.
func (t *Table) IsWatched() bool {
	return len(t.subscribers.byName)+len(t.subscribers.selecting.places) > 0
}

// Subscribe passes every later write to receive, until cancel is called.
func (t *Table) Subscribe(receive func(Revision)) (cancel func()) {
	return t.SubscribeTo(Range{Labels: labels.Everything()}, receive)
}

// SubscribeTo is Subscribe for the objects that are in a range before or after the write. It may pass others too.
func (t *Table) SubscribeTo(r Range, receive func(Revision)) (cancel func()) {
	t.flush()
	all := &t.subscribers
	all.serial++
	added := &subscriber{serial: all.serial, receive: receive}
	if r.Name == "" && (r.Namespace != "" || !r.Labels.Empty()) {
		all.selecting.Put(added, r.Namespace, r.Labels)
		return func() { all.selecting.Delete(added) }
	}
	if all.byName == nil {
		all.byName = map[string][]*subscriber{}
	}
	all.byName[r.Name] = append(all.byName[r.Name], added)
	return func() {
		// The list is copied because a subscriber may cancel while send is walking it.
		all.byName[r.Name] = slices.DeleteFunc(slices.Clone(all.byName[r.Name]), func(s *subscriber) bool { return s == added })
		if len(all.byName[r.Name]) == 0 {
			delete(all.byName, r.Name)
		}
	}
}

// send passes a write on, in a fixed order.
func (all *subscribers) send(key Key, revision Revision) {
	unnamed := all.byName[""]
	if len(all.selecting.places) > 0 {
		unnamed = slices.Concat(unnamed, all.matching(key, revision.Old), all.matching(key, revision.New))
		slices.SortFunc(unnamed, func(a, b *subscriber) int { return cmp.Compare(a.serial, b.serial) })
		unnamed = slices.Compact(unnamed)
	}
	for _, s := range unnamed {
		s.receive(revision)
	}
	for _, s := range all.byName[key.Name] {
		s.receive(revision)
	}
}

func (all *subscribers) matching(key Key, item Item) []*subscriber {
	var set labels.Set
	if item.object != nil { // a lazy object has no labels
		set = item.object.GetLabels()
	}
	return append(all.selecting.Matching(key.Namespace, set), all.selecting.Matching("", set)...)
}
