package programs

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"time"

	"github.com/starkube/starkube/cluster/internal/proc"
)

// ping takes a refusal at a port that nothing can have for an echo. So a pod answers, and a cluster IP does not.
var ping = withOptions("c= W= w= q 4", func(p *proc.Process, o options, names []string) int {
	return eachOperand(p, names, func(name string) int {
		addresses, err := p.Machine.Network.Resolve(p, name, time.Time{})
		if err != nil {
			return p.Failf("bad address '%s'", name)
		}
		fmt.Fprintf(p.Stdout, "PING %s (%v): 56 data bytes\n", name, addresses[0])
		count, _ := strconv.Atoi(cmp.Or(o.get("c"), o.get("w")))
		sent, received := 0, 0
		for ; (count == 0 || sent < count) && p.Err() == nil; sent++ {
			next := p.Deadline(time.Second)
			switch _, err := p.Machine.Network.Dial(p, netip.AddrPortFrom(addresses[0], 0), next); {
			case errors.Is(err, proc.ErrUnreachable):
				return p.Failf("sendto: %v", err)
			case errors.Is(err, proc.ErrRefused):
				received++
				fmt.Fprintf(p.Stdout, "64 bytes from %v: seq=%d ttl=63 time=0.100 ms\n", addresses[0], sent)
			}
			if sent+1 != count {
				_ = p.Sleep(next.Sub(p.Machine.Clock.Now()))
			}
		}
		fmt.Fprintf(p.Stdout, "\n--- %s ping statistics ---\n%d packets transmitted, %d packets received, %d%% packet loss\n", name, sent, received, 100-100*received/max(sent, 1))
		return 1 - min(received, 1)
	})
})

// ip shows the addresses, and is also ifconfig.
func ip(p *proc.Process) int {
	if p.Name() == "ip" && !slices.ContainsFunc(p.Args, func(arg string) bool { return slices.Contains([]string{"a", "addr", "address"}, arg) }) {
		return p.Failf("starkube simulates only ip address")
	}
	layout := "1: lo: <LOOPBACK,UP,LOWER_UP> mtu 65536\n    inet 127.0.0.1/8 scope host lo\n2: eth0: <BROADCAST,MULTICAST,UP,LOWER_UP> mtu 1500\n    inet %s/24 scope global eth0\n"
	if p.Name() == "ifconfig" {
		layout = "eth0      Link encap:Ethernet\n          inet addr:%s  Mask:255.255.255.0\n\nlo        Link encap:Local Loopback\n          inet addr:127.0.0.1  Mask:255.0.0.0\n"
	}
	fmt.Fprintf(p.Stdout, layout, addressOf(p, p.Machine.Hostname))
	return 0
}
