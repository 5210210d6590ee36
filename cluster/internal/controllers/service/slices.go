package service

import (
	"errors"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/api/apiserver"
	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/internal/podstate"
)

const (
	sliceManager  = "endpointslice-controller.k8s.io"
	mirrorManager = "endpointslicemirroring-controller.k8s.io"
)

// portGroup is the endpoints that have the same ports. There are several when a named port differs between pods.
type portGroup struct {
	ports     []corev1.EndpointPort
	endpoints []discoveryv1.Endpoint
}

// groupByPorts makes an endpoint of each pod that has an IP and has not finished, or only just, and groups them by the
// numbers that the Service's target ports have in them. It overwrites the list of pods.
func (c *controller) groupByPorts(service *corev1.Service, pods []*corev1.Pod, justFinished sets.Set[string]) (groups []portGroup) {
	pods = slices.DeleteFunc(pods, func(pod *corev1.Pod) bool {
		return pod.Status.PodIP == "" || podstate.IsFinished(pod) && !justFinished.Has(pod.Name)
	})
	var ports []corev1.EndpointPort
	for n, pod := range pods {
		ports = ports[:0]
		for _, port := range service.Spec.Ports {
			if number := podstate.Port(pod, port.TargetPort, port.Protocol); number != 0 {
				ports = append(ports, corev1.EndpointPort{
					Name:        port.Name,
					Port:        number,
					Protocol:    port.Protocol,
					AppProtocol: port.AppProtocol,
				})
			}
		}
		i := slices.IndexFunc(groups, func(g portGroup) bool { return slices.Equal(g.ports, ports) })
		if i < 0 {
			i = len(groups)
			groups = append(groups, portGroup{
				ports:     append([]corev1.EndpointPort(nil), ports...),
				endpoints: make([]discoveryv1.Endpoint, 0, len(pods)-n),
			})
		}
		groups[i].endpoints = append(groups[i].endpoints, c.endpointOf(service, pod))
	}
	return groups
}

func (c *controller) endpointOf(service *corev1.Service, pod *corev1.Pod) discoveryv1.Endpoint {
	// What the endpoint points to is allocated in one piece, since there is one for every pod.
	values := &struct {
		addresses                   [1]string
		node                        string
		target                      corev1.ObjectReference
		ready, serving, terminating bool
	}{
		addresses:   [1]string{pod.Status.PodIP},
		node:        pod.Spec.NodeName,
		serving:     podstate.IsReady(pod),
		terminating: pod.DeletionTimestamp != nil,
		target:      corev1.ObjectReference{Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID},
	}
	values.ready = values.serving && !values.terminating || service.Spec.PublishNotReadyAddresses
	endpoint := discoveryv1.Endpoint{
		Addresses: values.addresses[:],
		NodeName:  &values.node,
		TargetRef: &values.target,
		Conditions: discoveryv1.EndpointConditions{
			Ready:       &values.ready,
			Serving:     &values.serving,
			Terminating: &values.terminating,
		},
	}
	if pod.Spec.Hostname != "" && pod.Spec.Subdomain == service.Name {
		endpoint.Hostname = ptr.To(pod.Spec.Hostname)
	}
	if zone := c.zones[pod.Spec.NodeName]; zone != "" {
		endpoint.Zone = ptr.To(zone)
	}
	if service.Spec.TrafficDistribution != nil && values.ready {
		endpoint.Hints = hintsFor(*service.Spec.TrafficDistribution, &endpoint)
	}
	return endpoint
}

// hintsFor returns the hints that keep traffic in an endpoint's zone, or on its node.
func hintsFor(distribution string, endpoint *discoveryv1.Endpoint) *discoveryv1.EndpointHints {
	var hints discoveryv1.EndpointHints
	if endpoint.Zone != nil {
		hints.ForZones = []discoveryv1.ForZone{{Name: *endpoint.Zone}}
	}
	if distribution == corev1.ServiceTrafficDistributionPreferSameNode {
		hints.ForNodes = []discoveryv1.ForNode{{Name: *endpoint.NodeName}}
	}
	if hints.ForZones == nil && hints.ForNodes == nil {
		return nil
	}
	return &hints
}

