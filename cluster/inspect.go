package cluster

import (
	"context"
	"net/netip"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/core"
)

// History returns the latest changes to a kind, at least 1,000 across all namespaces, oldest first and in the kind's
// stored version. An object that has not changed in that time comes first, as added at its creation.
func (c *Cluster) History(ctx context.Context, gvk schema.GroupVersionKind, namespace string) ([]Change, error) {
	return withKind(c, gvk, func(p *core.Parts, kind *kinds.Kind) (changes []Change, _ error) {
		table, seen := p.Store.Table(kind.Stored().Resource()), map[types.UID]bool{}
		add := func(change Change) {
			if obj := change.Object; namespace == "" || obj.GetNamespace() == namespace {
				change.Object = copyFor(ctx, obj)
				changes = append(changes, change)
				seen[obj.GetUID()] = true
			}
		}
		addEarlier := func(obj Object) {
			if !seen[obj.GetUID()] {
				add(Change{Type: watch.Added, Object: obj, Time: obj.GetCreationTimestamp().UTC()})
			}
		}
		revisions, _ := table.Since(table.Oldest())
		for _, revision := range revisions {
			old, obj := revision.Old.Object(), revision.New.Object()
			if old == nil {
				add(Change{Type: watch.Added, Object: obj, Time: revision.Time})
				continue
			}
			addEarlier(old)
			if obj == nil {
				add(Change{Type: watch.Deleted, Object: old, Time: revision.Time})
			} else {
				add(Change{Type: watch.Modified, Object: obj, Time: revision.Time})
			}
		}
		for _, obj := range table.List(namespace) {
			addEarlier(obj)
		}
		slices.SortStableFunc(changes, func(a, b Change) int { return a.Time.Compare(b.Time) })
		return changes, nil
	})
}

// Listening returns the TCP addresses that a pod's processes listen on, as netstat would. A listener on all
// addresses has only a port. Port 0 stands for an assumed image that accepts connections on any.
func (c *Cluster) Listening(ctx context.Context, namespace, pod string) ([]netip.AddrPort, error) {
	// The processes of a cluster that has just been loaded are yet to have their first turn.
	if err := c.Advance(ctx, 0); err != nil {
		return nil, err
	}
	return core.Get(c.core(), func(p *core.Parts) ([]netip.AddrPort, error) {
		host, _, err := p.Kubelets.Inside(podKey(namespace, pod))
		if err != nil {
			return nil, err
		}
		return host.Listening(), nil
	})
}
