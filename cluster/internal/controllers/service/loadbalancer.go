package service

import (
	"net/netip"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// firstLoadBalancerIP is high in the nodes' network, out of the way of the largest cluster.
var firstLoadBalancerIP = netip.AddrFrom4([4]byte{172, 18, 255, 1})

func loadBalancerIPs(service *corev1.Service) (addresses []string) {
	for _, ingress := range service.Status.LoadBalancer.Ingress {
		addresses = append(addresses, ingress.IP)
	}
	return addresses
}

// noteFreedIPs has the next search for a free address start at any that a Service has given up.
func (c *controller) noteFreedIPs(old, _ *corev1.Service) {
	if old == nil {
		return
	}
	for _, text := range loadBalancerIPs(old) {
		address, _ := netip.ParseAddr(text)
		if address.Less(c.lowestFreeIP) && !address.Less(firstLoadBalancerIP) && len(c.loadBalancersAt(text)) == 0 {
			c.lowestFreeIP = address
		}
	}
}

// ensureLoadBalancer does a cloud provider's work: it gives the Service the address that it asks for or, failing that,
// the first free one. A Service that names a loadBalancerClass is left to the controller of that class.
func (c *controller) ensureLoadBalancer(service *corev1.Service) error {
	if service.Spec.Type != corev1.ServiceTypeLoadBalancer || service.Spec.LoadBalancerClass != nil ||
		len(service.Status.LoadBalancer.Ingress) > 0 {
		return nil
	}
	address, err := netip.ParseAddr(service.Spec.LoadBalancerIP)
	if err != nil || len(c.loadBalancersAt(address.String())) > 0 {
		for len(c.loadBalancersAt(c.lowestFreeIP.String())) > 0 {
			c.lowestFreeIP = c.lowestFreeIP.Next()
		}
		address = c.lowestFreeIP
	}
	assigned := *service
	assigned.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{
		{IP: address.String(), IPMode: ptr.To(corev1.LoadBalancerIPModeVIP)},
	}
	return c.services.UpdateStatus(&assigned)
}
