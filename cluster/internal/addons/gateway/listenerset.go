package gateway

import (
	"cmp"
	"slices"

	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/starkube/starkube/cluster/internal/api/store"
)

type listenerSet struct {
	*gatewayv1.ListenerSet
	parent   *parent
	rejected *problem
}

func (g *graph) addListenerSets() {
	for _, obj := range list[gatewayv1.ListenerSet](g.controller, "ListenerSet") {
		g.rebuildsForGateways = true
		ref := obj.Spec.ParentRef
		target := g.parents[parentKey{kind: "Gateway", Key: keyOf(ref.Namespace, ref.Name, obj.Namespace)}]
		if target == nil {
			continue
		}
		gw := target.gateway
		key := parentKey{kind: "ListenerSet", Key: store.KeyOf(obj)}
		set := &listenerSet{ListenerSet: obj, parent: &parent{parentKey: key, gateway: gw}}
		g.parents[key] = set.parent
		gw.sets = append(gw.sets, set)

		allowed := ptr.Deref(ptr.Deref(gw.Spec.AllowedListeners, gatewayv1.AllowedListeners{}).Namespaces, gatewayv1.ListenerNamespaces{})
		switch {
		case !g.admits(ptr.Deref(allowed.From, gatewayv1.NamespacesFromNone), allowed.Selector, gw.Namespace, obj.Namespace):
			set.rejected = problemf(gatewayv1.ListenerSetReasonNotAllowed,
				"The allowedListeners of Gateway %s leave out the namespace %s", target.Key, obj.Namespace)
		case gw.rejected != nil:
			set.rejected = problemf(gatewayv1.ListenerSetReasonParentNotAccepted, "Gateway %s is not accepted", target.Key)
		default:
			var specs []gatewayv1.Listener
			for _, entry := range obj.Spec.Listeners {
				specs = append(specs, gatewayv1.Listener(entry))
			}
			g.addListeners(set.parent, specs)
			if !slices.ContainsFunc(set.parent.listeners, func(l *listener) bool { return l.invalid() == nil }) {
				set.rejected = problemf(gatewayv1.ListenerSetReasonListenersNotValid, "No listener is valid")
			}
		}
	}
	for _, gw := range g.gateways {
		if len(gw.sets) > 0 {
			markOverlaps(gw.listeners)
		}
	}
}

func (c *controller) reportListenerSet(set *listenerSet) error {
	unprogrammed := set.rejected
	if p := set.parent.gateway.unprogrammed; p != nil {
		unprogrammed = cmp.Or(unprogrammed, problemf("ParentNotProgrammed", "%s", p.message))
	}
	cs := c.conditionsOf(set, set.Status.Conditions)
	cs.check("Accepted", set.rejected, "The ListenerSet is accepted")
	cs.check("Programmed", unprogrammed, "The proxy serves the ListenerSet")
	var old []gatewayv1.ListenerStatus
	for _, entry := range set.Status.Listeners {
		old = append(old, gatewayv1.ListenerStatus(entry))
	}
	status := gatewayv1.ListenerSetStatus{Conditions: cs.list}
	for _, entry := range c.listenerStatuses(set, set.parent.listeners, old) {
		status.Listeners = append(status.Listeners, gatewayv1.ListenerEntryStatus(entry))
	}
	return c.writeStatus("ListenerSet", set, &set.Status, &status)
}
