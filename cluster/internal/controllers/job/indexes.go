package job

import (
	"slices"
	"strconv"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
)

func (p *pass) isIndexed() bool { return *p.job.Spec.CompletionMode == batchv1.IndexedCompletion }

// indexOf returns a pod's index, if the job has that index.
func (p *pass) indexOf(pod *corev1.Pod) (int, bool) {
	if !p.isIndexed() {
		return 0, false
	}
	index, err := strconv.Atoi(pod.Annotations[batchv1.JobCompletionIndexAnnotation])
	return index, err == nil && index >= 0 && index < int(*p.job.Spec.Completions)
}

// indexes is a set of numbers, as ascending runs that do not touch. Its text is like "1,3-5,7".
type indexes []run

type run struct{ first, last int }

func parseIndexes(text string) (set indexes) {
	for part := range strings.SplitSeq(text, ",") {
		from, to, isRange := strings.Cut(part, "-")
		if !isRange {
			to = from
		}
		first, badFirst := strconv.Atoi(from)
		last, badLast := strconv.Atoi(to)
		if badFirst == nil && badLast == nil {
			set = set.extended(run{first, last})
		}
	}
	return set
}

// extended adds a run that starts no earlier than the last one does.
func (set indexes) extended(r run) indexes {
	if n := len(set); n > 0 && r.first <= set[n-1].last+1 {
		set[n-1].last = max(set[n-1].last, r.last)
		return set
	}
	return append(set, r)
}

func (set indexes) with(index int) (merged indexes) {
	runs := append(slices.Clone(set), run{index, index})
	slices.SortFunc(runs, func(a, b run) int { return a.first - b.first })
	for _, r := range runs {
		merged = merged.extended(r)
	}
	return merged
}

func (set indexes) below(limit int) (kept indexes) {
	for _, r := range set {
		if r.first < limit {
			kept = append(kept, run{r.first, min(r.last, limit-1)})
		}
	}
	return kept
}

// firstGap is the lowest number from the given one on that is not in the set.
func (set indexes) firstGap(from int) int {
	for _, r := range set {
		if r.first <= from && from <= r.last {
			return r.last + 1
		}
	}
	return from
}

func (set indexes) has(index int) bool { return set.firstGap(index) != index }

func (set indexes) count() (n int) {
	for _, r := range set {
		n += r.last - r.first + 1
	}
	return n
}

// shared counts the numbers that are in both sets.
func (set indexes) shared(other indexes) (n int) {
	for _, a := range set {
		for _, b := range other {
			n += max(0, min(a.last, b.last)-max(a.first, b.first)+1)
		}
	}
	return n
}

func (set indexes) String() string {
	parts := make([]string, len(set))
	for i, r := range set {
		switch parts[i] = strconv.Itoa(r.first); r.last - r.first {
		case 0:
		case 1:
			parts[i] += "," + strconv.Itoa(r.last)
		default:
			parts[i] += "-" + strconv.Itoa(r.last)
		}
	}
	return strings.Join(parts, ",")
}
