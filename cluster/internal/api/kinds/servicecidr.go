package kinds

import (
	"net/netip"
	"path"
	"strings"
	"time"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/starkube/starkube/cluster/internal/api/kinds/check"
)

// ServiceCIDR is a range of addresses for Services. It is only stored: the range in use is fixed.
var ServiceCIDR = define(definition[networkingv1.ServiceCIDR]{
	gvk:          networkingv1.SchemeGroupVersion.WithKind("ServiceCIDR"),
	plural:       "servicecidrs",
	clusterScope: true,
	status:       statusAt(func(r *networkingv1.ServiceCIDR) *networkingv1.ServiceCIDRStatus { return &r.Status }),
	validate: func(root check.At, r *networkingv1.ServiceCIDR) {
		at := root.In("spec", "cidrs")
		if len(r.Spec.CIDRs) == 0 {
			at.Required("at least one CIDR required")
		}
		for i, cidr := range r.Spec.CIDRs {
			at.Add(validation.IsValidCIDR(at.Index(i).Path(), cidr))
		}
	},
	columns: "Name, CIDRs, Age",
	cells: func(r *networkingv1.ServiceCIDR, now time.Time) []any {
		return []any{r.Name, strings.Join(r.Spec.CIDRs, ","), age(r, now)}
	},
})

// IPAddress records who holds an address. It is only stored: a Service's address is kept in the Service.
var IPAddress = define(definition[networkingv1.IPAddress]{
	gvk:          networkingv1.SchemeGroupVersion.WithKind("IPAddress"),
	plural:       "ipaddresses",
	shortNames:   []string{"ip"},
	clusterScope: true,
	name: func(name string, _ bool) []string {
		if _, err := netip.ParseAddr(name); err != nil {
			return []string{err.Error()}
		}
		return nil
	},
	validate: func(root check.At, address *networkingv1.IPAddress) {
		if address.Spec.ParentRef == nil {
			root.In("spec", "parentRef").Required("")
		}
	},
	columns: "Name, ParentRef",
	cells: func(address *networkingv1.IPAddress, _ time.Time) []any {
		parent := address.Spec.ParentRef
		owner := schema.GroupResource{Group: parent.Group, Resource: parent.Resource}
		return []any{address.Name, path.Join(strings.ToLower(owner.String()), parent.Namespace, parent.Name)}
	},
})
