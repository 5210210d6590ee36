package proc

import (
	"net/netip"
	"strconv"
	"strings"
)

// Resolver is what /etc/resolv.conf says.
type Resolver struct {
	Server netip.Addr
	Search []string
	// Dots is how many dots a name needs to be tried as it is before the search path.
	Dots int
}

// Resolver reads the machine's /etc/resolv.conf.
func (p *Process) Resolver() Resolver {
	config := Resolver{Dots: 1}
	text, _ := p.ReadFile("/etc/resolv.conf")
	for line := range strings.Lines(string(text)) {
		switch fields := strings.Fields(line); {
		case len(fields) < 2:
		case fields[0] == "nameserver" && !config.Server.IsValid():
			config.Server, _ = netip.ParseAddr(fields[1])
		case fields[0] == "search":
			config.Search = fields[1:]
		case fields[0] == "options":
			for _, option := range fields[1:] {
				if dots, ok := strings.CutPrefix(option, "ndots:"); ok {
					config.Dots, _ = strconv.Atoi(dots)
				}
			}
		}
	}
	if !config.Server.IsValid() {
		config.Server = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	}
	return config
}

// Candidates lists the full names that a name may stand for, in the order that they are tried.
func (r Resolver) Candidates(name string) (names []string) {
	if strings.HasSuffix(name, ".") {
		return []string{name}
	}
	for _, domain := range r.Search {
		names = append(names, name+"."+domain)
	}
	if strings.Count(name, ".") >= r.Dots {
		return append([]string{name}, names...)
	}
	return append(names, name)
}
