package control

import (
	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/internal/sorted"
)

// OrderedIndex returns a function that finds the objects of a group, in an order in which no two are equal. The set that
// it returns is for reading, and holds only until the next write.
func OrderedIndex[G comparable, T interface {
	kinds.Object
	comparable
}](view View[T], groupsOf func(T) []G, compare func(a, b T) int) func(G) *sorted.Set[T] {
	groups := map[G]*sorted.Set[T]{}
	view.Observe(func(old, obj T) {
		var none T
		if old != none {
			for _, group := range groupsOf(old) {
				set := groups[group]
				if set == nil { // groupsOf has named it twice
					continue
				}
				set.Delete(old)
				if set.Len() == 0 {
					delete(groups, group)
				}
			}
		}
		if obj != none {
			for _, group := range groupsOf(obj) {
				if groups[group] == nil {
					groups[group] = sorted.New(compare)
				}
				groups[group].Put(obj)
			}
		}
	})
	empty := sorted.New(compare)
	return func(group G) *sorted.Set[T] {
		if set := groups[group]; set != nil {
			return set
		}
		return empty
	}
}
