package kinds

import (
	"cmp"
	"strings"
	"time"

	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/api/kinds/check"
)

// The kinds of dynamic resource allocation are stored, and pods wait for them, but no device is ever allocated.
var (
	DeviceClass = define(definition[resourcev1.DeviceClass]{
		gvk:          resourcev1.SchemeGroupVersion.WithKind("DeviceClass"),
		plural:       "deviceclasses",
		clusterScope: true,
		spec:         func(class *resourcev1.DeviceClass) any { return &class.Spec },
		columns:      "Name, Age",
		cells:        func(class *resourcev1.DeviceClass, now time.Time) []any { return []any{class.Name, age(class, now)} },
	})
	ResourceClaim = define(definition[resourcev1.ResourceClaim]{
		gvk:      resourcev1.SchemeGroupVersion.WithKind("ResourceClaim"),
		plural:   "resourceclaims",
		status:   statusAt(func(claim *resourcev1.ResourceClaim) *resourcev1.ResourceClaimStatus { return &claim.Status }),
		defaults: func(claim *resourcev1.ResourceClaim) { defaultDeviceRequests(claim.Spec.Devices.Requests) },
		validateChange: func(root check.At, claim, old *resourcev1.ResourceClaim) {
			root.In("spec").Immutable(claim.Spec, old.Spec)
		},
		columns: "Name, State, Age",
		cells: func(claim *resourcev1.ResourceClaim, now time.Time) []any {
			var states []string
			if claim.DeletionTimestamp != nil {
				states = append(states, "deleted")
			}
			if claim.Status.Allocation != nil {
				states = append(states, "allocated")
			}
			if len(claim.Status.ReservedFor) > 0 {
				states = append(states, "reserved")
			}
			return []any{claim.Name, cmp.Or(strings.Join(states, ","), "pending"), age(claim, now)}
		},
	})
	ResourceClaimTemplate = define(definition[resourcev1.ResourceClaimTemplate]{
		gvk:      resourcev1.SchemeGroupVersion.WithKind("ResourceClaimTemplate"),
		plural:   "resourceclaimtemplates",
		defaults: func(t *resourcev1.ResourceClaimTemplate) { defaultDeviceRequests(t.Spec.Spec.Devices.Requests) },
		validateChange: func(root check.At, t, old *resourcev1.ResourceClaimTemplate) {
			root.In("spec").Immutable(t.Spec, old.Spec)
		},
		columns: "Name, Age",
		cells:   func(t *resourcev1.ResourceClaimTemplate, now time.Time) []any { return []any{t.Name, age(t, now)} },
	})
	ResourceSlice = define(definition[resourcev1.ResourceSlice]{
		gvk:          resourcev1.SchemeGroupVersion.WithKind("ResourceSlice"),
		plural:       "resourceslices",
		clusterScope: true,
		spec:         func(slice *resourcev1.ResourceSlice) any { return &slice.Spec },
		columns:      "Name, Node, Driver, Pool, Age",
		cells: func(slice *resourcev1.ResourceSlice, now time.Time) []any {
			return []any{slice.Name, ptr.Deref(slice.Spec.NodeName, ""), slice.Spec.Driver, slice.Spec.Pool.Name, age(slice, now)}
		},
		fields: func(slice *resourcev1.ResourceSlice) fields.Set {
			return fields.Set{"spec.nodeName": ptr.Deref(slice.Spec.NodeName, ""), "spec.driver": slice.Spec.Driver}
		},
	})
)

func defaultDeviceRequests(requests []resourcev1.DeviceRequest) {
	oneDevice := func(mode *resourcev1.DeviceAllocationMode, count *int64) {
		if check.Fill(mode, resourcev1.DeviceAllocationModeExactCount); *mode == resourcev1.DeviceAllocationModeExactCount {
			check.Fill(count, 1)
		}
	}
	for _, request := range requests {
		if request.Exactly != nil {
			oneDevice(&request.Exactly.AllocationMode, &request.Exactly.Count)
		}
		for i := range request.FirstAvailable {
			oneDevice(&request.FirstAvailable[i].AllocationMode, &request.FirstAvailable[i].Count)
		}
	}
}
