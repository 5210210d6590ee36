package network

import (
	"net/netip"
	"slices"

	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/guest/files"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

// Host is one network namespace: a pod's, a node's, or that of the user's own machine. It implements proc.Network.
type Host struct {
	Address netip.Addr
	// Changed, if set, is called when a process starts or stops listening.
	Changed func()

	fabric *Fabric
	// pod is zero for a node and for the user's machine, which has no node either.
	pod  store.Key
	node string
	// stack is the host whose ports these are: the node, for a pod that uses its network.
	stack     *Host
	listeners []*listener
	down      bool
}

type listener struct {
	at      netip.AddrPort
	process *proc.Process
	pod     store.Key
	handler proc.Handler
}

// Listen implements proc.Network.
func (h *Host) Listen(p *proc.Process, at netip.AddrPort, handler proc.Handler) (stop func(), err error) {
	if at.Addr().IsUnspecified() {
		at = netip.AddrPortFrom(netip.Addr{}, at.Port())
	}
	if at.Addr().IsValid() && !at.Addr().IsLoopback() && at.Addr() != h.Address {
		return nil, files.Error("Cannot assign requested address")
	}
	conflicts := func(l *listener) bool {
		return l.at.Port() == at.Port() && (l.at == at || !l.at.Addr().IsValid() || !at.Addr().IsValid())
	}
	if slices.ContainsFunc(h.stack.listeners, conflicts) {
		return nil, proc.ErrAddressInUse
	}
	l := &listener{at: at, process: p, pod: h.pod, handler: handler}
	h.setListeners(append(h.stack.listeners, l))
	stop = func() {
		h.setListeners(slices.DeleteFunc(h.stack.listeners, func(other *listener) bool { return other == l }))
	}
	p.AtExit(stop)
	return stop, nil
}

func (h *Host) setListeners(listeners []*listener) {
	h.stack.listeners = listeners
	if h.Changed != nil {
		h.Changed()
	}
}

// Listening lists the addresses that processes listen on.
func (h *Host) Listening() (addresses []netip.AddrPort) {
	for _, l := range h.stack.listeners {
		addresses = append(addresses, l.at)
	}
	return addresses
}

// Accept takes a connection that has arrived at the host.
func (h *Host) Accept(from netip.Addr, to netip.AddrPort) (*proc.Connection, error) {
	return h.accept(from, to, false)
}

// accept falls back on an unknown program that takes any port. If that is only on loopback, it is for the pod's own
// commands, probes and hooks, and not for a user who tries ports.
func (h *Host) accept(from netip.Addr, to netip.AddrPort, isTrusting bool) (*proc.Connection, error) {
	l := h.listenerAt(to)
	if l == nil {
		l = h.listenerAt(netip.AddrPortFrom(to.Addr(), proc.AnyPort))
		if l == nil || l.at.Addr().IsLoopback() && !isTrusting {
			return nil, proc.ErrRefused
		}
		if !l.process.Assume("port %d is not declared, and is assumed to be open", to.Port()) {
			return nil, proc.ErrRefused
		}
	}
	return &proc.Connection{From: from, To: to, Server: l.process, Pod: l.pod.String(), Handler: l.handler}, nil
}

func (h *Host) listenerAt(to netip.AddrPort) *listener {
	for _, l := range h.stack.listeners {
		if l.at.Port() == to.Port() && (!l.at.Addr().IsValid() || l.at.Addr() == to.Addr()) {
			return l
		}
	}
	return nil
}
