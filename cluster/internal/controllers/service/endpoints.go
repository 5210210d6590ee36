package service

import (
	"crypto/md5"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/dump"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
)

// addressGroup is a portGroup as the Endpoints object lists it: by IP, and without the pods that are terminating.
type addressGroup struct {
	ports           []corev1.EndpointPort
	ready, notReady *addressList
}

func addressOf(endpoint *discoveryv1.Endpoint) corev1.EndpointAddress {
	return corev1.EndpointAddress{
		IP:        endpoint.Addresses[0],
		Hostname:  ptr.Deref(endpoint.Hostname, ""),
		NodeName:  endpoint.NodeName,
		TargetRef: endpoint.TargetRef,
	}
}

func (c *controller) addressGroups(service *corev1.Service, groups []portGroup) (converted []addressGroup) {
	for _, g := range groups {
		if len(g.ports) == 0 && len(service.Spec.Ports) > 0 {
			continue
		}
		group := addressGroup{ports: c.sortedByHash(g.ports), ready: newAddressList(), notReady: newAddressList()}
		group.replace(nil, g.endpoints)
		converted = append(converted, group)
	}
	return converted
}

// sortedByHash returns ports in the order that the real controller gives them.
func (c *controller) sortedByHash(ports []corev1.EndpointPort) []corev1.EndpointPort {
	hash := func(port corev1.EndpointPort) string {
		return c.portHashes.Get(port, func() string { return fmt.Sprintf("%x", md5.Sum([]byte(dump.ForHash(port)))) })
	}
	return slices.SortedFunc(slices.Values(ports), func(a, b corev1.EndpointPort) int { return strings.Compare(hash(a), hash(b)) })
}

// addressesOf sorts endpoints into the two lists of an Endpoints object.
func addressesOf(endpoints []discoveryv1.Endpoint) (ready, notReady []corev1.EndpointAddress) {
	ready = make([]corev1.EndpointAddress, 0, len(endpoints))
	for i := range endpoints {
		switch endpoint := &endpoints[i]; {
		case *endpoint.Conditions.Ready:
			ready = append(ready, addressOf(endpoint))
		case !*endpoint.Conditions.Terminating:
			notReady = append(notReady, addressOf(endpoint))
		}
	}
	return ready, notReady
}

// replace brings the group up to date. It reports whether that can show in an Endpoints object that has no other group.
func (g addressGroup) replace(removed, added []discoveryv1.Endpoint) (shows bool) {
	wasTruncated := g.ready.len()+g.notReady.len() > maxAddresses
	removedReady, removedNotReady := addressesOf(removed)
	addedReady, addedNotReady := addressesOf(added)
	readyShows := g.ready.replace(removedReady, addedReady)
	notReadyShows := g.notReady.replace(removedNotReady, addedNotReady) && g.ready.len() < maxAddresses
	return readyShows || notReadyShows || wasTruncated != (g.ready.len()+g.notReady.len() > maxAddresses)
}

// subsetsOf lists as many addresses as there is room for. Ready ones come first, and groups share the room by their size.
func subsetsOf(groups []addressGroup) (subsets []corev1.EndpointSubset, isTruncated bool) {
	var ready, notReady int
	for _, g := range groups {
		ready += g.ready.len()
		notReady += g.notReady.len()
	}
	nextReady := share(maxAddresses, ready)
	nextNotReady := share(max(maxAddresses-ready, 0), notReady)
	for _, g := range groups {
		if g.ready.len()+g.notReady.len() > 0 {
			subsets = append(subsets, corev1.EndpointSubset{Ports: g.ports, Addresses: nextReady(g.ready), NotReadyAddresses: nextNotReady(g.notReady)})
		}
	}
	return subsets, ready+notReady > maxAddresses
}

