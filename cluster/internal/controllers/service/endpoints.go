package service

import (
	"iter"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
)

// maxAddresses is where a real Endpoints object is cut short.
const maxAddresses = 1000

// addressGroup is a portGroup whose endpoints need not be copied to be listed.
type addressGroup struct {
	ports     []corev1.EndpointPort
	endpoints iter.Seq[*discoveryv1.Endpoint]
	count     int
}

func addressGroups(groups []portGroup) (converted []addressGroup) {
	for _, g := range groups {
		endpoints := func(yield func(*discoveryv1.Endpoint) bool) {
			for i := range g.endpoints {
				if !yield(&g.endpoints[i]) {
					return
				}
			}
		}
		converted = append(converted, addressGroup{ports: g.ports, endpoints: endpoints, count: len(g.endpoints)})
	}
	return converted
}

// syncEndpoints keeps the older Endpoints object, which leaves terminating pods out.
func (c *controller) syncEndpoints(service *corev1.Service, groups []addressGroup) (err error) {
	var subsets []corev1.EndpointSubset
	for _, g := range groups {
		subset := corev1.EndpointSubset{Ports: g.ports}
		left := min(g.count, maxAddresses)
		for endpoint := range g.endpoints {
			if left == 0 {
				break
			}
			address := corev1.EndpointAddress{
				IP:        endpoint.Addresses[0],
				Hostname:  ptr.Deref(endpoint.Hostname, ""),
				NodeName:  endpoint.NodeName,
				TargetRef: endpoint.TargetRef,
			}
			if *endpoint.Conditions.Ready {
				subset.Addresses = append(slices.Grow(subset.Addresses, left), address)
			} else if !*endpoint.Conditions.Terminating {
				subset.NotReadyAddresses = append(subset.NotReadyAddresses, address)
			}
			left--
		}
		if len(subset.Addresses)+len(subset.NotReadyAddresses) > 0 && (len(g.ports) > 0 || len(service.Spec.Ports) == 0) {
			subsets = append(subsets, subset)
		}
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
				Annotations: c.withTriggerTime(nil),
			},
			Subsets: subsets,
		})
	case !maps.Equal(existing.Labels, wanted) || !slices.EqualFunc(existing.Subsets, subsets, subsetsEqual):
		updated := *existing
		updated.Labels = wanted
		updated.Annotations = c.withTriggerTime(existing.Annotations)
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
