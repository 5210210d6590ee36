package network

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
	"github.com/starkube/starkube/cluster/internal/sim/clock"
	"github.com/starkube/starkube/internal/podstate"
)

const (
	// roundTrip is what a connection from a container costs, so that a loop of requests lets time pass.
	roundTrip = 5 * time.Millisecond
	// neighbourTimeout and connectTimeout are how long Linux looks for a missing neighbour, and repeats a lost SYN.
	neighbourTimeout = 3 * time.Second
	connectTimeout   = 127 * time.Second
)

// private covers the addresses of pods, services and nodes.
var private = []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8"), netip.MustParsePrefix("172.18.0.0/16")}

var podRanges = netip.MustParsePrefix("10.224.0.0/11")

// packet is the first packet of a connection, on its way.
type packet struct {
	sender   *Host
	protocol corev1.Protocol
	from     netip.Addr
	to       netip.AddrPort
	// via is the node whose proxy handles the packet.
	via   string
	route []string
	// mapped says that it came through a port mapping.
	mapped bool
}

// Dial implements proc.Network.
func (h *Host) Dial(p *proc.Process, to netip.AddrPort, deadline time.Time) (*proc.Connection, error) {
	p.Machine.Glances++
	if !p.Machine.Interactive && !to.Addr().IsLoopback() {
		if err := p.Sleep(roundTrip); err != nil {
			return nil, err
		}
	}
	connection, err := h.connect(corev1.ProtocolTCP, to)
	switch {
	case errors.Is(err, proc.ErrNoRoute):
		err = hang(p, neighbourTimeout, deadline, err)
	case errors.Is(err, proc.ErrTimedOut):
		err = hang(p, connectTimeout, deadline, err)
	}
	return connection, err
}

// hang blocks for as long as the system takes to give up, and returns why it did, unless the deadline comes first.
func hang(p *proc.Process, patience time.Duration, deadline time.Time, why error) error {
	now := p.Machine.Clock.Now()
	end := clock.Earlier(now.Add(patience), deadline)
	if end.Equal(deadline) && !errors.Is(why, proc.ErrTimedOut) {
		why = proc.ErrTimedOut
	}
	return cmp.Or(p.Sleep(end.Sub(now)), why)
}

func (h *Host) connect(protocol corev1.Protocol, to netip.AddrPort) (*proc.Connection, error) {
	if h == h.fabric.Outside && h.fabric.memory.LoginNode != "" {
		h, to = h.fabric.fromLoginNode(to)
	}
	packet := &packet{sender: h, protocol: protocol, from: h.Address, to: to, via: h.node}
	target, err := h.fabric.deliver(packet)
	if err != nil {
		return nil, &proc.RouteError{Err: err, Route: packet.route}
	}
	if target.pod.Name != "" {
		packet.hop("pod/%s:%d", target.pod.Name, packet.to.Port())
	}
	connection, err := target.Accept(packet.from, packet.to)
	if err != nil && packet.mapped {
		err = proc.ErrReset // Docker's proxy has accepted the connection already
	}
	if err != nil {
		return nil, &proc.RouteError{Err: err, Route: packet.route}
	}
	connection.Route = packet.route
	return connection, nil
}

func (p *packet) hop(format string, args ...any) {
	p.route = append(p.route, fmt.Sprintf(format, args...))
}

// deliver rewrites the packet's addresses as the nodes would, and returns the host that it arrives at.
func (f *Fabric) deliver(p *packet) (*Host, error) {
	if address := p.to.Addr(); address.IsLoopback() || address.IsUnspecified() {
		if to, ok := f.forwards[p.to.Port()]; ok && p.sender == f.Outside && to.host() != nil {
			p.hop("localhost:%d", p.to.Port())
			p.sender, p.to = to.host(), netip.AddrPortFrom(address, to.port)
		}
		mapped := slices.IndexFunc(f.memory.Mappings, func(m Mapping) bool { return m.HostPort == p.to.Port() })
		if p.sender != f.Outside || mapped < 0 {
			p.from = netip.AddrFrom4([4]byte{127, 0, 0, 1})
			p.to = netip.AddrPortFrom(p.from, p.to.Port())
			return p.sender, nil
		}
		p.hop("localhost:%d", p.to.Port())
		p.to, p.mapped = f.memory.Mappings[mapped].To, true
	}
	translated, err := f.translate(p)
	if err != nil {
		return nil, err
	}
	target := f.hosts[p.to.Addr()]
	switch address := p.to.Addr(); {
	case !f.allows(p, target):
		return nil, proc.ErrTimedOut
	case target != nil && (target.down || p.sender == f.Outside && target.pod.Name != "" && !translated):
		return nil, proc.ErrTimedOut
	case target != nil:
		return target, nil
	case !slices.ContainsFunc(private, func(prefix netip.Prefix) bool { return prefix.Contains(address) }):
		p.hop("the world outside, which a sealed cluster cannot reach")
		return nil, proc.ErrUnreachable
	case podRanges.Contains(address) && p.sender != f.Outside:
		return nil, proc.ErrNoRoute
	}
	return nil, proc.ErrTimedOut
}

// translate does the work of kube-proxy and of a node's host ports.
func (f *Fabric) translate(p *packet) (translated bool, err error) {
	node := f.hosts[p.to.Addr()]
	if node == nil {
		for _, service := range f.servicesAt(p.to.Addr().String()) {
			external := !slices.Contains(service.Spec.ClusterIPs, p.to.Addr().String())
			if port := p.match(service, func(port *corev1.ServicePort) int32 { return port.Port }); port != nil && (external || p.sender != f.Outside) {
				return true, f.balance(p, service, port, external)
			}
		}
		return false, nil
	}
	if node.pod.Name != "" || node == f.Outside || node.down {
		return false, nil
	}
	p.hop("node/%s:%d", node.node, p.to.Port())
	for _, service := range f.servicesAt(":" + strconv.Itoa(int(p.to.Port()))) {
		if port := p.match(service, func(port *corev1.ServicePort) int32 { return port.NodePort }); port != nil {
			p.via = node.node
			if service.Spec.ExternalTrafficPolicy != corev1.ServiceExternalTrafficPolicyLocal {
				defer func() { p.from = node.Address }()
			}
			return true, f.balance(p, service, port, true)
		}
	}
	return f.toHostPort(p, node), nil
}

func (p *packet) match(service *corev1.Service, number func(*corev1.ServicePort) int32) *corev1.ServicePort {
	for i := range service.Spec.Ports {
		if port := &service.Spec.Ports[i]; number(port) == int32(p.to.Port()) && port.Protocol == p.protocol {
			return port
		}
	}
	return nil
}

func (f *Fabric) toHostPort(p *packet, node *Host) bool {
	for _, pod := range f.env.PodsOn(node.node) {
		address, err := netip.ParseAddr(pod.Status.PodIP)
		if err != nil || podstate.IsFinished(pod) || f.hosts[address] == nil || f.hosts[address].pod != store.KeyOf(pod) {
			continue
		}
		for container := range podstate.Containers(&pod.Spec) {
			for _, port := range container.Ports {
				if port.HostPort == int32(p.to.Port()) && port.Protocol == p.protocol {
					p.to = netip.AddrPortFrom(address, uint16(port.ContainerPort))
					return true
				}
			}
		}
	}
	return false
}
