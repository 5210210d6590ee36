package kubectl

import (
	"context"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/restmapper"
)

// catalog is what discovery says, kept from run to run for as long as the cluster serves the same kinds.
type catalog struct {
	kinds     []metav1.APIResource
	discovery discovery.CachedDiscoveryInterface
	mapper    meta.RESTMapper
}

// kinds returns the catalog as of the run's first need of it.
func (c *client) kinds() *catalog {
	if c.catalog == nil {
		c.catalog = c.tool.currentCatalog(c.ctx)
	}
	return c.catalog
}

func (t *Tool) currentCatalog(ctx context.Context) *catalog {
	kinds, _ := t.cluster.Kinds(ctx)
	t.lock.Lock()
	defer t.lock.Unlock()
	if t.catalog == nil || !reflect.DeepEqual(t.catalog.kinds, kinds) {
		cached := orderedDiscovery{memory.NewMemCacheClient(discovery.NewDiscoveryClientForConfigOrDie(t.cluster.Config()))}
		t.catalog = &catalog{kinds, cached, restmapper.NewDeferredDiscoveryRESTMapper(cached)}
	}
	return t.catalog
}

// orderedDiscovery keeps the server's order, which decides what `get all` shows first. client-go's cache loses it.
type orderedDiscovery struct {
	discovery.CachedDiscoveryInterface
}

func (d orderedDiscovery) ServerGroupsAndResources() ([]*metav1.APIGroup, []*metav1.APIResourceList, error) {
	groups, lists, err := d.CachedDiscoveryInterface.ServerGroupsAndResources()
	rank := map[string]int{}
	for _, group := range groups {
		for _, version := range group.Versions {
			rank[version.GroupVersion] = len(rank)
		}
	}
	slices.SortFunc(lists, func(a, b *metav1.APIResourceList) int { return rank[a.GroupVersion] - rank[b.GroupVersion] })
	return groups, lists, err
}

// Invalidate does nothing, because a catalog is replaced as soon as it is out of date.
func (orderedDiscovery) Invalidate() {}
