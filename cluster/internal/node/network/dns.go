package network

import (
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

// maxAliases ends a circle of ExternalName Services.
const maxAliases = 8

// answerFor is what CoreDNS answers for a full name. It follows the aliases of ExternalName Services.
func (f *Fabric) answerFor(name string) (answer proc.Answer, err error) {
	for range maxAliases {
		name = strings.ToLower(strings.TrimSuffix(name, "."))
		if address, err := netip.ParseAddr(name); err == nil && len(answer.Aliases) == 0 {
			answer.Aliases = f.reverseLookup(address)
			break
		}
		var alias string
		answer.Addresses, alias = f.addressRecords(name)
		if alias == "" {
			break
		}
		answer.Aliases = append(answer.Aliases, alias)
		name = alias
	}
	isEmpty := len(answer.Addresses)+len(answer.Aliases) == 0 && len(f.serviceRecords(name)) == 0
	if len(answer.Aliases) == 0 {
		answer.Services = func() []proc.ServiceRecord { return f.serviceRecords(name) }
	}
	namespace, isZone := strings.CutSuffix(name, ".svc."+Domain)
	_, exists := f.namespaces.Named("", namespace)
	if isEmpty && (!isZone || !exists) { // NAMESPACE.svc exists, although it has no records
		return answer, proc.ErrNoSuchHost
	}
	return answer, nil
}

// addressRecords returns the A records of a Service, of one of its endpoints or of a pod, or the CNAME of an
// ExternalName Service. A headless Service has the addresses of its ready endpoints.
func (f *Fabric) addressRecords(name string) (addresses []netip.Addr, alias string) {
	inner, inDomain := strings.CutSuffix(name, "."+Domain)
	parts := strings.Split(inner, ".")
	slices.Reverse(parts) // "svc" or "pod", the namespace, the name, and perhaps an endpoint's host name
	if !inDomain || len(parts) < 3 || len(parts) > 4 {
		return nil, ""
	}
	if _, exists := f.namespaces.Named("", parts[1]); exists && parts[0] == "pod" && len(parts) == 3 {
		return parseAddresses(strings.ReplaceAll(parts[2], "-", ".")), ""
	}
	service, exists := f.services.Named(parts[1], parts[2])
	switch {
	case !exists || parts[0] != "svc":
		return nil, ""
	case len(parts) == 3 && service.Spec.Type == corev1.ServiceTypeExternalName:
		return nil, strings.TrimSuffix(service.Spec.ExternalName, ".")
	case len(parts) == 3 && service.Spec.ClusterIP != corev1.ClusterIPNone:
		return parseAddresses(service.Spec.ClusterIP), ""
	}
	if len(parts) == 3 {
		return slices.Clone(f.addressesByHostname(service)[""]), ""
	}
	if parts[3] == "" {
		return nil, ""
	}
	return slices.Clone(f.addressesByHostname(service)[parts[3]]), ""
}

func (f *Fabric) addressesByHostname(service *corev1.Service) map[string][]netip.Addr {
	known := f.backendsOf(service)
	if known.byHostname == nil {
		known.byHostname = map[string][]netip.Addr{}
		for _, endpoint := range f.readyEndpoints(service) {
			for _, name := range []string{"", hostnameOf(endpoint)} {
				known.byHostname[name] = append(known.byHostname[name], parseAddresses(endpoint.Addresses[0])...)
			}
		}
	}
	return known.byHostname
}

// serviceRecords answers for [_PORT._PROTOCOL.|HOST.]SERVICE.NAMESPACE.svc. A headless Service has a record for each endpoint.
func (f *Fabric) serviceRecords(name string) (records []proc.ServiceRecord) {
	inner, inDomain := strings.CutSuffix(name, ".svc."+Domain)
	parts := strings.Split(inner, ".")
	if !inDomain || len(parts) < 2 || len(parts) > 4 {
		return nil
	}
	service, exists := f.services.Named(parts[len(parts)-1], parts[len(parts)-2])
	if !exists {
		return nil
	}
	for _, port := range service.Spec.Ports {
		if len(parts) == 4 && (parts[0] != "_"+port.Name || !strings.EqualFold(parts[1], "_"+string(port.Protocol))) {
			continue
		}
		if len(parts) != 3 && service.Spec.ClusterIP != corev1.ClusterIPNone {
			records = append(records, proc.ServiceRecord{Host: fullName(service), Port: port.Port})
			continue
		}
		for _, endpoint := range f.Endpoints(service, port.Name, "") {
			if host := hostnameOf(*endpoint.Endpoint); len(parts) != 3 || parts[0] == host {
				records = append(records, proc.ServiceRecord{Host: host + "." + fullName(service), Port: int32(endpoint.Port())})
			}
		}
	}
	return records
}

func fullName(service *corev1.Service) string {
	return service.Name + "." + service.Namespace + ".svc." + Domain
}

// reverseLookup returns the PTR records of an address: the names of the Services and endpoints that have it.
func (f *Fabric) reverseLookup(address netip.Addr) (names []string) {
	for _, service := range f.servicesAt(address.String()) {
		names = append(names, fullName(service))
	}
	host := f.hosts[address]
	if host == nil || host.pod.Name == "" {
		return names
	}
	for _, slice := range f.slicesAt()(address.String()) {
		service, exists := f.services.Named(slice.Namespace, slice.Labels[discoveryv1.LabelServiceName])
		if !exists || slice.Namespace != host.pod.Namespace {
			continue
		}
		for _, endpoint := range slice.Endpoints {
			if endpoint.Addresses[0] == address.String() && ptr.Deref(endpoint.Conditions.Ready, true) {
				names = append(names, hostnameOf(endpoint)+"."+fullName(service))
			}
		}
	}
	return names
}

func endpointAddresses(slice *discoveryv1.EndpointSlice) (addresses []string) {
	for _, endpoint := range slice.Endpoints {
		addresses = append(addresses, endpoint.Addresses[0])
	}
	return addresses
}

func (f *Fabric) readyEndpoints(service *corev1.Service) (ready []discoveryv1.Endpoint) {
	for _, slice := range f.slicesOf(store.KeyOf(service).String()) {
		for _, endpoint := range slice.Endpoints {
			if ptr.Deref(endpoint.Conditions.Ready, true) {
				ready = append(ready, endpoint)
			}
		}
	}
	return ready
}

// hostnameOf returns the first label of an endpoint's name: its host name, or else its address with dashes.
func hostnameOf(endpoint discoveryv1.Endpoint) string {
	return ptr.Deref(endpoint.Hostname, strings.ReplaceAll(endpoint.Addresses[0], ".", "-"))
}

func parseAddresses(text string) []netip.Addr {
	if address, err := netip.ParseAddr(text); err == nil {
		return []netip.Addr{address}
	}
	return nil
}
