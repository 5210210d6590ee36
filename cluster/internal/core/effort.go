package core

import (
	"context"
	"fmt"
	"time"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/internal/private"
)

// A step is one reconciliation, or one turn of a task. A wait has its allowance of them whatever happens, and goes on
// beyond that while its pace would bring it to its end within mostAllowances.
const (
	baseAllowance   = 40_000
	allowancePerPod = 100
	mostAllowances  = 50
	// hopefulAllowances are granted to a wait for a condition, which may well end long before its timeout.
	hopefulAllowances = 10
)

// effort is the work that a wait has caused so far.
type effort struct {
	start time.Time
	// The wait lasts for between least and most.
	least, most time.Duration
	firstStep   uint64
	// pods is the most that the cluster has held meanwhile.
	pods int
}

type effortKey struct{}

// AsOneWait makes the waits under the returned context share one limit on work, as if they were one that lasts for
// between least and most.
func (c *Cluster) AsOneWait(ctx context.Context, least, most time.Duration) context.Context {
	var e *effort
	c.Locked(func() { e = c.newEffort(least, most) })
	return context.WithValue(ctx, effortKey{}, e)
}

func (c *Cluster) steps() uint64 { return c.parts.Loop.Passes + c.parts.Tasks.Turns }

func (c *Cluster) newEffort(least, most time.Duration) *effort {
	return &effort{start: c.parts.Clock.Now(), least: least, most: most, firstStep: c.steps()}
}

// effortOf returns what a wait is charged to. Whoever watches in real time can see what happens, and interrupt it.
func (c *Cluster) effortOf(ctx context.Context, timeout time.Duration) *effort {
	if timeout == Forever || private.IsLive(ctx) {
		return nil
	}
	shared, _ := ctx.Value(effortKey{}).(*effort)
	if shared == nil {
		return c.newEffort(0, timeout)
	}
	shared.most = max(shared.most, c.parts.Clock.Now().Add(timeout).Sub(shared.start))
	return shared
}

// excess says why a wait is not worth going on with, or returns nil.
func (c *Cluster) excess(e *effort) error {
	if e == nil || c.steps() < e.firstStep+baseAllowance {
		return nil
	}
	e.pods = max(e.pods, c.PodCount())
	spent := float64(c.steps()-e.firstStep) / float64(baseAllowance+allowancePerPod*e.pods)
	passed, whole := c.parts.Clock.Now().Sub(e.start), e.least
	if spent > hopefulAllowances {
		whole = e.most
	}
	if spent < 1 || passed >= whole || spent*whole.Seconds() <= mostAllowances*passed.Seconds() {
		return nil
	}
	return fmt.Errorf("stopped after %v of %v, because the cluster is too busy to simulate the rest in one wait\n"+
		"wait for less, or first remove what never rests: a crash loop, a CronJob, an autoscaler or a container's loop",
		passed.Round(time.Second), whole)
}

// ObjectCount leaves out events. The caller holds the lock.
func (c *Cluster) ObjectCount() (count int) {
	for _, table := range c.parts.Store.Tables() {
		if table.Resource != kinds.Event.Resource() {
			count += table.Len()
		}
	}
	return count
}
