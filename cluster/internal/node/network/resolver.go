package network

import (
	"cmp"
	"errors"
	"net/netip"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

// queryTimeout is how long a resolver waits for a name server that does not answer.
const queryTimeout = 5 * time.Second

// Resolve implements proc.Network.
func (h *Host) Resolve(p *proc.Process, name string, deadline time.Time) ([]netip.Addr, error) {
	if addresses := parseAddresses(name); addresses != nil {
		return addresses, nil
	}
	if name == "localhost" || strings.HasSuffix(name, ".localhost") {
		return parseAddresses("127.0.0.1"), nil
	}
	if h == h.fabric.Outside {
		if node := h.fabric.nodes[name]; node != nil && h.fabric.memory.LoginNode != "" {
			return []netip.Addr{node.Address}, nil
		}
		return nil, proc.ErrNoSuchHost
	}
	hosts, _ := p.ReadFile("/etc/hosts")
	for line := range strings.Lines(string(hosts)) {
		fields := strings.Fields(line)
		if len(fields) > 1 && slices.Contains(fields[1:], name) && parseAddresses(fields[0]) != nil {
			return parseAddresses(fields[0]), nil
		}
	}
	config := p.Resolver()
	if err := h.reachNameServer(p, config.Server, deadline); err != nil {
		return nil, err
	}
	for _, full := range config.Candidates(name) {
		if answer, _ := h.fabric.answerFor(full); len(answer.Addresses) > 0 {
			return answer.Addresses, nil
		}
	}
	return nil, proc.ErrNoSuchHost
}

// Query implements proc.Network.
func (h *Host) Query(p *proc.Process, server netip.Addr, name string, deadline time.Time) (proc.Answer, error) {
	if err := h.reachNameServer(p, server, deadline); err != nil {
		return proc.Answer{}, err
	}
	return h.fabric.answerFor(name)
}

// reachNameServer fails unless a query would get to a server that is running. Whatever listens there is taken to be CoreDNS.
func (h *Host) reachNameServer(p *proc.Process, server netip.Addr, deadline time.Time) error {
	p.Machine.Glances++
	_, err := h.connect(p, corev1.ProtocolUDP, netip.AddrPortFrom(server, 53))
	failure, failed := errors.AsType[*proc.RouteError](err)
	if !failed {
		return nil
	}
	failure.Err = proc.ErrNoNameServer
	_ = waitForTimeout(p, queryTimeout, deadline, nil)
	return cmp.Or(p.Err(), error(failure))
}
