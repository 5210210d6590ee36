package store

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

// RequiredLabels yields the labels that everything which a selector matches must have, each with the values that it may have.
func RequiredLabels(selector labels.Selector) iter.Seq2[string, []string] {
	return func(yield func(key string, values []string) bool) {
		requirements, _ := selector.Requirements()
		for _, required := range requirements {
			if op := required.Operator(); op != selection.Equals && op != selection.DoubleEquals && op != selection.In {
				continue
			}
			values := required.ValuesUnsorted()
			slices.Sort(values)
			if !yield(required.Key(), slices.Compact(values)) {
				return
			}
		}
	}
}

// Selectors finds the items whose label selectors match some labels, without trying every selector. Selectors that
// require the same keys form a family, in which they are filed by the values that they require. A search looks once into
// each family of a namespace, and there are few. The zero value is empty.
type Selectors[T comparable] struct {
	families map[string][]*selectorFamily[T]
	places   map[T]selectorPlace[T]
}

type selectorFamily[T comparable] struct {
	keys     []string
	byValues map[string]map[T]labels.Selector
}

type selectorPlace[T comparable] struct {
	namespace string
	family    *selectorFamily[T]
	values    []string
}

// Put gives an item a selector, in place of any that it had.
func (x *Selectors[T]) Put(item T, namespace string, selector labels.Selector) {
	x.Delete(item)
	if x.places == nil {
		x.places = map[T]selectorPlace[T]{}
		x.families = map[string][]*selectorFamily[T]{}
	}
	sets := requiredSets(selector)
	keys := slices.Sorted(maps.Keys(sets[0]))
	i := slices.IndexFunc(x.families[namespace], func(f *selectorFamily[T]) bool { return slices.Equal(f.keys, keys) })
	if i < 0 {
		i = len(x.families[namespace])
		x.families[namespace] = append(x.families[namespace], &selectorFamily[T]{keys: keys, byValues: map[string]map[T]labels.Selector{}})
	}
	place := selectorPlace[T]{namespace: namespace, family: x.families[namespace][i]}
	for _, set := range sets {
		values := place.family.valuesIn(set)
		if place.family.byValues[values] == nil {
			place.family.byValues[values] = map[T]labels.Selector{}
		}
		place.family.byValues[values][item] = selector
		place.values = append(place.values, values)
	}
	x.places[item] = place
}

// requiredSets returns sets of labels with the same keys, one of which everything that a selector matches must have.
// Only one key differs between them, which keeps them few.
func requiredSets(selector labels.Selector) (sets []labels.Set) {
	fixed := labels.Set{}
	choices := []labels.Set{nil}
	for key, values := range RequiredLabels(selector) {
		if len(values) == 1 {
			fixed[key] = values[0]
		} else if len(values) > 1 && len(choices) == 1 {
			choices = nil
			for _, value := range values {
				choices = append(choices, labels.Set{key: value})
			}
		}
	}
	for _, choice := range choices {
		sets = append(sets, labels.Merge(fixed, choice))
	}
	return sets
}

// Delete forgets an item.
func (x *Selectors[T]) Delete(item T) {
	place, ok := x.places[item]
	if !ok {
		return
	}
	delete(x.places, item)
	family := place.family
	for _, values := range place.values {
		delete(family.byValues[values], item)
		if len(family.byValues[values]) == 0 {
			delete(family.byValues, values)
		}
	}
	if len(family.byValues) == 0 {
		x.families[place.namespace] = slices.DeleteFunc(x.families[place.namespace], func(f *selectorFamily[T]) bool { return f == family })
	}
	if len(x.families[place.namespace]) == 0 {
		delete(x.families, place.namespace)
	}
}

// Matching returns the items of a namespace whose selectors match, in no fixed order.
func (x *Selectors[T]) Matching(namespace string, set labels.Set) (items []T) {
	for _, family := range x.families[namespace] {
		for item, selector := range family.byValues[family.valuesIn(set)] {
			if selector.Matches(set) {
				items = append(items, item)
			}
		}
	}
	return items
}

func (f *selectorFamily[T]) valuesIn(set labels.Set) string {
	if len(f.keys) == 1 {
		return set[f.keys[0]]
	}
	var values strings.Builder
	for _, key := range f.keys {
		values.WriteString(set[key])
		values.WriteByte(',')
	}
	return values.String()
}

// SelectorIndex returns a function that finds the objects of a namespace whose selectors match some labels, in order.
// The index is built when it is first used. selectorOf returns nil for an object that has no selector.
func (t *Table) SelectorIndex(selectorOf func(Object) labels.Selector) func(namespace string, set labels.Set) []Object {
	var index *Selectors[Key]
	put := func(obj Object) {
		if selector := selectorOf(obj); selector != nil {
			index.Put(KeyOf(obj), obj.GetNamespace(), selector)
		} else {
			index.Delete(KeyOf(obj))
		}
	}
	t.Observe(func(old, obj Object) {
		switch {
		case index == nil:
		case obj == nil:
			index.Delete(KeyOf(old))
		case old == nil || obj.GetGeneration() == 0 || obj.GetGeneration() != old.GetGeneration():
			put(obj)
		}
	})
	return func(namespace string, set labels.Set) (objects []Object) {
		if index == nil {
			index = &Selectors[Key]{}
			for _, e := range t.entries {
				put(e.object)
			}
		}
		keys := index.Matching(namespace, set)
		slices.SortFunc(keys, CompareKeys)
		for _, key := range keys {
			objects = append(objects, t.entries[key].object)
		}
		return objects
	}
}
