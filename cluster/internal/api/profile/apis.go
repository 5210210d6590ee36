package profile

import (
	"slices"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
)

// Kinds lists the built-in kinds that are served, in the order of discovery. A beta version follows the stable ones of
// its resource, so that it is never the preferred one.
func (p Profile) Kinds() []*kinds.Kind {
	all := slices.Clone(kinds.Builtin)
	if p.Minor < Default().Minor { // by then the last beta version had gone
		for _, beta := range kinds.Retired() {
			end := len(all)
			for i, kind := range all {
				if kind.Group == beta.Group {
					end = i + 1
				}
			}
			all = slices.Insert(all, end, beta)
		}
	}
	return slices.DeleteFunc(all, func(kind *kinds.Kind) bool { return !p.Serves(kind) })
}

// Serves reports whether the kind has been introduced, and not yet removed.
func (p Profile) Serves(kind *kinds.Kind) bool {
	life := kind.Lifecycle
	return life.Introduced <= p.apiMinor() && (life.Removed == 0 || p.apiMinor() < life.Removed)
}

// Deprecates reports whether the kind's deprecation, if it has one, has begun.
func (p Profile) Deprecates(kind *kinds.Kind) bool { return p.Minor >= kind.Lifecycle.Deprecated }
