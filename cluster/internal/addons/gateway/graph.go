package gateway

import (
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/starkube/starkube/cluster/internal/api/store"
)

// graph is the objects of Gateway API with their references resolved, and the verdict on each.
type graph struct {
	*controller
	grants []*gatewayv1.ReferenceGrant

	classes []*class
	// gateways has the oldest first.
	gateways []*gateway
	// These have yet to have their status compared with their verdicts.
	unreportedGateways map[*gateway]bool
	unreportedRoutes   []*route
	// parents holds what routes can attach to.
	parents map[parentKey]*parent

	// The rest lets a change to one Gateway, HTTPRoute or Service leave the others as they are.
	dependencies               map[dependency]bool
	staleGateways, staleRoutes map[store.Key]bool
	listenersOf                map[store.Key][]*listener
	// gatewaysOf holds, by the name of a proxy, the Gateways that have had it.
	gatewaysOf referrers
	// routesTo holds the routes that have led to a Service, and routesOf those that have named a parent.
	routesTo, routesOf referrers
	// rebuildsForGateways is set if a Gateway's change can reach further than its HTTPRoutes. It can reach ListenerSets,
	// other kinds of route, and the Gateways that ask for an address.
	rebuildsForGateways bool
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
		c.current.refreshGateways()
		c.current.refreshRoutes()
		return c.current
	}
	g := &graph{
		controller:         c,
		unreportedGateways: map[*gateway]bool{},
		parents:            map[parentKey]*parent{},
		dependencies:       map[dependency]bool{},
		staleGateways:      map[store.Key]bool{},
		staleRoutes:        map[store.Key]bool{},
		listenersOf:        map[store.Key][]*listener{},
		gatewaysOf:         referrers{},
		routesTo:           referrers{},
		routesOf:           referrers{},
	}
	c.current = g
	g.addClasses()
	if len(g.classes) > 0 {
		g.grants = list[gatewayv1.ReferenceGrant](c, "ReferenceGrant")
		for _, obj := range list[gatewayv1.Gateway](c, "Gateway") {
			g.addGateway(obj)
		}
		g.addListenerSets()
		g.addRoutes()
	}
	return g
}
