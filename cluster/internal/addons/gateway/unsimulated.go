package gateway

import (
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/starkube/starkube/cluster/internal/api/store"
)

// anyRoute is what the kinds of route have in common.
type anyRoute struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              gatewayv1.CommonRouteSpec `json:"spec"`
	Status            gatewayv1.RouteStatus     `json:"status"`
}

func (g *graph) addUnsimulatedRoutes() {
	for _, kind := range []string{"GRPCRoute", "TLSRoute", "TCPRoute", "UDPRoute"} {
		reject := func(*parent, gatewayv1.ParentReference) *problem { return notSimulated(kind) }
		for _, obj := range list[anyRoute](g.controller, kind) {
			g.rebuildsForGateways = true
			g.addRoute(&route{Object: obj, kind: kind, old: obj.Status}, obj.Spec.ParentRefs, reject)
		}
	}
}

// reportTLSPolicies tells each BackendTLSPolicy, for every Gateway that leads to its Service, that it has no effect.
func (c *controller) reportTLSPolicies(g *graph) (err error) {
	for _, policy := range list[gatewayv1.BackendTLSPolicy](c, "BackendTLSPolicy") {
		status := gatewayv1.PolicyStatus{Ancestors: []gatewayv1.PolicyAncestorStatus{}}
		for _, gw := range g.gateways {
			isReached := func(target gatewayv1.LocalPolicyTargetReferenceWithSectionName) bool {
				return gw.leadsTo(keyOf(nil, target.Name, policy.Namespace))
			}
			if !slices.ContainsFunc(policy.Spec.TargetRefs, isReached) {
				continue
			}
			cs := c.conditionsOf(policy, nil)
			if i := len(status.Ancestors); i < len(policy.Status.Ancestors) {
				cs = c.conditionsOf(policy, policy.Status.Ancestors[i].Conditions)
			}
			cs.check("Accepted", notSimulated("BackendTLSPolicy"), "")
			status.Ancestors = append(status.Ancestors, gatewayv1.PolicyAncestorStatus{
				AncestorRef: gatewayv1.ParentReference{
					Group:     new(gatewayv1.Group(gatewayv1.GroupName)),
					Kind:      new(gatewayv1.Kind("Gateway")),
					Namespace: new(gatewayv1.Namespace(gw.Namespace)),
					Name:      gatewayv1.ObjectName(gw.Name),
				},
				ControllerName: gw.class.Spec.ControllerName,
				Conditions:     cs.list,
			})
		}
		err = errors.Join(err, c.writeStatus("BackendTLSPolicy", policy, &policy.Status, &status))
	}
	return err
}

func (gw *gateway) leadsTo(service store.Key) bool {
	for _, l := range gw.listeners {
		for _, route := range l.routes {
			isService := func(ref gatewayv1.HTTPBackendRef) bool {
				return keyOf(ref.Namespace, ref.Name, route.Namespace) == service
			}
			for _, rule := range route.Spec.Rules {
				if slices.ContainsFunc(rule.BackendRefs, isService) {
					return true
				}
			}
		}
	}
	return false
}
