package gatewayapi

import (
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// Selects reports whether a listener has the section name and the port that a reference to its parent asks for, if any.
func Selects(ref gatewayv1.ParentReference, l gatewayv1.Listener) bool {
	return ptr.Deref(ref.SectionName, l.Name) == l.Name && ptr.Deref(ref.Port, l.Port) == l.Port
}
