package gatewayapi

import (
	"slices"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// Grants reports whether a ReferenceGrant lets the objects of one of Gateway API's kinds, in a namespace, refer to an
// object of a core kind.
func Grants(grant *gatewayv1.ReferenceGrant, fromKind, fromNamespace, toKind, toNamespace, toName string) bool {
	from := gatewayv1.ReferenceGrantFrom{
		Group:     gatewayv1.GroupName,
		Kind:      gatewayv1.Kind(fromKind),
		Namespace: gatewayv1.Namespace(fromNamespace),
	}
	isTarget := func(to gatewayv1.ReferenceGrantTo) bool {
		return to.Group == "" && string(to.Kind) == toKind && (to.Name == nil || string(*to.Name) == toName)
	}
	return grant.Namespace == toNamespace && slices.Contains(grant.Spec.From, from) && slices.ContainsFunc(grant.Spec.To, isTarget)
}
