package clustertest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/starkube/starkube/cluster"
)

const (
	replayVariable = "STARKUBE_FAULTS"
	pairsToTry     = 50
	// otherSeed is that of the second clean run, which shows what is left to chance.
	otherSeed = 0x5eed
)

// A Step acts on a cluster, directly or through the administrator's configuration. It meets no faults.
type Step = func(ctx context.Context, c *cluster.Cluster, config *rest.Config) error

// Scenario is what [Explore] runs. Its functions are called many times, and must keep nothing from one call to the next.
type Scenario struct {
	// Options configure each run's cluster.
	Options []cluster.Option
	// Setup, if there is one, runs before the operator starts. It installs CRDs, for example.
	Setup Step
	// Operator builds the operator and runs it until ctx ends, as a manager's Start does.
	Operator func(ctx context.Context, config *rest.Config) error
	// Steps are what a user does. After each, the cluster settles and a minute passes.
	Steps []Step
	// Ignore lists what may differ in the end, by the start of its line in the report: "Secret",
	// or "Site default/front .status.attempts".
	Ignore []string
}

// Explore looks for faults after which an operator leaves the cluster in another state than it does without them.
//
// It runs the scenario cleanly, and then once for each of these faults:
//   - restart: the operator is killed just after one of its writes, and started again.
//   - stale: one of its watches lags for five seconds, from one event on.
//   - missed: one of its watches is silent from one event until after the next step, and then has to list again.
//
// If none of them matters, it tries 50 pairs of them. For each difference, the error gives a shortest schedule that
// causes it, and the command that replays that schedule alone.
//
// Each run has a new cluster in a [testing/synctest] bubble of its own, so Explore must not be called in one.
func Explore(t *testing.T, scenario Scenario) error {
	t.Helper()
	if scenario.Operator == nil || len(scenario.Steps) == 0 {
		return errors.New("a scenario needs an operator and at least one step")
	}
	clean, want, err := runCleanly(t, scenario)
	if err != nil {
		return err
	}
	e := &exploration{t: t, scenario: scenario, want: want, reported: map[string]bool{}}
	if text := os.Getenv(replayVariable); text != "" {
		return e.replay(text)
	}
	singles := singleFaults(clean.writes, clean.events)
	for _, faults := range singles {
		e.try(faults)
	}
	if len(e.failures) == 0 {
		for _, faults := range pairsOf(singles, pairsToTry) {
			e.try(faults)
		}
	}
	t.Logf("tried %d schedules on %d writes and %d events", e.tried, clean.writes, clean.events)
	if e.unfinished > 0 {
		t.Logf("%d of them prove nothing: a step failed while events were withheld from the operator", e.unfinished)
	}
	return errors.Join(e.failures...)
}

// runCleanly runs the scenario twice. Whatever field differs between the two is random, and will not be compared.
func runCleanly(t *testing.T, scenario Scenario) (*run, *expectation, error) {
	first := play(t, scenario, nil, nil)
	if first.err != nil {
		return nil, nil, fmt.Errorf("without faults: %w", first.err)
	}
	if first.writes == 0 {
		return nil, nil, errors.New("without faults, the operator wrote nothing through the configuration that it was given")
	}
	scenario.Options = append(slices.Clone(scenario.Options), cluster.WithSeed(otherSeed))
	second := play(t, scenario, nil, nil)
	if second.err != nil {
		return nil, nil, fmt.Errorf("without faults, the second time: %w", second.err)
	}
	want, err := newExpectation(first.end, second.end, scenario.Ignore)
	return first, want, err
}

type exploration struct {
	t        *testing.T
	scenario Scenario
	want     *expectation

	tried, unfinished int
	failures          []error
	// reported holds the objects and errors that the failures name.
	reported map[string]bool
}

// try runs one schedule, and keeps its failure unless earlier ones have shown all the same objects.
func (e *exploration) try(faults schedule) *run {
	r := play(e.t, e.scenario, faults, e.want)
	e.tried++
	if r.isUnfinished {
		e.unfinished++
		return r
	}
	var differences map[string][]string
	if r.err != nil {
		differences = map[string][]string{"error": {r.err.Error()}}
	} else {
		differences = e.want.compare(r.end)
	}
	known := len(e.reported)
	lines := slices.Clone(r.struck)
	for _, object := range slices.Sorted(maps.Keys(differences)) {
		name, _, _ := strings.Cut(object, " (") // a third copy is no news after a second
		e.reported[name] = true
		lines = append(lines, differences[object]...)
	}
	if len(e.reported) > known {
		e.failures = append(e.failures, fmt.Errorf("the schedule %s ends differently from a clean run\n    %s\n    replay: %s",
			faults, strings.Join(lines, "\n    "), e.replayCommand(faults)))
	}
	return r
}

func (e *exploration) replayCommand(faults schedule) string {
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(e.t.Name()), "/", "$/^") + "$"
	return fmt.Sprintf("%s=%s go test -run '%s'", replayVariable, faults, strings.ReplaceAll(pattern, "'", `'\''`))
}

func (e *exploration) replay(text string) error {
	e.t.Helper()
	faults, err := parseSchedule(text)
	if err != nil {
		return err
	}
	r := e.try(faults)
	e.t.Logf("the run with %s:\n%s", faults, strings.Join(r.history, "\n"))
	if r.isUnfinished {
		return fmt.Errorf("the schedule %s proves nothing: while events were withheld, %w", faults, r.err)
	}
	if len(e.failures) == 0 && len(r.struck) < len(faults) {
		return fmt.Errorf("the schedule %s does not fit this run, which had %d writes and %d events", faults, r.writes, r.events)
	}
	return errors.Join(e.failures...)
}
