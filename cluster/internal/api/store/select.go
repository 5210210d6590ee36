package store

import (
	"iter"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
)

// Range is a part of a table.
type Range struct {
	// Namespace is empty for all.
	Namespace string
	Labels    labels.Selector
	// Name, if set, is the only one.
	Name string
	// Index, if set, narrows the range to the objects that have Value.
	Index *Index
	Value string
	// After leaves out the keys up to and including it.
	After Key
}

// Select is List for the objects whose labels match.
func (t *Table) Select(namespace string, selector labels.Selector) []Object {
	r := Range{Namespace: namespace, Labels: selector}
	buckets := t.candidates(r)
	return slices.AppendSeq(slices.Grow([]Object(nil), r.count(buckets)), r.scan(buckets))
}

// Scan yields the objects of a range in order. The table must not be written meanwhile.
func (t *Table) Scan(r Range) iter.Seq[Object] { return r.scan(t.candidates(r)) }

func (r Range) scan(buckets []*bucket) iter.Seq[Object] {
	return func(yield func(Object) bool) {
		for _, b := range buckets {
			for _, e := range b.after(r.After) {
				if r.Index != nil && r.Namespace != "" && e.key.Namespace != r.Namespace {
					continue
				}
				if obj := e.Object(); r.Labels.Matches(labels.Set(obj.GetLabels())) && !yield(obj) {
					return
				}
			}
		}
	}
}

// Items returns the whole table in order. Unlike the table, the list may be read on any goroutine.
func (t *Table) Items() (items []Item) {
	for _, b := range t.candidates(Range{Labels: labels.Everything()}) {
		for _, e := range b.after(Key{}) {
			items = append(items, e.Item)
		}
	}
	return items
}

// MaxCount bounds the number of objects in a range without reading any. It is exact if only keys bound the range.
func (t *Table) MaxCount(r Range) int { return r.count(t.candidates(r)) }

func (r Range) count(buckets []*bucket) (count int) {
	for _, b := range buckets {
		count += len(b.after(r.After))
	}
	return count
}

// candidates narrows a range by its name, its index or its rarest required label. The buckets come in order.
func (t *Table) candidates(r Range) (buckets []*bucket) {
	t.flush()
	if r.Name != "" {
		for _, namespace := range t.namespacesOf(r) {
			if e := t.entries[Key{Namespace: namespace, Name: r.Name}]; e != nil {
				buckets = append(buckets, &bucket{sorted: []*entry{e}})
			}
		}
		return buckets
	}
	if r.Index != nil {
		return []*bucket{r.Index.buckets[r.Value]}
	}
	if labelled, ok := t.byRarestLabel(r); ok {
		return []*bucket{labelled}
	}
	for _, namespace := range t.namespacesOf(r) {
		buckets = append(buckets, t.byNamespace.buckets[namespace])
	}
	return buckets
}

// namespacesOf lists those that a range covers, in order.
func (t *Table) namespacesOf(r Range) []string {
	if r.Namespace != "" {
		return []string{r.Namespace}
	}
	return slices.SortedFunc(maps.Keys(t.byNamespace.buckets), compareNamespaces)
}

// sortingCost is about how many objects can be passed over for the cost of sorting one.
const sortingCost = 8

// byRarestLabel returns the objects that have one of a range's required labels, if reading those saves work.
func (t *Table) byRarestLabel(r Range) (_ *bucket, ok bool) {
	least := len(t.entries)
	if r.Namespace != "" {
		least = t.byNamespace.Count(r.Namespace)
	}
	var rarest []*bucket
	for key, values := range RequiredLabels(r.Labels) {
		index := t.labelIndex(labelScope{key: key, isEverywhere: r.Namespace == ""})
		var found []*bucket
		cost := 0
		for _, value := range values {
			if b := index.buckets[r.Namespace+"/"+value]; b != nil {
				found = append(found, b)
				cost += len(b.members)
			}
		}
		if len(found) > 1 {
			cost *= sortingCost
		}
		if cost < least {
			rarest, least, ok = found, cost, true
		}
	}
	return union(rarest), ok
}

// union returns a bucket, for reading only, with the members of several that have none in common.
func union(buckets []*bucket) *bucket {
	switch len(buckets) {
	case 0:
		return nil
	case 1:
		return buckets[0]
	}
	all := &bucket{}
	for _, b := range buckets {
		all.members = append(all.members, b.members...)
	}
	return all
}

// labelScope names the index of a label: for searches in one namespace, or in all.
type labelScope struct {
	key          string
	isEverywhere bool
}

// labelIndex makes an index when it is first asked for.
func (t *Table) labelIndex(scope labelScope) *Index {
	if t.byLabel[scope] == nil {
		t.byLabel[scope] = t.SpecIndex(func(obj Object) []string {
			value, ok := obj.GetLabels()[scope.key]
			switch {
			case !ok:
				return nil
			case scope.isEverywhere:
				return []string{"/" + value}
			}
			return []string{obj.GetNamespace() + "/" + value}
		})
	}
	return t.byLabel[scope]
}
