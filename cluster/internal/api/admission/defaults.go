package admission

import (
	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
)

// classes finds those of a kind that are marked as the default.
type classes struct{ index *store.Index }

func newClasses[T kinds.Object](s *store.Store, kind *kinds.Kind, isDefault func(T) bool) classes {
	return classes{index: s.Table(kind.Resource()).Index(func(class store.Object) []string {
		if isDefault(class.(T)) {
			return []string{""}
		}
		return nil
	})}
}

// defaults returns them by name.
func (c classes) defaults() []store.Object { return c.index.Lookup("") }

// newestDefault returns nil if there is none.
func (c classes) newestDefault() (newest store.Object) {
	for _, class := range c.defaults() {
		if newest == nil || class.GetCreationTimestamp().After(newest.GetCreationTimestamp().Time) {
			newest = class
		}
	}
	return newest
}
