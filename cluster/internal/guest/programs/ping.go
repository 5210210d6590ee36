package programs

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"strconv"
	"time"

	"github.com/starkube/starkube/cluster/internal/guest/files"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

// ping takes a refusal at a port that nothing can have for an echo. So a pod answers, and a cluster IP does not.
var ping = withOptions("c= W= w= q 4", func(p *proc.Process, o options, names []string) int {
	return eachOperand(p, names, func(name string) int {
		addresses, err := p.Machine.Network.Resolve(p, name, time.Time{})
		if err != nil {
			return p.Failf("bad address '%s'", name)
		}
		fmt.Fprintf(p.Stdout, "PING %s (%v): 56 data bytes\n", name, addresses[0])
		if !p.Machine.User.Can(files.CapNetRaw) && p.Machine.Flavor == proc.BusyBox {
			return p.Failf("permission denied (are you root?)")
		}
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
		if received > 0 {
			printLines(p, "round-trip min/avg/max = 0.100/0.100/0.100 ms")
		}
		return 1 - min(received, 1)
	})
})
