package diagnose

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/starkube/starkube/builtins/internal/suggest"
	"github.com/starkube/starkube/cluster"
)

// nearest shows the other side of a selector that matches none of the candidates: "the nearest pods have app=web".
func nearest[T cluster.Object](wanted map[string]string, plural string, candidates []T) string {
	var best labels.Set
	most := 0
	for _, candidate := range candidates {
		if related, score := resemblance(wanted, candidate.GetLabels()); score > most {
			best, most = related, score
		}
	}
	switch {
	case len(candidates) == 0:
		return "there are no " + plural
	case most == 0:
		return "no " + plural + " have a label like that"
	}
	return "the nearest " + plural + " have " + best.String()
}

// resemblance returns the labels that share a key or a value with the wanted ones, or nearly, and how much they share.
func resemblance(wanted, has map[string]string) (related labels.Set, score int) {
	likeness := func(a, b string) int {
		if a == b {
			return 2
		} else if suggest.Hint(a, []string{b}) != "" {
			return 1
		}
		return 0
	}
	related = labels.Set{}
	for key, value := range wanted {
		best, most := "", 0
		for _, other := range slices.Sorted(maps.Keys(has)) {
			// A value says more than a key, because most objects have the same keys.
			if points := 2*likeness(key, other) + 3*likeness(value, has[other]); points > most {
				best, most = other, points
			}
		}
		if score += most; most > 0 {
			related[best] = has[best]
		}
	}
	return related, score
}
