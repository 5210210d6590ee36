// Package suggest finds the word that a user probably meant.
package suggest

import (
	"fmt"
	"strings"
)

// Hint returns `; did you mean "word"?` for the nearest candidate, or nothing if none is near.
func Hint(word string, candidates []string) string {
	best, least := "", min(len(word)/3+1, 3)+1
	for _, candidate := range candidates {
		if gap := len(candidate) - len(word); gap > least+2 || -gap > least+2 {
			continue
		}
		if d := distance(fold(word), fold(candidate)); d < least && d < len(word) {
			best, least = candidate, d
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}

// fold makes ready_replicas and readyReplicas the same word.
func fold(word string) string { return strings.ToLower(strings.ReplaceAll(word, "_", "")) }

// distance counts the insertions, deletions, replacements and swaps of neighbours that turn a into b.
func distance(a, b string) int {
	cost := make([][]int, len(a)+1)
	for i := range cost {
		cost[i] = make([]int, len(b)+1)
		for j := range cost[i] {
			switch {
			case i == 0 || j == 0:
				cost[i][j] = i + j
			case a[i-1] == b[j-1]:
				cost[i][j] = cost[i-1][j-1]
			default:
				cost[i][j] = 1 + min(cost[i-1][j], cost[i][j-1], cost[i-1][j-1])
				if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
					cost[i][j] = min(cost[i][j], 1+cost[i-2][j-2])
				}
			}
		}
	}
	return cost[len(a)][len(b)]
}
