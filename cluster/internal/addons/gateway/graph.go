package gateway

import (
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/starkube/starkube/cluster/internal/api/store"
)

// graph is the objects of Gateway API with their references resolved, and the verdict on each.
type graph struct {
	*controller
	grants []*gatewayv1.ReferenceGrant

	classes  []*class
	gateways []*gateway
	routes   []*route
	// parents holds what routes can attach to.
	parents map[parentKey]*parent
}

type parentKey struct {
	kind string
	store.Key
}

// parent is a Gateway or a ListenerSet.
type parent struct {
	parentKey
	gateway   *gateway
	listeners []*listener
}

func (c *controller) graph() *graph {
	if c.current != nil {
		return c.current
	}
	g := &graph{controller: c, parents: map[parentKey]*parent{}}
	c.current = g
	g.addClasses()
	if len(g.classes) > 0 {
		g.grants = list[gatewayv1.ReferenceGrant](c, "ReferenceGrant")
		g.addGateways()
		g.addListenerSets()
		for _, gw := range g.gateways {
			markOverlaps(gw.listeners)
		}
		g.addRoutes()
	}
	return g
}
