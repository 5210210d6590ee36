// Package simulation tests the cluster as a whole: one seed decides a run of random operations, after each of which
// the invariants must hold. The cluster is then healed and has to converge, and a replay has to give the same bytes.
package simulation

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/cluster/internal/core"
	"github.com/starkube/starkube/cluster/internal/store"
)

var (
	firstSeed = flag.Int64("seed", 1, "the first seed to simulate")
	seeds     = flag.Int64("seeds", 4, "how many seeds to simulate")
	steps     = flag.Int("steps", 150, "how many operations each seed makes")
	duration  = flag.Duration("for", 0, "go on with further seeds for this long")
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
		first, second := simulate(t, seed, true), simulate(t, seed, false)
		if !bytes.Equal(first.saved, second.saved) {
			first.fail("the replay differs: %s", firstDifference(first.saved, second.saved))
		}
		for name, count := range first.done {
			done[name] += count
		}
	}
	t.Logf("seeds %d to %d: %v", *firstSeed, seed-1, done)
	for _, op := range operations {
		if done[op.name] == 0 && int(*seeds)**steps >= 500 {
			t.Errorf("the operation %q never succeeded, so it tested nothing", op.name)
		}
	}
}

// simulation is one run of one seed.
type simulation struct {
	*rand.Rand
	t       *testing.T
	ctx     context.Context
	seed    int64
	cluster *cluster.Cluster
	monitor *monitor
	journal []string
	// done counts the operations that the cluster accepted.
	done map[string]int
	// saved is the state once the cluster has converged.
	saved []byte
}

// simulate checks each step only if asked to, so a replay also shows that looking changes nothing.
func simulate(t *testing.T, seed int64, checked bool) *simulation {
	s := newSimulation(t, seed)
	defer func() {
		if cause := recover(); cause != nil {
			s.fail("panic: %v\n%s", cause, debug.Stack())
		}
		s.cluster.Close()
	}()
	for range *steps {
		if s.step(); checked {
			s.checkInvariants()
		}
	}
	s.heal()
	s.saved = s.save()
	s.tearDown()
	s.checkHistory()
	return s
}

// newSimulation makes workers small enough that pods compete for them.
func newSimulation(t *testing.T, seed int64) *simulation {
	s := &simulation{Rand: rand.New(rand.NewPCG(uint64(seed), 0)), t: t, ctx: t.Context(), seed: seed, done: map[string]int{}}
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
	s.inside(func(p *core.Parts) { s.monitor = newMonitor(p.Store) })
}

func (s *simulation) inside(look func(*core.Parts)) {
	s.must((*core.Cluster)(s.cluster).Do(func(p *core.Parts) error {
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
}

func (s *simulation) checkInvariants() {
	s.require(func(st *store.Store) []string {
		faults := append(s.monitor.faults, s.monitor.changedNow()...)
		w := worldOf(st)
		for _, invariant := range invariants {
			faults = append(faults, invariant(w)...)
		}
		return faults
	})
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

func firstDifference(a, b []byte) string {
	at := 0
	for at < min(len(a), len(b)) && a[at] == b[at] {
		at++
	}
	around := func(data []byte) []byte { return data[max(0, at-300):min(len(data), at+100)] }
	return fmt.Sprintf("at byte %d,\n  %s\nbecame\n  %s", at, around(a), around(b))
}

func pick[T any](s *simulation, choices ...T) T { return choices[s.IntN(len(choices))] }

func (s *simulation) oneIn(n int) bool { return s.IntN(n) == 0 }
