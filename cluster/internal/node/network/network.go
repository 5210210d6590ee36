// Package network carries connections between simulated processes. It stands for the CNI plugin, kube-proxy and
// CoreDNS.
//
// Each pod and node has a [Host], which is its network namespace. A connection is routed once, when it is opened:
//
//  1. A name is resolved by the pod's /etc/hosts and /etc/resolv.conf (resolver.go), with the records that CoreDNS
//     would have (dns.go).
//  2. The address of a Service, a node port or a host port is rewritten to that of a pod (route.go). A Service's
//     endpoint is picked from its EndpointSlices (proxy.go).
//  3. The NetworkPolicies of both ends are applied (policy.go).
//  4. The process that listens at the address accepts the connection (host.go). If there is none, it is refused or
//     times out, as on Linux.
//
// There are no packets after the first, and no rules to program, so a change to a Service or a policy takes effect at
// once. The hops are recorded, so that a failure can say where it happened. No address is ever dialled for real.
package network

import (
	"net/netip"
	"slices"
	"strconv"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
	"github.com/starkube/starkube/internal/journal"
	"github.com/starkube/starkube/internal/labelselector"
)

// The fixed addresses and names of a cluster.
const (
	Domain     = "cluster.local"
	NameServer = "10.96.0.10"
	// Gateway is the user's machine, as the nodes see it.
	Gateway = "172.18.0.1"
)

// Fabric is the network of one cluster: its hosts, and the routes between them.
type Fabric struct {
	// Outside is the user's machine. It reaches nodes and load balancers, but not pods or cluster IPs.
	Outside *Host
	// Unclaimed, if set, may name a Service's port for a mapped port of a node that nothing else takes.
	Unclaimed func(nodePort int32) (*corev1.Service, *corev1.ServicePort)
	// Traced, if set, is told of each HTTP request that a process has made.
	Traced func(journal.Request)

	env        *control.Env
	hosts      map[netip.Addr]*Host
	nodes      map[string]*Host
	pods       control.View[*corev1.Pod]
	namespaces control.View[*corev1.Namespace]
	services   control.View[*corev1.Service]
	policies   control.View[*networkingv1.NetworkPolicy]
	// servicesAt finds services by one of their addresses, or by ":" and a node port.
	servicesAt func(address string) []*corev1.Service
	slicesOf   func(service string) []*discoveryv1.EndpointSlice
	// slicesAt finds slices by an endpoint's address. Only a reverse lookup needs it, so the first one builds the index.
	slicesAt   func() func(address string) []*discoveryv1.EndpointSlice
	policiesOf func(pod metav1.Object) []*networkingv1.NetworkPolicy
	// backends holds what has been read from each Service's slices, until one of them is written.
	backends map[store.Key]*backends
	forwards map[uint16]portForward
	memory   memory
}

// memory is what the network knows beyond the objects. It is saved as JSON.
type memory struct {
	// Affinities is keyed by a service's port and a client's address.
	Affinities map[string]sessionAffinity
	Mappings   []Mapping
	// LoginNode is the node that the user's shell is on, if it is on one.
	LoginNode string `json:",omitempty"`
}

type sessionAffinity struct {
	Endpoint netip.AddrPort
	Until    time.Time
}

// Mapping sends a port of the user's machine to a port of a node, as kind's extraPortMappings do.
type Mapping struct {
	HostPort uint16
	To       netip.AddrPort
}