// syncSlices makes the slices that manager keeps for the Service hold the groups, reusing existing ones where it can. A
// Service with a selector always has at least one.
func (c *controller) syncSlices(service *corev1.Service, owner kinds.Object, manager string, groups []portGroup) (err error) {
	if len(groups) == 0 && manager == sliceManager {
		groups = []portGroup{{}}
	}
	var reusable []*discoveryv1.EndpointSlice
	for _, slice := range c.slicesOf(store.KeyOf(service).String()) {
		switch {
		case isManagedBy(slice, manager) && owner != nil && metav1.IsControlledBy(slice, owner):
			reusable = append(reusable, slice)
		case isManagedBy(slice, manager) || isManagedBy(slice, mirrorManager): // a Service that loses its selector keeps its last slices
			err = errors.Join(err, c.slices.Delete(slice))
		}
	}
	for _, g := range groups {
		for _, content := range distribute(g.endpoints, reusable) {
			reusable = slices.DeleteFunc(reusable, func(slice *discoveryv1.EndpointSlice) bool { return slice == content.slice })
			if content.slice == nil && service.DeletionTimestamp != nil {
				continue // the garbage collector would only delete it again
			}
			wanted := newSlice(service, owner, manager, g.ports, content.endpoints)
			if manager == sliceManager {
				wanted.Annotations = c.withTriggerTime(nil)
			}
			err = errors.Join(err, c.createOrUpdateSlice(content.slice, wanted))
		}
	}
	for _, slice := range reusable {
		err = errors.Join(err, c.slices.Delete(slice))
	}
	return err
}

func (c *controller) createOrUpdateSlice(slice, wanted *discoveryv1.EndpointSlice) (err error) {
	switch {
	case slice == nil:
		_, err = c.slices.Create(wanted)
	case !slices.EqualFunc(slice.Endpoints, wanted.Endpoints, endpointsEqual) || !maps.Equal(slice.Labels, wanted.Labels) ||
		!equality.Semantic.DeepEqual(slice.Ports, wanted.Ports):
		updated := *slice
		updated.Labels = wanted.Labels
		updated.Annotations = wanted.Annotations
		updated.Ports = wanted.Ports
		updated.Endpoints = wanted.Endpoints
		if isManagedBy(wanted, sliceManager) {
			return c.api.Replace(kinds.EndpointSlice, &updated)
		}
		_, err = c.api.Update(kinds.EndpointSlice, updated.DeepCopy(), apiserver.Options{}) // a user's addresses may not suit a slice
	}
	return err
}

// endpointsEqual compares what this controller writes. Reflection would take most of the time of a large rollout.
func endpointsEqual(a, b discoveryv1.Endpoint) bool {
	if a.TargetRef != nil && a.TargetRef == b.TargetRef && a.Conditions == b.Conditions {
		return true // one is a copy of the other
	}
	return slices.Equal(a.Addresses, b.Addresses) && ptr.Equal(a.Conditions.Ready, b.Conditions.Ready) &&
		ptr.Equal(a.Conditions.Serving, b.Conditions.Serving) && ptr.Equal(a.Conditions.Terminating, b.Conditions.Terminating) &&
		ptr.Equal(a.Hostname, b.Hostname) && ptr.Equal(a.NodeName, b.NodeName) && ptr.Equal(a.Zone, b.Zone) &&
		ptr.Equal(a.TargetRef, b.TargetRef) && (a.Hints == b.Hints || equality.Semantic.DeepEqual(a.Hints, b.Hints))
}

func newSlice(
	service *corev1.Service, owner kinds.Object, manager string, ports []corev1.EndpointPort, endpoints []discoveryv1.Endpoint,
) *discoveryv1.EndpointSlice {
	slice := &discoveryv1.EndpointSlice{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:    service.Namespace,
			GenerateName: service.Name + "-",
			Labels: labelsFor(service, owner, labels.Set{
				discoveryv1.LabelServiceName: service.Name,
				discoveryv1.LabelManagedBy:   manager,
			}),
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(owner, owner.GetObjectKind().GroupVersionKind())},
		},
		AddressType: discoveryv1.AddressTypeIPv4,
		Endpoints:   endpoints,
	}
	for _, port := range ports {
		slice.Ports = append(slice.Ports, discoveryv1.EndpointPort{
			Name:        &port.Name,
			Port:        &port.Port,
			Protocol:    &port.Protocol,
			AppProtocol: port.AppProtocol,
		})
	}
	return slice
}

// labelsFor returns the labels of the source, a Service or its Endpoints, with the controller's own added.
func labelsFor(service *corev1.Service, source kinds.Object, own labels.Set) labels.Set {
	if service.Spec.ClusterIP == corev1.ClusterIPNone {
		own[corev1.IsHeadlessService] = ""
	}
	return labels.Merge(source.GetLabels(), own)
}

func isManagedBy(slice *discoveryv1.EndpointSlice, manager string) bool {
	return slice.Labels[discoveryv1.LabelManagedBy] == manager
}
