package programs

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/starkube/starkube/cluster/internal/guest/files"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

// link is the machine's one Ethernet interface, on a /24 whose first address is the gateway.
type link struct {
	address, subnet, gateway netip.Addr
	hardware                 string
}

func linkOf(p *proc.Process) link {
	address, err := netip.ParseAddr(addressOf(p, p.Machine.Hostname))
	if err != nil || !address.Is4() {
		address = netip.IPv4Unspecified()
	}
	subnet, b := netip.PrefixFrom(address, 24).Masked().Addr(), address.As4()
	return link{address, subnet, subnet.Next(), fmt.Sprintf("02:42:%02x:%02x:%02x:%02x", b[0], b[1], b[2], b[3])}
}

func (l link) broadcast() string { return strings.TrimSuffix(l.subnet.String(), "0") + "255" }

// namesOther reports whether the command line asks for the interface that is not this one.
func namesOther(p *proc.Process, name string) bool {
	return slices.Contains(p.Args, map[string]string{"lo": "eth0", "eth0": "lo"}[name])
}

var ip = withOptions("4 o,oneline", func(p *proc.Process, o options, words []string) int {
	asks := func(object string) bool {
		return len(words) > 0 && words[0] != "" && strings.HasPrefix(object, words[0])
	}
	changes := len(words) > 1 && slices.Contains([]string{"add", "del", "delete", "set", "change", "replace", "flush"}, words[1])
	l := linkOf(p)
	switch {
	case changes && !p.Machine.User.Can(files.CapNetAdmin):
		return 1 + p.Failf("RTNETLINK answers: %v", files.ErrNotOwner)
	case changes || !asks("address") && !asks("link") && !asks("route"):
		return p.Failf("starkube simulates only the showing of addresses, links and routes")
	case asks("route"):
		fmt.Fprintf(p.Stdout, "default via %v dev eth0 \n%v/24 via %[1]v dev eth0  src %[3]v \n%[1]v dev eth0 scope link  src %[3]v \n", l.gateway, l.subnet, l.address)
		return 0
	}
	for i, face := range [][4]string{
		{"lo", "<LOOPBACK,UP,LOWER_UP> mtu 65536 qdisc noqueue qlen 1000", "loopback 00:00:00:00:00:00 brd 00:00:00:00:00:00", "127.0.0.1/8 scope host"},
		{"eth0", "<BROADCAST,MULTICAST,UP,LOWER_UP> mtu 1500 qdisc noqueue", "ether " + l.hardware + " brd ff:ff:ff:ff:ff:ff", l.address.String() + "/24 brd " + l.broadcast() + " scope global"},
	} {
		switch {
		case namesOther(p, face[0]):
		case o.has("o") && asks("address"):
			fmt.Fprintf(p.Stdout, "%d: %s    inet %s %[2]s\\       valid_lft forever preferred_lft forever\n", i+1, face[0], face[3])
		default:
			if fmt.Fprintf(p.Stdout, "%d: %s: %s\n", i+1, face[0], face[1]); !o.has("4") {
				printLines(p, "    link/"+face[2])
			}
			if asks("address") {
				printLines(p, "    inet "+face[3]+" "+face[0], "       valid_lft forever preferred_lft forever")
			}
		}
	}
	return 0
})

func ifconfig(p *proc.Process) int {
	if l := linkOf(p); !namesOther(p, "eth0") {
		fmt.Fprintf(p.Stdout, "eth0      Link encap:Ethernet  HWaddr %s\n          inet addr:%v  Bcast:%s  Mask:255.255.255.0\n\n", strings.ToUpper(l.hardware), l.address, l.broadcast())
	}
	if !namesOther(p, "lo") {
		printLines(p, "lo        Link encap:Local Loopback", "          inet addr:127.0.0.1  Mask:255.0.0.0", "")
	}
	return 0
}

var route = withOptions("n", func(p *proc.Process, _ options, words []string) int {
	if len(words) > 0 {
		return p.Failf("starkube simulates only the showing of routes")
	}
	l := linkOf(p)
	printLines(p, "Kernel IP routing table", "Destination     Gateway         Genmask         Flags Metric Ref    Use Iface")
	for _, row := range [][]any{{"0.0.0.0", l.gateway, "0.0.0.0", "UG"}, {l.subnet, l.gateway, "255.255.255.0", "UG"}, {l.gateway, "0.0.0.0", "255.255.255.255", "UH"}} {
		fmt.Fprintf(p.Stdout, "%-15v %-15v %-15v %-5v 0      0        0 eth0\n", row...)
	}
	return 0
})
