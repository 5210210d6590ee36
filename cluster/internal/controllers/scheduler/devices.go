package scheduler

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/internal/podstate"
)

// devices is the part of dynamic resource allocation that needs no driver. A pod waits for its ResourceClaims, and fits
// nowhere while no ResourceSlice offers a device. Choosing among the devices that are offered is not simulated.
type devices struct {
	resourceClaims control.View[*resourcev1.ResourceClaim]
	deviceClasses  control.View[*resourcev1.DeviceClass]
	resourceSlices control.View[*resourcev1.ResourceSlice]
}

// watchDevices queues a pod when one of its claims is written, or when its status names one that was made for it.
func (s *Scheduler) watchDevices() {
	s.devices = devices{
		resourceClaims: control.ViewOf[*resourcev1.ResourceClaim](s.env, kinds.ResourceClaim),
		deviceClasses:  control.ViewOf[*resourcev1.DeviceClass](s.env, kinds.DeviceClass),
		resourceSlices: control.ViewOf[*resourcev1.ResourceSlice](s.env, kinds.ResourceSlice),
	}
	podsUsing := s.pods.Index(func(pod *corev1.Pod) (keys []string) {
		for _, wanted := range pod.Spec.ResourceClaims {
			keys = append(keys, pod.Namespace+"/"+podstate.ResourceClaimName(pod, wanted))
		}
		return keys
	})
	s.resourceClaims.Observe(func(old, claim *resourcev1.ResourceClaim) {
		for _, pod := range podsUsing(store.KeyOf(control.LastKnown(old, claim)).String()) {
			s.failures = nil
			s.queue.Add(store.KeyOf(pod))
		}
	})
	s.pods.Observe(func(old, pod *corev1.Pod) {
		if old != nil && pod != nil && len(old.Status.ResourceClaimStatuses) != len(pod.Status.ResourceClaimStatuses) {
			s.queue.Add(store.KeyOf(pod))
		}
	})
}

// deviceRequests returns what the pod's claims ask for and have not been given. It reports false while a claim is missing,
// and then the real scheduler does not try the pod or say why.
func (d *devices) deviceRequests(pod *corev1.Pod) (requests []resourcev1.DeviceRequest, ok bool) {
	for _, wanted := range pod.Spec.ResourceClaims {
		claim, exists := d.resourceClaims.Named(pod.Namespace, podstate.ResourceClaimName(pod, wanted))
		if !exists || claim.DeletionTimestamp != nil {
			return nil, false
		}
		if claim.Status.Allocation == nil {
			requests = append(requests, claim.Spec.Devices.Requests...)
		}
	}
	return requests, true
}

// preFilterDevices rejects a pod that asks for a device of a class that does not exist.
func (c *cycleState) preFilterDevices() (rejection string) {
	require := func(request, class string) {
		if _, exists := c.scheduler.deviceClasses.Named("", class); !exists && rejection == "" {
			rejection = fmt.Sprintf("request %s: device class %s does not exist", request, class)
		}
	}
	for _, request := range c.deviceRequests {
		if request.Exactly != nil {
			require(request.Name, request.Exactly.DeviceClassName)
		}
		for _, choice := range request.FirstAvailable {
			require(request.Name+"/"+choice.Name, choice.DeviceClassName)
		}
	}
	return rejection
}

func filterDevices(c *cycleState, _ *nodeInfo) filterStatus {
	if c.scheduler.resourceSlices.Table.Len() == 0 {
		return unresolvable("cannot allocate all claims")
	}
	err := c.scheduler.Assume(c.Pod, "a pod is assumed to get the devices that it claims: they are not chosen, counted or allocated")
	if err != nil {
		return unresolvable(err.Error())
	}
	return filterStatus{}
}
