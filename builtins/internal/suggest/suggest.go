// Package suggest finds the word that a user probably meant.
package suggest

import (
	"fmt"
	"strings"
)

// Hint returns `; did you mean "word"?` for the nearest candidate, or nothing if none is near.
func Hint(word string, candidates []string) string {
	typed := fold(word)
	folded := make([]string, len(candidates))
	for i, candidate := range candidates {
		folded[i] = fold(candidate)
	}
	for limit := range min(len(word)/3+2, 4, len(word)) {
		for i, candidate := range candidates {
			if isWithin(typed, folded[i], limit) {
				return fmt.Sprintf("; did you mean %q?", candidate)
			}
		}
	}
	return ""
}

// fold makes ready_replicas and readyReplicas the same word.
func fold(word string) string { return strings.ToLower(strings.ReplaceAll(word, "_", "")) }

// isWithin reports whether at most limit insertions, deletions, replacements and swaps of neighbours turn a into b.
func isWithin(a, b string, limit int) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	switch {
	case max(len(a)-len(b), len(b)-len(a)) > limit:
		return false
	case a == "" || b == "":
		return true
	case limit == 0:
		return false
	}
	isSwapped := len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0]
	return isWithin(a[1:], b[1:], limit-1) || isWithin(a[1:], b, limit-1) || isWithin(a, b[1:], limit-1) ||
		isSwapped && isWithin(a[2:], b[2:], limit-1)
}
