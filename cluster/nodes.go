package cluster

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"github.com/starkube/starkube/cluster/internal/addons/system"
	"github.com/starkube/starkube/cluster/internal/core"
)

// Node describes a worker for [Cluster.AddNode].
type Node struct {
	Name   string
	Labels map[string]string
	Taints []corev1.Taint
	// Capacity adds resources to the default of 8 CPUs, 16 GiB and 110 pods, or replaces some of those.
	Capacity corev1.ResourceList
}

// Recreate replaces the cluster by a new one, as `kind create cluster` would make it from a config, or with nil by the
// default cluster. The clock, open shells and the models of images carry over; open watches get no more changes.
func (c *Cluster) Recreate(ctx context.Context, kindConfig []byte) error {
	if kindConfig == nil {
		return c.Reset(ctx)
	}
	return c.Reset(ctx, WithKindConfig(kindConfig))
}

// Reset is [Cluster.Recreate] for the cluster that options describe. The seed, the start time and the strictness about
// images stay as they are.
func (c *Cluster) Reset(ctx context.Context, options ...Option) error {
	wanted, err := configure(options)
	if err != nil {
		return err
	}
	return c.core().Reset(ctx, wanted.Config)
}

// Preset is the name that was given to [WithPreset], or the empty string.
func (c *Cluster) Preset() string {
	preset, _ := core.Get(c.core(), func(p *core.Parts) (system.Preset, error) { return p.Preset, nil })
	return string(preset)
}

// AddNode adds a node that is ready at once. A Node made with [Cluster.Create] has no kubelet, and runs nothing.
func (c *Cluster) AddNode(_ context.Context, node Node) (Object, error) {
	return copied(core.Get(c.core(), func(p *core.Parts) (Object, error) {
		return system.AddNode(p.Env, p.Kubelets, system.Node{
			Name:     node.Name,
			Labels:   node.Labels,
			Taints:   node.Taints,
			Capacity: node.Capacity.DeepCopy(),
		})
	}))
}

// StopNode powers a node off. Its containers die at once, but the cluster notices only after 50 seconds, and evicts
// its pods 300 seconds after that. The last running node of the control plane cannot be stopped.
func (c *Cluster) StopNode(_ context.Context, name string) error {
	return c.core().Do(func(p *core.Parts) error { return p.Nodes.SetPower(name, false) })
}

// StartNode boots a stopped node, which is ready at once. It restarts the pods that it still has.
func (c *Cluster) StartNode(_ context.Context, name string) error {
	return c.core().Do(func(p *core.Parts) error { return p.Nodes.SetPower(name, true) })
}