// New returns a network with no nodes.
func New(env *control.Env) *Fabric {
	f := &Fabric{
		env:        env,
		hosts:      map[netip.Addr]*Host{},
		nodes:      map[string]*Host{},
		backends:   map[store.Key]*backends{},
		forwards:   map[uint16]portForward{},
		memory:     memory{Affinities: map[string]sessionAffinity{}},
		pods:       control.ViewOf[*corev1.Pod](env, kinds.Pod),
		namespaces: control.ViewOf[*corev1.Namespace](env, kinds.Namespace),
		services:   control.ViewOf[*corev1.Service](env, kinds.Service),
		policies:   control.ViewOf[*networkingv1.NetworkPolicy](env, kinds.NetworkPolicy),
	}
	env.Memory["network"] = &f.memory
	f.Outside = f.AddNode("", netip.MustParseAddr(Gateway))
	f.servicesAt = f.services.Index(addressesOf)
	endpointSlices := control.ViewOf[*discoveryv1.EndpointSlice](env, kinds.EndpointSlice)
	f.slicesOf = endpointSlices.Index(func(slice *discoveryv1.EndpointSlice) []string {
		return []string{slice.Namespace + "/" + slice.Labels[discoveryv1.LabelServiceName]}
	})
	f.slicesAt = sync.OnceValue(func() func(string) []*discoveryv1.EndpointSlice { return endpointSlices.Index(endpointAddresses) })
	endpointSlices.Observe(func(old, slice *discoveryv1.EndpointSlice) {
		for _, version := range []*discoveryv1.EndpointSlice{old, slice} {
			if version != nil {
				delete(f.backends, store.Key{Namespace: version.Namespace, Name: version.Labels[discoveryv1.LabelServiceName]})
			}
		}
	})
	f.policiesOf = f.policies.Selecting(func(policy *networkingv1.NetworkPolicy) labels.Selector {
		return labelselector.Of(&policy.Spec.PodSelector)
	})
	return f
}

// addressesOf lists the keys under which servicesAt finds a Service.
func addressesOf(service *corev1.Service) []string {
	addresses := slices.Concat(service.Spec.ClusterIPs, service.Spec.ExternalIPs)
	for _, ingress := range service.Status.LoadBalancer.Ingress {
		addresses = append(addresses, ingress.IP)
	}
	for _, port := range service.Spec.Ports {
		if port.NodePort != 0 {
			addresses = append(addresses, ":"+strconv.Itoa(int(port.NodePort)))
		}
	}
	return addresses
}

// AddNode connects a node.
func (f *Fabric) AddNode(name string, address netip.Addr) *Host {
	h := &Host{Address: address, fabric: f, node: name}
	h.stack = h
	f.hosts[address] = h
	f.nodes[name] = h
	return h
}

// Adopt makes the user's machine of an earlier cluster this one's.
func (f *Fabric) Adopt(outside *Host) {
	outside.fabric = f
	f.Outside = outside
	f.hosts[outside.Address] = outside
}

// AddPod connects a pod on the host, which is a node. With the node's own address, it shares the node's ports.
func (h *Host) AddPod(pod store.Key, address netip.Addr) *Host {
	added := &Host{Address: address, fabric: h.fabric, pod: pod, node: h.node, stack: h}
	if address != h.Address {
		added.stack = added
		h.fabric.hosts[address] = added
	}
	return added
}

// Remove disconnects a pod.
func (h *Host) Remove() {
	if h.stack == h {
		delete(h.fabric.hosts, h.Address)
	}
}

// SetDown makes a node answer nothing, or with false brings it back.
func (h *Host) SetDown(down bool) { h.down = down }

// InUse reports whether something has the address.
func (f *Fabric) InUse(address netip.Addr) bool { return f.hosts[address] != nil }

// ServicesAt returns the Services that have the address, as a cluster IP or an external one.
func (f *Fabric) ServicesAt(address netip.Addr) []*corev1.Service {
	return f.servicesAt(address.String())
}

// Map adds a port mapping.
func (f *Fabric) Map(mapping Mapping) { f.memory.Mappings = append(f.memory.Mappings, mapping) }

// Mappings lists the port mappings. The caller must not change them.
func (f *Fabric) Mappings() []Mapping { return f.memory.Mappings }

type portForward struct {
	port uint16
	// host returns nil while the pod is not running.
	host func() *Host
}

// Forward leads a port of the user's machine to the loopback address of a pod, as kubectl port-forward does.
func (f *Fabric) Forward(port, podPort uint16, host func() *Host) (stop func(), err error) {
	_, isForwarded := f.forwards[port]
	isMapped := slices.ContainsFunc(f.memory.Mappings, func(m Mapping) bool { return m.HostPort == port })
	if isForwarded || isMapped {
		return func() {}, proc.ErrAddressInUse
	}
	f.forwards[port] = portForward{port: podPort, host: host}
	return func() { delete(f.forwards, port) }, nil
}
