package job

import (
	"slices"
	"sort"
	"strconv"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
)

func (s *jobSync) isIndexed() bool { return *s.job.Spec.CompletionMode == batchv1.IndexedCompletion }

// indexOf returns a pod's index, if the job has that index.
func (s *jobSync) indexOf(pod *corev1.Pod) (int, bool) {
	if !s.isIndexed() {
		return 0, false
	}
	index, err := strconv.Atoi(pod.Annotations[batchv1.JobCompletionIndexAnnotation])
	return index, err == nil && index >= 0 && index < int(*s.job.Spec.Completions)
}

// intervals is a set of numbers, as ascending intervals that do not touch. Its text is like "1,3-5,7".
type intervals []interval

type interval struct{ first, last int }

func parseIndexes(text string) (set intervals) {
	for part := range strings.SplitSeq(text, ",") {
		from, to, isRange := strings.Cut(part, "-")
		if !isRange {
			to = from
		}
		first, badFirst := strconv.Atoi(from)
		last, badLast := strconv.Atoi(to)
		if badFirst == nil && badLast == nil {
			set = set.appendInterval(interval{first: first, last: last})
		}
	}
	return set
}

// appendInterval adds an interval that starts no earlier than the last one does.
func (set intervals) appendInterval(r interval) intervals {
	if n := len(set); n > 0 && r.first <= set[n-1].last+1 {
		set[n-1].last = max(set[n-1].last, r.last)
		return set
	}
	return append(set, r)
}

// with adds a number. The set must not be used afterwards.
func (set intervals) with(index int) intervals {
	set = slices.Insert(set, set.search(index), interval{first: index, last: index})
	merged := set[:0]
	for _, r := range set {
		merged = merged.appendInterval(r)
	}
	return merged
}

// search counts the intervals that start at or below a number.
func (set intervals) search(index int) int {
	return sort.Search(len(set), func(i int) bool { return set[i].first > index })
}

// below drops the numbers from limit on. The set must not be used afterwards.
func (set intervals) below(limit int) intervals {
	kept := set[:set.search(limit-1)]
	if n := len(kept); n > 0 {
		kept[n-1].last = min(kept[n-1].last, limit-1)
	}
	return kept
}

// nextMissing is the lowest number from the given one on that is not in the set.
func (set intervals) nextMissing(from int) int {
	if i := set.search(from); i > 0 {
		return max(from, set[i-1].last+1)
	}
	return from
}

func (set intervals) has(index int) bool { return set.nextMissing(index) != index }

func (set intervals) count() (n int) {
	for _, r := range set {
		n += r.last - r.first + 1
	}
	return n
}

// countShared counts the numbers that are in both sets.
func (set intervals) countShared(other intervals) (n int) {
	for _, a := range set {
		for _, b := range other {
			n += max(0, min(a.last, b.last)-max(a.first, b.first)+1)
		}
	}
	return n
}

func (set intervals) String() string {
	text := make([]byte, 0, 8*len(set))
	for i, r := range set {
		if i > 0 {
			text = append(text, ',')
		}
		text = strconv.AppendInt(text, int64(r.first), 10)
		switch {
		case r.last == r.first+1:
			text = strconv.AppendInt(append(text, ','), int64(r.last), 10)
		case r.last != r.first:
			text = strconv.AppendInt(append(text, '-'), int64(r.last), 10)
		}
	}
	return string(text)
}
