package core

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
)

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
