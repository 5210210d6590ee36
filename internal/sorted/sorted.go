// Package sorted has a set that stays in order while it changes, so that finding the next item never means sorting all.
package sorted

import (
	"iter"

	"github.com/google/btree"
)

// Set holds one item of those that compare as equal. It must not be changed while it is iterated over.
type Set[T any] struct {
	tree    *btree.BTreeG[T]
	compare func(a, b T) int
}

// New returns an empty set.
func New[T any](compare func(a, b T) int) *Set[T] {
	const degree = 16
	less := func(a, b T) bool { return compare(a, b) < 0 }
	return &Set[T]{tree: btree.NewWithFreeListG(degree, less, btree.NewFreeListG[T](0)), compare: compare}
}

// Len is the number of items.
func (s *Set[T]) Len() int { return s.tree.Len() }

// Put adds an item, in place of an equal one.
func (s *Set[T]) Put(item T) { s.tree.ReplaceOrInsert(item) }

// Delete removes the item that equals the given one, if there is one.
func (s *Set[T]) Delete(item T) { s.tree.Delete(item) }

// Mark puts an item in the set, or deletes it.
func (s *Set[T]) Mark(item T, isMember bool) {
	if isMember {
		s.Put(item)
	} else {
		s.Delete(item)
	}
}

// Get returns the item that equals the given one.
func (s *Set[T]) Get(item T) (T, bool) { return s.tree.Get(item) }

// First returns the lowest item.
func (s *Set[T]) First() (T, bool) { return s.tree.Min() }

// Last returns the highest item.
func (s *Set[T]) Last() (T, bool) { return s.tree.Max() }

// After returns the lowest item above the given one, which need not be in the set.
func (s *Set[T]) After(item T) (next T, ok bool) {
	s.tree.AscendGreaterOrEqual(item, func(found T) bool {
		if s.compare(found, item) > 0 {
			next = found
			ok = true
		}
		return !ok
	})
	return next, ok
}

// All yields the items in order.
func (s *Set[T]) All() iter.Seq[T] {
	return func(yield func(T) bool) { s.tree.Ascend(yield) }
}
