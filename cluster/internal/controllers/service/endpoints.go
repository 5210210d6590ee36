package service

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/api/store"
)

// maxAddresses is where a real Endpoints object is cut short.
const maxAddresses = 1000

// publishEndpoints keeps the older Endpoints object, which leaves terminating pods out.
func (c *controller) publishEndpoints(service *corev1.Service, groups []group) (err error) {
	var subsets []corev1.EndpointSubset
	for _, g := range groups {
		subset := corev1.EndpointSubset{Ports: g.ports}
		for _, endpoint := range g.endpoints[:min(len(g.endpoints), maxAddresses)] {
			address := corev1.EndpointAddress{
				IP: endpoint.Addresses[0], Hostname: ptr.Deref(endpoint.Hostname, ""), NodeName: endpoint.NodeName, TargetRef: endpoint.TargetRef,
			}
			if *endpoint.Conditions.Ready {
				subset.Addresses = append(subset.Addresses, address)
			} else if !*endpoint.Conditions.Terminating {
				subset.NotReadyAddresses = append(subset.NotReadyAddresses, address)
			}
		}
		if len(subset.Addresses)+len(subset.NotReadyAddresses) > 0 && (len(g.ports) > 0 || len(service.Spec.Ports) == 0) {
			subsets = append(subsets, subset)
		}
	}
	wanted := labelsFor(service, service, labels.Set{"endpoints.kubernetes.io/managed-by": "endpoint-controller"})
	switch existing, ok := c.endpoints.Get(store.KeyOf(service)); {
	case !ok:
		_, err = c.endpoints.Create(&corev1.Endpoints{
			ObjectMeta: metav1.ObjectMeta{Namespace: service.Namespace, Name: service.Name, Labels: wanted, Annotations: c.stamped(nil)}, Subsets: subsets,
		})
	case !maps.Equal(existing.Labels, wanted) || !slices.EqualFunc(existing.Subsets, subsets, isSameSubset):
		_, err = c.endpoints.Edit(existing, func(endpoints *corev1.Endpoints) {
			endpoints.Labels, endpoints.Annotations, endpoints.Subsets = wanted, c.stamped(endpoints.Annotations), subsets
		})
	}
	return err
}

func isSameSubset(a, b corev1.EndpointSubset) bool {
	isSame := func(a, b corev1.EndpointAddress) bool {
		return a.IP == b.IP && a.Hostname == b.Hostname && ptr.Equal(a.NodeName, b.NodeName) && ptr.Equal(a.TargetRef, b.TargetRef)
	}
	return slices.EqualFunc(a.Addresses, b.Addresses, isSame) && slices.EqualFunc(a.NotReadyAddresses, b.NotReadyAddresses, isSame) &&
		equality.Semantic.DeepEqual(a.Ports, b.Ports)
}

// mirror copies the Endpoints that a user wrote for a Service without a selector into slices, which are what routes.
func (c *controller) mirror(service *corev1.Service) error {
	endpoints, ok := c.endpoints.Get(store.KeyOf(service))
	if !ok || endpoints.Labels[discoveryv1.LabelSkipMirror] == "true" || service.Spec.Type == corev1.ServiceTypeExternalName {
		return c.publishSlices(service, nil, mirrorManager, nil)
	}
	var groups []group
	for _, subset := range endpoints.Subsets {
		g := group{ports: subset.Ports}
		for i, addresses := range [][]corev1.EndpointAddress{subset.Addresses, subset.NotReadyAddresses} {
			for _, address := range addresses {
				endpoint := discoveryv1.Endpoint{
					Addresses: []string{address.IP}, Conditions: discoveryv1.EndpointConditions{Ready: ptr.To(i == 0)},
					NodeName: address.NodeName, TargetRef: address.TargetRef,
				}
				if address.Hostname != "" {
					endpoint.Hostname = &address.Hostname
				}
				g.endpoints = append(g.endpoints, endpoint)
			}
		}
		groups = append(groups, g)
	}
	return c.publishSlices(service, endpoints, mirrorManager, groups)
}
