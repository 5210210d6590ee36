package service

import "slices"

// listEdit is what is to change in a sorted list. The list itself belongs to a stored object, and stays as it is.
type listEdit[T any] struct {
	old     []T
	compare func(a, b T) int
	// removed holds indexes into old.
	removed []int
	added   []T
}

func (e *listEdit[T]) isEmpty() bool { return len(e.removed)+len(e.added) == 0 }

func (e *listEdit[T]) size() int { return len(e.old) - len(e.removed) + len(e.added) }

// remove leaves out the item that compares equal, if there is one, and returns it.
func (e *listEdit[T]) remove(item T) (removed T, found bool) {
	i, found := slices.BinarySearchFunc(e.old, item, e.compare)
	if found {
		e.removed = append(e.removed, i)
		removed = e.old[i]
	}
	return removed, found
}

// result returns the new list.
func (e *listEdit[T]) result() []T {
	slices.Sort(e.removed)
	slices.SortFunc(e.added, e.compare)
	list := make([]T, 0, e.size())
	next, removed := 0, e.removed
	keepUpTo := func(end int) {
		for ; len(removed) > 0 && removed[0] < end; removed = removed[1:] {
			list = append(list, e.old[next:removed[0]]...)
			next = removed[0] + 1
		}
		list = append(list, e.old[next:end]...)
		next = end
	}
	for _, item := range e.added {
		distance, _ := slices.BinarySearchFunc(e.old[next:], item, e.compare)
		keepUpTo(next + distance)
		list = append(list, item)
	}
	keepUpTo(len(e.old))
	return list
}
