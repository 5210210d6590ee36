// Package cluster is a Kubernetes cluster in memory: an API server, controllers, a scheduler and kubelets, on a
// virtual clock.
//
// [New] returns a cluster whose nodes are ready. [Cluster.Create] and the other verbs take the types of k8s.io/api, and
// pass through the same defaulting, admission and validation as a request to a real API server. Containers are
// simulated: no image is pulled and none of its code runs.
//
// A cluster has no background goroutine. A write runs the controllers until no immediate work is left, and does not
// move the clock. Time passes only in the calls that wait: [Cluster.Advance], [Cluster.Settle] and [Cluster.AwaitChange],
// and those that run something, such as [Cluster.Exec]. The same calls with the same seed give the same cluster.
//
// Package httpapi serves a cluster to client-go and kubectl, and package clustertest sets one up for a Go test.
package cluster

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/addons/system"
	"github.com/starkube/starkube/cluster/internal/api/profile"
	"github.com/starkube/starkube/cluster/internal/core"
	"github.com/starkube/starkube/cluster/internal/restapi"
	"github.com/starkube/starkube/internal/imagefacts"
)

// Cluster is one cluster. It is safe for concurrent use, and shares nothing with any other.
type Cluster struct{ handle }

type handle = core.Handle

// An Option configures [New].
type Option func(*config)

type config struct {
	core.Config
	// workers is nil if the preset decides. names overrides it.
	workers *int
	names   []string
	preset  string
	// kind is the text of a kind config, which overrides workers and names.
	kind      []byte
	version   string
	imageLock []byte
}

// WithSeed sets the seed that decides generated names, start-up times and ties in scheduling. The default is 1.
func WithSeed(seed int64) Option { return func(c *config) { c.Seed = seed } }

// WithWorkers sets the number of worker nodes. The default is 2. With none, pods run on the control plane's node.
func WithWorkers(count int) Option {
	return func(c *config) {
		c.workers = &count
		c.names = nil
	}
}

// WithNodes names the nodes. The first is the control plane.
func WithNodes(names ...string) Option {
	return func(c *config) { c.names = append([]string{}, names...) }
}

// WithPreset gives the cluster the nodes, storage class and reachable ports that tutorials for an environment assume:
// "kind", "minikube" or "killercoda". Other options can still choose the nodes.
func WithPreset(name string) Option { return func(c *config) { c.preset = name } }

// WithStartTime sets the time at which the clock starts. The default is the start of 2026, UTC.
func WithStartTime(start time.Time) Option { return func(c *config) { c.Start = start } }

// WithStrictImages makes an image that has no model fail to pull. By default such an image is assumed to work.
func WithStrictImages() Option { return func(c *config) { c.StrictImages = true } }

// WithImageLock gives the cluster the facts of the images in a file that `starkube images lock` has written.
func WithImageLock(json []byte) Option {
	return func(c *config) { c.imageLock = append([]byte{}, json...) }
}

// WithKindConfig configures the cluster as `kind create cluster --config` would: its name, kind's storage class, and its
// nodes with their roles, labels and port mappings.
func WithKindConfig(yaml []byte) Option {
	return func(c *config) { c.kind = append([]byte{}, yaml...) }
}

// WithKubernetesVersion sets the version that the cluster reports, and with it the APIs that it serves, from "1.19" to
// "1.37". It overrides the node images of a kind config. The default is 1.34, and other versions behave as it does.
func WithKubernetesVersion(version string) Option { return func(c *config) { c.version = version } }

// WithControllers says which controllers run: "all", or a list of those to leave out such as "-job,-deployment". With
// "none" there is only an API server, as in envtest: no controllers, no nodes and nothing installed.
func WithControllers(choice string) Option { return func(c *config) { c.Controllers = choice } }

// WithLoopbackWebhooks lets the cluster call admission and conversion webhooks whose URL is on the host's loopback, over
// TLS that is checked against their CA bundle. No other address is ever dialled. A saved state does not hold the option.
func WithLoopbackWebhooks() Option { return func(c *config) { c.Webhooks.Loopback = true } }

// WithWebhookHandler has handler answer, in process, every admission and conversion webhook that names a URL, or a
// Service that does not exist. It may use the cluster, with the context of its request.
func WithWebhookHandler(handler http.Handler) Option {
	return func(c *config) { c.Webhooks.Handler = handler }
}

// New returns a cluster like the ones that kind creates, whose nodes are ready.
func New(options ...Option) (*Cluster, error) {
	c, err := configure(options)
	if err != nil {
		return nil, err
	}
	var locked map[string]*imagefacts.Facts
	if c.imageLock != nil {
		if locked, err = imagefacts.ParseLock(c.imageLock); err != nil {
			return nil, err
		}
	}
	inner, err := core.New(c.Config, restapi.ServeContainer)
	for _, name := range slices.Sorted(maps.Keys(locked)) {
		if err == nil {
			err = inner.SetImageFacts(name, locked[name])
		}
	}
	if err != nil {
		return nil, err
	}
	return &Cluster{inner.Handle()}, nil
}

func configure(options []Option) (c *config, err error) {
	c = &config{Config: core.Config{Seed: 1, Start: time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)}}
	for _, option := range options {
		option(c)
	}
	c.Preset, err = system.ParsePreset(c.preset)
	if err != nil {
		return nil, err
	}
	if _, err := core.ParseControllers(c.Controllers); err != nil {
		return nil, err
	}
	c.Environment = c.Preset
	if c.Preset == "" && c.kind != nil {
		c.Environment = system.Kind
	}
	c.Nodes, err = c.describeNodes()
	if err != nil {
		return nil, err
	}
	return c, c.applyVersion()
}

func (c *config) describeNodes() ([]system.Node, error) {
	workers := ptr.Deref(c.workers, c.Preset.Workers())
	switch {
	case workers < 0 || workers >= system.MaxNodes:
		return nil, fmt.Errorf("a cluster has 0 to %d workers, not %d", system.MaxNodes-1, workers)
	case c.kind != nil:
		return system.NodesOfKindConfig(c.kind)
	case c.names != nil:
		return c.Preset.Nodes(c.names)
	}
	return c.Preset.Nodes(c.Preset.NodeNames(workers))
}

func (c *config) applyVersion() (err error) {
	if c.version == "" {
		return nil
	}
	c.Version, err = profile.Parse(c.version)
	for i := range c.Nodes {
		c.Nodes[i].Version = c.Version
	}
	return err
}

// Close stops the processes in the cluster's containers, which ends their goroutines.
// Objects can still be read, but time no longer passes.
func (c *Cluster) Close() { c.core().Close() }

// PodCount is how many pods there are, as a measure of the cluster's size. It never waits for another call to end.
//
// Deprecated: Count what [Cluster.List] returns.
func (c *Cluster) PodCount() int { return c.core().PodCount() }

// Bug turns a panic that the caller has just recovered into an error that carries the seed and the place.
//
// Deprecated: The cluster's own methods return such an error instead of panicking.
func (c *Cluster) Bug(cause any) error { return c.core().Bug(cause) }

func (c *Cluster) core() *core.Cluster { return core.Of(c) }
