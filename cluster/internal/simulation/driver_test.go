// Package simulation tests the cluster as a whole: one seed decides a run of random operations, after each of which
// the invariants must hold. The cluster is then healed and has to converge, and a replay has to give the same bytes.
package simulation

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"runtime/debug"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/core"
)

var (
	firstSeed   = flag.Int64("seed", 1, "the first seed to simulate")
	seeds       = flag.Int64("seeds", 2, "how many seeds to simulate")
	steps       = flag.Int("steps", 150, "how many operations each seed makes")
	replayEvery = flag.Int64("replay", 1, "replay only one seed in this many, since replays take most of the time")
	duration    = flag.Duration("for", 0, "go on with further seeds for this long")
)

const (
	namespace = "sim"
	// shownSteps is how much of its journal a failure prints. With -v it prints all.
	shownSteps = 12
)

var workers = []string{"small", "medium", "large"}

func TestSimulation(t *testing.T) {
	end, done := time.Now().Add(*duration), map[string]int{}
	seed := *firstSeed
	for ; (seed < *firstSeed+*seeds || time.Now().Before(end)) && !t.Failed(); seed++ {
		first := simulate(t, seed, checked)
		if (seed-*firstSeed)%*replayEvery == 0 {
			first.requireSame("a replay", simulate(t, seed, replayed))
			first.requireSame("a run without the reloads", simulate(t, seed, unbroken))
		}
		for name, count := range first.done {
			done[name] += count
		}
	}
	t.Logf("seeds %d to %d, %d operations; those that succeeded: %v", *firstSeed, seed-1, (seed-*firstSeed)*int64(*steps), done)
	for _, op := range operations {
		if done[op.name] == 0 && int(*seeds)**steps >= 300 {
			t.Errorf("the operation %q never succeeded, so it tested nothing", op.name)
		}
	}
}

type mode int

const (
	checked mode = iota
	// replayed does not check each step, so it also shows that looking changes nothing.
	replayed
	// unbroken is replayed without the reloads.
	unbroken
)

// simulation is one run of one seed.
type simulation struct {
	*rand.Rand
	t       *testing.T
	ctx     context.Context
	seed    int64
	mode    mode
	cluster *cluster.Cluster
	monitor *monitor
	// written outlives the monitor, which a reload replaces.
	written map[string]fingerprint
	journal []string
	// done counts the operations that the cluster accepted.
	done map[string]int
	// calls counts the writes that are waiting for the webhook.
	calls int
	// saved is the state once the cluster has converged.
	saved []byte
}

func simulate(t *testing.T, seed int64, mode mode) *simulation {
	s := newSimulation(t, seed)
	s.mode = mode
	defer func() {
		if cause := recover(); cause != nil {
			s.fail("panic: %v\n%s", cause, debug.Stack())
		}
		s.cluster.Close()
	}()
	for range *steps {
		if s.step(); mode == checked {
			s.checkInvariants()
		}
	}
	s.heal()
	s.saved = s.describe()
	s.tearDown()
	s.checkHistory()
	return s
}

// newSimulation makes workers small enough that pods compete for them.
func newSimulation(t *testing.T, seed int64) *simulation {
	s := &simulation{Rand: rand.New(rand.NewPCG(uint64(seed), 0)), t: t, ctx: t.Context(), seed: seed, done: map[string]int{}}
	s.written = map[string]fingerprint{}
	c, err := cluster.New(cluster.WithSeed(seed), cluster.WithWorkers(1))
	s.must(err)
	s.use(c)
	for i, name := range workers {
		size := int64(i + 1)
		_, err := c.AddNode(s.ctx, cluster.Node{Name: name, Labels: map[string]string{poolLabel: "on"}, Capacity: corev1.ResourceList{
			corev1.ResourceCPU:    *resource.NewQuantity(size, resource.DecimalSI),
			corev1.ResourceMemory: *resource.NewQuantity(size<<30, resource.BinarySI),
			corev1.ResourcePods:   *resource.NewQuantity(4+6*size, resource.DecimalSI),
		}})
		s.must(err)
	}
	s.furnish()
	return s
}

