package core

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/internal/private"
)

// Notes implements private.Cluster.
func (c *Cluster) Notes() *private.Notes { return &c.notes }

// Localhost implements private.Cluster.
func (c *Cluster) Localhost() private.Localhost {
	ports, _ := Get(c, func(p *Parts) (private.Localhost, error) { return p.Kubelets.Network.Localhost(), nil })
	return ports
}

// Owned implements private.Cluster.
func (c *Cluster) Owned(ctx context.Context, owner types.UID, namespace string, gvks []schema.GroupVersionKind) []kinds.Object {
	all, _ := Get(c, func(p *Parts) (all []kinds.Object, _ error) {
		for _, gvk := range gvks {
			if kind := p.API.Catalog.ByKind(gvk); kind != nil {
				owned, _ := p.API.ListOwned(ctx, kind, namespace, owner)
				all = append(all, owned...)
			}
		}
		return all, nil
	})
	return all
}
