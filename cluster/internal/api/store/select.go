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
	// Name, if set, is the only one. It needs a namespace, unless the objects have none.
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

// candidates narrows a range by its rarest required label. A label is indexed from the first time it is asked for.
func (t *Table) candidates(r Range) (buckets []*bucket) {
	t.flush()
	if r.Name != "" {
		if e := t.entries[Key{Namespace: r.Namespace, Name: r.Name}]; e != nil {
			return []*bucket{{sorted: []*entry{e}}}
		}
		return nil
	}
	if r.Index != nil {
		return []*bucket{r.Index.buckets[r.Value]}
	}
	if isClusterScoped := t.byNamespace.buckets[""] != nil; r.Namespace == "" && !isClusterScoped {
		for _, namespace := range slices.SortedFunc(maps.Keys(t.byNamespace.buckets), compareNamespaces) {
			buckets = append(buckets, t.byNamespace.buckets[namespace])
		}
		return buckets
	}
	best := t.byNamespace.buckets[r.Namespace]
	for key, value := range RequiredLabels(r.Labels) {
		b := t.labelIndex(key).buckets[r.Namespace+"/"+value]
		if b == nil {
			return nil
		}
		if len(b.members) < len(best.members) {
			best = b
		}
	}
	return []*bucket{best}
}

func (t *Table) labelIndex(label string) *Index {
	if t.byLabel[label] == nil {
		t.byLabel[label] = t.SpecIndex(func(obj Object) []string {
			if value, ok := obj.GetLabels()[label]; ok {
				return []string{obj.GetNamespace() + "/" + value}
			}
			return nil
		})
	}
	return t.byLabel[label]
}