func (s *simulation) use(c *cluster.Cluster) {
	s.cluster = c
	s.inside(func(p *core.Parts) {
		s.monitor = newMonitor(p.Store, s.written)
		s.countCalls(p.API.Webhooks)
	})
}

func (s *simulation) inside(look func(*core.Parts)) {
	s.must(core.Of(s.cluster).Do(func(p *core.Parts) error {
		look(p)
		return nil
	}))
}

func (s *simulation) step() {
	op := s.pickOperation()
	s.note("%s", op.name)
	switch err := op.run(s); {
	case err == nil:
		s.done[op.name]++
	case isRefusal(err):
		s.detail("(%v)", err)
	default:
		s.fail("%v", err)
	}
	s.finishCalls()
}

func (s *simulation) checkInvariants() {
	s.require(func(*store.Store) []string { return s.monitor.violations() })
}

func (s *simulation) checkHistory() {
	s.require(func(*store.Store) []string { return s.monitor.changedEver() })
}

func (s *simulation) require(check func(*store.Store) []string) {
	var faults []string
	s.inside(func(p *core.Parts) { faults = check(p.Store) })
	if len(faults) > 0 {
		s.fail("%s", strings.Join(faults[:min(len(faults), 5)], "\n"))
	}
}

func (s *simulation) save() []byte {
	var state bytes.Buffer
	s.must(s.cluster.Save(&state))
	return state.Bytes()
}

// describe is the state as JSON, in which a difference can be read, and then the checksum of what is really saved.
func (s *simulation) describe() (text []byte) {
	var err error
	s.inside(func(p *core.Parts) {
		var state *core.State[json.RawMessage]
		encode := func(value any) (json.RawMessage, error) { return json.Marshal(value) }
		state, err = core.Save(p, encode, encode)
		if err == nil {
			text, err = json.Marshal(state)
		}
	})
	s.must(err)
	return fmt.Append(text, ",", crc32.ChecksumIEEE(s.save()))
}

// note starts a line of the journal, and detail adds to it.
func (s *simulation) note(format string, values ...any) {
	s.journal = append(s.journal, fmt.Sprintf("%4d %s ", len(s.journal)+1, s.cluster.Now().Format(time.TimeOnly))+fmt.Sprintf(format, values...))
}

func (s *simulation) detail(format string, values ...any) {
	if len(s.journal) > 0 {
		s.journal[len(s.journal)-1] += " " + fmt.Sprintf(format, values...)
	}
}

func (s *simulation) must(err error) {
	if err != nil {
		s.fail("%v", err)
	}
}

func (s *simulation) fail(format string, values ...any) {
	journal := s.journal
	if !testing.Verbose() {
		journal = journal[max(0, len(journal)-shownSteps):]
	}
	s.t.Fatalf("seed %d: %s\nafter:\n%s\nreplay: go test ./cluster/internal/simulation -run TestSimulation -v -seed %d -seeds 1 -steps %d",
		s.seed, fmt.Sprintf(format, values...), strings.Join(journal, "\n"), s.seed, *steps)
}

func (s *simulation) requireSame(what string, other *simulation) {
	if difference := s.differenceFrom(other); difference != "" {
		s.fail("%s differs %s", what, difference)
	}
}

// differenceFrom names the first write that differs, which says more than the states at the end do.
func (s *simulation) differenceFrom(other *simulation) string {
	for version := range s.monitor.store.Version() {
		ours, theirs := s.written[store.FormatVersion(version)], other.written[store.FormatVersion(version)]
		if !ours.equals(theirs) {
			return fmt.Sprintf("from version %d on, which is %s and there %s:\n%s", version, ours.name, theirs.name, ours.diff(theirs))
		}
	}
	if !bytes.Equal(s.saved, other.saved) {
		fields := func(state []byte) []string { return strings.Split(string(state), ",") }
		return "in its saved state:\n" + cmp.Diff(fields(s.saved), fields(other.saved))
	}
	return ""
}

func pick[T any](s *simulation, choices ...T) T { return choices[s.IntN(len(choices))] }

func (s *simulation) oneIn(n int) bool { return s.IntN(n) == 0 }

func (s *simulation) wait(d time.Duration) { s.must(s.cluster.Advance(s.ctx, d)) }
