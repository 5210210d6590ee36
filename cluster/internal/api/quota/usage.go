package quota

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime/schema"
	resourcehelper "k8s.io/component-helpers/resource"
	volumehelper "k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/internal/podstate"
)

// Charge is what an object counts for under a quota: only the resources that the quota limits, and nothing if the
// object is nil or outside the quota's scopes.
func Charge(quota *corev1.ResourceQuota, kind schema.GroupResource, obj store.Object) corev1.ResourceList {
	if obj == nil || !InScope(quota, obj) {
		return nil
	}
	charge := usage(kind, obj)
	for name := range charge {
		if _, limited := quota.Spec.Hard[name]; !limited {
			delete(charge, name)
		}
	}
	return charge
}

func count(n int) resource.Quantity { return *resource.NewQuantity(int64(n), resource.DecimalSI) }

func usage(kind schema.GroupResource, obj store.Object) corev1.ResourceList {
	used := corev1.ResourceList{corev1.ResourceName("count/" + kind.String()): count(1)}
	if kind.Group == "" {
		used[corev1.ResourceName(kind.Resource)] = count(1)
	}
	switch obj := obj.(type) {
	case *corev1.Pod:
		addPod(used, obj)
	case *corev1.Service:
		addService(used, &obj.Spec)
	case *corev1.PersistentVolumeClaim:
		size := obj.Spec.Resources.Requests.Storage().DeepCopy()
		size.RoundUp(0)
		class := corev1.ResourceName(volumehelper.GetPersistentVolumeClaimClass(obj) + ".storageclass.storage.k8s.io/")
		used[corev1.ResourceRequestsStorage], used[class+corev1.ResourceRequestsStorage] = size, size
		used[class+corev1.ResourcePersistentVolumeClaims] = count(1)
	}
	return used
}

func addPod(used corev1.ResourceList, pod *corev1.Pod) {
	if podstate.IsFinished(pod) {
		delete(used, corev1.ResourcePods)
		return
	}
	for name, amount := range resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{}) {
		if used["requests."+name] = amount; !strings.Contains(string(name), "/") {
			used[name] = amount
		}
	}
	for name, amount := range resourcehelper.PodLimits(pod, resourcehelper.PodResourcesOptions{}) {
		if !strings.Contains(string(name), "/") {
			used["limits."+name] = amount
		}
	}
}

func addService(used corev1.ResourceList, spec *corev1.ServiceSpec) {
	if spec.Type == corev1.ServiceTypeLoadBalancer {
		used[corev1.ResourceServicesLoadBalancers] = count(1)
	}
	if spec.Type == corev1.ServiceTypeLoadBalancer || spec.Type == corev1.ServiceTypeNodePort {
		used[corev1.ResourceServicesNodePorts] = count(len(slices.DeleteFunc(slices.Clone(spec.Ports), func(port corev1.ServicePort) bool {
			return port.NodePort == 0 && !ptr.Deref(spec.AllocateLoadBalancerNodePorts, true)
		})))
	}
}
