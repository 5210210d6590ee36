// Package cluster is a Kubernetes cluster in memory: an API server, controllers, a scheduler and kubelets, on a
// virtual clock.
//
// A write runs the controllers until no immediate work is left, and does not move the clock. Only [Cluster.Advance],
// [Cluster.Settle] and [Cluster.AwaitChange] do. The same calls with the same seed give the same cluster.
package cluster

import (
	"fmt"
	"time"

	"github.com/starkube/starkube/cluster/internal/core"
)

// maxWorkers keeps a cluster within Kubernetes' own limit of 5,000 nodes.
const maxWorkers = 5000

// Cluster is one cluster. It is safe for concurrent use, and shares nothing with any other.
type Cluster core.Cluster

// An Option configures [New].
type Option func(*config)

type config core.Config

// WithSeed sets the seed that decides generated names, start-up times and ties. The default is 1.
func WithSeed(seed int64) Option { return func(c *config) { c.Seed = seed } }

// WithWorkers sets the number of worker nodes. The default is 2. With none, pods run on the control plane's node.
func WithWorkers(count int) Option { return func(c *config) { c.Workers = count } }

// WithStartTime sets the clock's first reading. The default is the start of 2026, UTC.
func WithStartTime(start time.Time) Option { return func(c *config) { c.Start = start } }

// New returns a cluster shaped like kind's, whose nodes are ready.
func New(options ...Option) (*Cluster, error) {
	c := config{Seed: 1, Workers: 2, Start: time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)}
	for _, option := range options {
		option(&c)
	}
	if c.Workers < 0 || c.Workers > maxWorkers {
		return nil, fmt.Errorf("a cluster has 0 to %d workers, not %d", maxWorkers, c.Workers)
	}
	inner, err := core.New(core.Config(c))
	if err != nil {
		return nil, err
	}
	return (*Cluster)(inner), nil
}

// Close stops the processes in the cluster's containers, which ends their goroutines.
// Objects can still be read, but time no longer passes.
func (c *Cluster) Close() { c.core().Close() }

func (c *Cluster) core() *core.Cluster { return (*core.Cluster)(c) }
