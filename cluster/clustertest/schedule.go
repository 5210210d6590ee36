package clustertest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/starkube/starkube/cluster/internal/sim/dice"
)

// The kinds of fault.
const (
	restart = "restart"
	stale   = "stale"
	missed  = "missed"
)

// fault strikes at the operator's nth write, if it is a restart, and otherwise at the nth event that it is sent.
type fault struct {
	kind string
	nth  int
}

// schedule is the faults of one run.
type schedule []fault

func (s schedule) String() string {
	texts := make([]string, len(s))
	for i, f := range s {
		texts[i] = fmt.Sprintf("%s:%d", f.kind, f.nth)
	}
	return strings.Join(texts, ",")
}

func parseSchedule(text string) (schedule, error) {
	var parsed schedule
	for part := range strings.SplitSeq(text, ",") {
		kind, number, _ := strings.Cut(part, ":")
		nth, err := strconv.Atoi(number)
		if err != nil || nth < 1 || !slices.Contains([]string{restart, stale, missed}, kind) {
			return nil, fmt.Errorf("%s: got %q, want faults such as restart:3,stale:7,missed:12", replayVariable, text)
		}
		parsed = append(parsed, fault{kind: kind, nth: nth})
	}
	return parsed, nil
}

// singleFaults lists every schedule of one fault, for a run with so many writes and events.
func singleFaults(writes, events int) []schedule {
	var schedules []schedule
	add := func(kind string, count int) {
		for i := range count {
			schedules = append(schedules, schedule{{kind: kind, nth: i + 1}})
		}
	}
	add(restart, writes)
	add(stale, events)
	add(missed, events)
	return schedules
}

// pairsOf draws up to count pairs of the single faults, the same ones each time.
func pairsOf(singles []schedule, count int) []schedule {
	var pairs []schedule
	chance := dice.New(1)
	drawn := map[[2]int]bool{}
	for len(pairs) < min(count, len(singles)*(len(singles)-1)/2) {
		first := chance.Roll("first").Below(len(singles))
		second := chance.Roll("second").Below(len(singles))
		if first < second && !drawn[[2]int{first, second}] {
			drawn[[2]int{first, second}] = true
			pairs = append(pairs, slices.Concat(singles[first], singles[second]))
		}
	}
	return pairs
}
