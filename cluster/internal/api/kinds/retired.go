package kinds

import (
	"encoding/json"
	"fmt"
	"sync"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1beta1 "k8s.io/api/batch/v1beta1"
	coordinationv1beta1 "k8s.io/api/coordination/v1beta1"
	discoveryv1beta1 "k8s.io/api/discovery/v1beta1"
	eventsv1beta1 "k8s.io/api/events/v1beta1"
	extensionsv1beta1 "k8s.io/api/extensions/v1beta1"
	flowcontrolv1beta1 "k8s.io/api/flowcontrol/v1beta1"
	flowcontrolv1beta2 "k8s.io/api/flowcontrol/v1beta2"
	flowcontrolv1beta3 "k8s.io/api/flowcontrol/v1beta3"
	networkingv1beta1 "k8s.io/api/networking/v1beta1"
	nodev1beta1 "k8s.io/api/node/v1beta1"
	policyv1beta1 "k8s.io/api/policy/v1beta1"
	rbacv1beta1 "k8s.io/api/rbac/v1beta1"
	schedulingv1beta1 "k8s.io/api/scheduling/v1beta1"
	storagev1beta1 "k8s.io/api/storage/v1beta1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Retired lists the beta versions that older releases served by default, the newer of a resource first.
var Retired = sync.OnceValue(func() []*Kind {
	ingress := beta(Ingress, networkingv1beta1.SchemeGroupVersion, ingressFromBeta, ingressToBeta)
	level := beta(PriorityLevelConfiguration, flowcontrolv1beta2.SchemeGroupVersion, levelFromBeta, levelToBeta)
	return []*Kind{
		alike[eventsv1beta1.Event](EventV1, eventsv1beta1.SchemeGroupVersion),
		autoscalerV2beta2(),
		alike[batchv1beta1.CronJob](CronJob, batchv1beta1.SchemeGroupVersion),
		alike[networkingv1beta1.IngressClass](IngressClass, networkingv1beta1.SchemeGroupVersion),
		ingress,
		alike[extensionsv1beta1.Ingress](ingress, extensionsv1beta1.SchemeGroupVersion),
		alike[policyv1beta1.PodDisruptionBudget](PodDisruptionBudget, policyv1beta1.SchemeGroupVersion),
		alike[rbacv1beta1.ClusterRoleBinding](ClusterRoleBinding, rbacv1beta1.SchemeGroupVersion),
		alike[rbacv1beta1.ClusterRole](ClusterRole, rbacv1beta1.SchemeGroupVersion),
		alike[rbacv1beta1.RoleBinding](RoleBinding, rbacv1beta1.SchemeGroupVersion),
		alike[rbacv1beta1.Role](Role, rbacv1beta1.SchemeGroupVersion),
		alike[storagev1beta1.CSIDriver](CSIDriver, storagev1beta1.SchemeGroupVersion),
		alike[storagev1beta1.CSINode](CSINode, storagev1beta1.SchemeGroupVersion),
		alike[storagev1beta1.CSIStorageCapacity](CSIStorageCapacity, storagev1beta1.SchemeGroupVersion),
		alike[storagev1beta1.StorageClass](StorageClass, storagev1beta1.SchemeGroupVersion),
		alike[storagev1beta1.VolumeAttachment](VolumeAttachment, storagev1beta1.SchemeGroupVersion),
		alike[schedulingv1beta1.PriorityClass](PriorityClass, schedulingv1beta1.SchemeGroupVersion),
		alike[coordinationv1beta1.Lease](Lease, coordinationv1beta1.SchemeGroupVersion),
		alike[nodev1beta1.RuntimeClass](RuntimeClass, nodev1beta1.SchemeGroupVersion),
		beta(EndpointSlice, discoveryv1beta1.SchemeGroupVersion, sliceFromBeta, sliceToBeta),
		alike[flowcontrolv1beta3.FlowSchema](FlowSchema, flowcontrolv1beta3.SchemeGroupVersion),
		alike[flowcontrolv1beta3.PriorityLevelConfiguration](PriorityLevelConfiguration, flowcontrolv1beta3.SchemeGroupVersion),
		alike[flowcontrolv1beta2.FlowSchema](FlowSchema, flowcontrolv1beta2.SchemeGroupVersion),
		level,
		alike[flowcontrolv1beta1.FlowSchema](FlowSchema, flowcontrolv1beta1.SchemeGroupVersion),
		alike[flowcontrolv1beta1.PriorityLevelConfiguration](level, flowcontrolv1beta1.SchemeGroupVersion),
	}
})

// alike describes a version whose JSON has the shape of another's.
func alike[S any, P pointerTo[S]](model *Kind, version schema.GroupVersion) *Kind {
	return servedAs(model.Stored(), version,
		func(obj P) Object {
			modelled := withKind(recast(obj, model.New()), model.GroupVersionKind)
			if model.Conversion == nil {
				return modelled
			}
			return model.Conversion.ToStored(modelled)
		},
		func(obj Object) P {
			if model.Conversion != nil {
				obj = model.Conversion.FromStored(obj)
			}
			return recast(obj, P(new(S)))
		})
}

// beta describes a version whose JSON is mostly that of the stored one. The functions copy the rest.
func beta[S any, P pointerTo[S], T Object](stored *Kind, version schema.GroupVersion, toStored func(P, T), fromStored func(T, P)) *Kind {
	return servedAs(stored, version,
		func(from P) T {
			to := recast(from, stored.New().(T))
			toStored(from, to)
			return to
		},
		func(from T) P {
			to := recast(from, P(new(S)))
			fromStored(from, to)
			return to
		})
}

// recast copies the fields that have the same JSON name.
func recast[T any](from Object, to T) T {
	data, err := json.Marshal(from)
	if err == nil {
		err = json.Unmarshal(data, to)
	}
	if err != nil {
		panic(fmt.Sprintf("%T does not have the shape of %T: %v", from, to, err))
	}
	return to
}

// autoscalerV2beta2 has no Go type or lifecycle data in k8s.io/api any more. Its fields are those of version 2.
func autoscalerV2beta2() *Kind {
	version := schema.GroupVersion{Group: autoscalingv2.GroupName, Version: "v2beta2"}
	kind := alike[autoscalingv2.HorizontalPodAutoscaler](HorizontalPodAutoscaler, version)
	kind.Lifecycle = Lifecycle{Introduced: 12, Deprecated: 23, Removed: 26}
	kind.Deprecation = "autoscaling/v2beta2 HorizontalPodAutoscaler is deprecated in v1.23+, unavailable in v1.26+; " +
		"use autoscaling/v2 HorizontalPodAutoscaler"
	return kind
}
