package network

import (
	"net/netip"
	"slices"
)

// LogInTo puts the user's shell on a node, as a hosted playground does. It then reaches pods and cluster IPs, knows
// the nodes by name, and finds node ports on localhost.
func (f *Fabric) LogInTo(node string) { f.memory.LoginNode = node }

// fromLoginNode returns who sends a packet of the user's, and where to. What the user's own programs serve on
// localhost, such as a port-forward, stays with the user's machine.
func (f *Fabric) fromLoginNode(to netip.AddrPort) (*Host, netip.AddrPort) {
	node := f.nodes[f.memory.LoginNode]
	_, isForwarded := f.forwards[to.Port()]
	isServed := slices.ContainsFunc(f.Outside.listeners, func(l *listener) bool { return l.at.Port() == to.Port() })
	isLocal := to.Addr().IsLoopback() || to.Addr().IsUnspecified()
	switch {
	case node == nil, isLocal && (isForwarded || isServed):
		return f.Outside, to
	case isLocal:
		return node, netip.AddrPortFrom(node.Address, to.Port())
	}
	return node, to
}
