package network

import (
	"net/netip"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

// Endpoint is one place that a Service's port leads to.
type Endpoint struct {
	netip.AddrPort
	*discoveryv1.Endpoint
}

// Endpoints returns the endpoints of a Service's port that take new connections: the ready ones or, if there are
// none, those that still serve while they terminate. With a node's name, only those on that node count.
func (f *Fabric) Endpoints(service *corev1.Service, portName, node string) []Endpoint {
	var ready, draining []Endpoint
	for _, slice := range f.slicesOf(store.KeyOf(service).String()) {
		port := slices.IndexFunc(slice.Ports, func(port discoveryv1.EndpointPort) bool {
			return ptr.Deref(port.Name, "") == portName && port.Port != nil
		})
		for i := range slice.Endpoints {
			endpoint := &slice.Endpoints[i]
			address, err := netip.ParseAddr(endpoint.Addresses[0])
			switch conditions := endpoint.Conditions; {
			case err != nil || port < 0 || node != "" && ptr.Deref(endpoint.NodeName, "") != node:
			case ptr.Deref(conditions.Ready, true):
				ready = append(ready, Endpoint{netip.AddrPortFrom(address, uint16(*slice.Ports[port].Port)), endpoint})
			case ptr.Deref(conditions.Serving, true) && ptr.Deref(conditions.Terminating, false):
				draining = append(draining, Endpoint{netip.AddrPortFrom(address, uint16(*slice.Ports[port].Port)), endpoint})
			}
		}
	}
	if len(ready) == 0 {
		return draining
	}
	return ready
}

// balance sends the packet to one of the service's endpoints, at random as iptables does.
func (f *Fabric) balance(p *packet, service *corev1.Service, port *corev1.ServicePort, external bool) error {
	p.hop("service/%s:%d", service.Name, port.Port)
	endpoints := f.Endpoints(service, port.Name, "")
	if len(endpoints) == 0 {
		return proc.ErrRefused
	}
	if external && service.Spec.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal ||
		!external && ptr.Deref(service.Spec.InternalTrafficPolicy, "") == corev1.ServiceInternalTrafficPolicyLocal {
		if endpoints = f.Endpoints(service, port.Name, p.via); len(endpoints) == 0 {
			return proc.ErrTimedOut
		}
	}
	p.to = endpoints[f.env.Dice.Roll("proxy", service.Namespace, service.Name).Below(len(endpoints))].AddrPort
	if config := service.Spec.SessionAffinityConfig; service.Spec.SessionAffinity == corev1.ServiceAffinityClientIP && config != nil {
		client, now := string(service.UID)+"/"+port.Name+"/"+p.from.String(), f.env.Clock.Now()
		last := f.memory.Affinities[client]
		if now.Before(last.Until) && slices.ContainsFunc(endpoints, func(e Endpoint) bool { return e.AddrPort == last.Endpoint }) {
			p.to = last.Endpoint
		}
		f.memory.Affinities[client] = affinity{p.to, now.Add(time.Duration(*config.ClientIP.TimeoutSeconds) * time.Second)}
	}
	return nil
}