// share returns a function that returns each list's part of the room. Parts are rounded up, at the cost of the last.
func share(room, total int) func(*addressList) []corev1.EndpointAddress {
	left := room
	return func(list *addressList) []corev1.EndpointAddress {
		count := list.len()
		if total > room {
			count = min((count*room+total-1)/total, left)
			left -= count
		}
		return list.first(count)
	}
}

// syncEndpoints keeps the older Endpoints object.
func (c *controller) syncEndpoints(service *corev1.Service, groups []addressGroup) (err error) {
	subsets, isTruncated := subsetsOf(groups)
	annotate := func(annotations map[string]string) map[string]string {
		annotations = c.withTriggerTime(annotations)
		delete(annotations, corev1.EndpointsOverCapacity)
		if isTruncated {
			annotations[corev1.EndpointsOverCapacity] = "truncated"
		}
		return annotations
	}
	wanted := labelsFor(service, service, labels.Set{"endpoints.kubernetes.io/managed-by": "endpoint-controller"})
	existing, ok := c.endpoints.Get(store.KeyOf(service))
	switch {
	case !ok:
		_, err = c.endpoints.Create(&corev1.Endpoints{
			ObjectMeta: metav1.ObjectMeta{
				Namespace:   service.Namespace,
				Name:        service.Name,
				Labels:      wanted,
				Annotations: annotate(nil),
			},
			Subsets: subsets,
		})
	case !maps.Equal(existing.Labels, wanted) || !slices.EqualFunc(existing.Subsets, subsets, subsetsEqual) ||
		isTruncated != metav1.HasAnnotation(existing.ObjectMeta, corev1.EndpointsOverCapacity):
		updated := *existing
		updated.Labels = wanted
		updated.Annotations = annotate(existing.Annotations)
		updated.Subsets = subsets
		err = c.api.Replace(kinds.Endpoints, &updated)
	}
	return err
}

func subsetsEqual(a, b corev1.EndpointSubset) bool {
	isSame := func(a, b corev1.EndpointAddress) bool {
		return a.IP == b.IP && a.Hostname == b.Hostname && (a.NodeName == b.NodeName || ptr.Equal(a.NodeName, b.NodeName)) &&
			(a.TargetRef == b.TargetRef || ptr.Equal(a.TargetRef, b.TargetRef))
	}
	return slices.EqualFunc(a.Addresses, b.Addresses, isSame) &&
		slices.EqualFunc(a.NotReadyAddresses, b.NotReadyAddresses, isSame) &&
		equality.Semantic.DeepEqual(a.Ports, b.Ports)
}

// mirrorEndpoints copies the Endpoints that a user wrote for a Service without a selector into slices, which traffic follows.
func (c *controller) mirrorEndpoints(service *corev1.Service) error {
	endpoints, ok := c.endpoints.Get(store.KeyOf(service))
	if !ok || endpoints.Labels[discoveryv1.LabelSkipMirror] == "true" || service.Spec.Type == corev1.ServiceTypeExternalName {
		return c.syncSlices(service, nil, mirrorManager, nil)
	}
	var groups []portGroup
	for _, subset := range endpoints.Subsets {
		g := portGroup{ports: subset.Ports}
		for _, address := range subset.Addresses {
			g.endpoints = append(g.endpoints, mirroredEndpoint(address, true))
		}
		for _, address := range subset.NotReadyAddresses {
			g.endpoints = append(g.endpoints, mirroredEndpoint(address, false))
		}
		groups = append(groups, g)
	}
	return c.syncSlices(service, endpoints, mirrorManager, groups)
}

func mirroredEndpoint(address corev1.EndpointAddress, ready bool) discoveryv1.Endpoint {
	endpoint := discoveryv1.Endpoint{
		Addresses:  []string{address.IP},
		Conditions: discoveryv1.EndpointConditions{Ready: &ready},
		NodeName:   address.NodeName,
		TargetRef:  address.TargetRef,
	}
	if address.Hostname != "" {
		endpoint.Hostname = &address.Hostname
	}
	return endpoint
}
