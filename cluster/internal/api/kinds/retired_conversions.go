package kinds

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	discoveryv1beta1 "k8s.io/api/discovery/v1beta1"
	flowcontrolv1 "k8s.io/api/flowcontrol/v1"
	flowcontrolv1beta2 "k8s.io/api/flowcontrol/v1beta2"
	networkingv1 "k8s.io/api/networking/v1"
	networkingv1beta1 "k8s.io/api/networking/v1beta1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/api/kinds/check"
)

func ingressFromBeta(from *networkingv1beta1.Ingress, to *networkingv1.Ingress) {
	to.Spec.DefaultBackend = backendFromBeta(from.Spec.Backend)
	for i, rule := range from.Spec.Rules {
		if rule.HTTP == nil {
			continue
		}
		for j, route := range rule.HTTP.Paths {
			converted := &to.Spec.Rules[i].HTTP.Paths[j]
			converted.Backend = *backendFromBeta(&route.Backend)
			check.Default(&converted.PathType, networkingv1.PathTypeImplementationSpecific)
		}
	}
}

func ingressToBeta(from *networkingv1.Ingress, to *networkingv1beta1.Ingress) {
	to.Spec.Backend = backendToBeta(from.Spec.DefaultBackend)
	for i, rule := range from.Spec.Rules {
		if rule.HTTP == nil {
			continue
		}
		for j, route := range rule.HTTP.Paths {
			to.Spec.Rules[i].HTTP.Paths[j].Backend = *backendToBeta(&route.Backend)
		}
	}
}

func backendFromBeta(from *networkingv1beta1.IngressBackend) *networkingv1.IngressBackend {
	if from == nil {
		return nil
	}
	to := &networkingv1.IngressBackend{Resource: from.Resource}
	port := networkingv1.ServiceBackendPort{Name: from.ServicePort.StrVal, Number: from.ServicePort.IntVal}
	if from.ServiceName != "" || port != (networkingv1.ServiceBackendPort{}) {
		to.Service = &networkingv1.IngressServiceBackend{Name: from.ServiceName, Port: port}
	}
	return to
}

func backendToBeta(from *networkingv1.IngressBackend) *networkingv1beta1.IngressBackend {
	if from == nil {
		return nil
	}
	to := &networkingv1beta1.IngressBackend{Resource: from.Resource}
	if service := from.Service; service != nil {
		to.ServiceName = service.Name
		to.ServicePort = intstr.FromInt32(service.Port.Number)
		if service.Port.Name != "" {
			to.ServicePort = intstr.FromString(service.Port.Name)
		}
	}
	return to
}

func sliceFromBeta(from *discoveryv1beta1.EndpointSlice, to *discoveryv1.EndpointSlice) {
	for i, endpoint := range from.Endpoints {
		if zone, set := endpoint.Topology[corev1.LabelTopologyZone]; set {
			to.Endpoints[i].Zone = &zone
			delete(endpoint.Topology, corev1.LabelTopologyZone)
		}
		to.Endpoints[i].DeprecatedTopology = endpoint.Topology
	}
}

func sliceToBeta(from *discoveryv1.EndpointSlice, to *discoveryv1beta1.EndpointSlice) {
	for i, endpoint := range from.Endpoints {
		topology := map[string]string{}
		if endpoint.NodeName != nil {
			topology[corev1.LabelHostname] = *endpoint.NodeName
		}
		if endpoint.Zone != nil {
			topology[corev1.LabelTopologyZone] = *endpoint.Zone
		}
		maps.Copy(topology, endpoint.DeprecatedTopology)
		to.Endpoints[i].Topology = topology
	}
}

func levelFromBeta(from *flowcontrolv1beta2.PriorityLevelConfiguration, to *flowcontrolv1.PriorityLevelConfiguration) {
	if limited := from.Spec.Limited; limited != nil && limited.AssuredConcurrencyShares != 0 {
		to.Spec.Limited.NominalConcurrencyShares = &limited.AssuredConcurrencyShares
	}
}

func levelToBeta(from *flowcontrolv1.PriorityLevelConfiguration, to *flowcontrolv1beta2.PriorityLevelConfiguration) {
	if limited := from.Spec.Limited; limited != nil {
		to.Spec.Limited.AssuredConcurrencyShares = ptr.Deref(limited.NominalConcurrencyShares, 0)
	}
}
