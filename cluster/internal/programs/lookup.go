package programs

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/starkube/starkube/cluster/internal/proc"
)

// question is the name and the server that a DNS tool is given.
func question(p *proc.Process) (name string, resolver proc.Resolver, ok bool) {
	resolver = p.Resolver()
	for _, arg := range p.Args[1:] {
		switch server, err := netip.ParseAddr(strings.TrimPrefix(arg, "@")); {
		case strings.HasSuffix(strings.ToLower(arg), "srv") && len(arg) <= len("-type=srv"):
			p.Failf("starkube does not simulate SRV records")
			return "", resolver, false
		case err == nil && (name != "" || arg[0] == '@'):
			resolver.Server = server
		case name == "" && arg != "" && !strings.ContainsAny(arg[:1], "-+"):
			name = arg
		}
	}
	if name == "" {
		p.Failf("expected a name")
	}
	return name, resolver, name != ""
}

// nslookup is BIND's, or BusyBox's. The latter searches only for a name without dots, asks for every candidate, and
// fails if any of them is unknown.
func nslookup(p *proc.Process) (status int) {
	name, resolver, ok := question(p)
	if !ok {
		return 1
	}
	busybox, candidates := p.Machine.Flavor == proc.BusyBox, resolver.Candidates(name)
	address, notAddress := netip.ParseAddr(name)
	if notAddress == nil || busybox && strings.Contains(name, ".") {
		candidates = []string{name}
	} else if busybox && len(candidates) > 1 {
		candidates = slices.DeleteFunc(candidates, func(candidate string) bool { return candidate == name })
	}
	report := fmt.Sprintf("Server:\t\t%v\nAddress:\t%[1]v%s53\n\n", resolver.Server, wording(p, ":", "#"))
	for i, candidate := range candidates {
		switch answer, err := p.Machine.Network.Query(p, resolver.Server, candidate, p.Deadline(0)); {
		case errors.Is(err, proc.ErrNoNameServer):
			return 1 + printLines(p, ";; connection timed out; no servers could be reached", "")
		case err != nil && busybox:
			report, status = report+strings.Repeat("** server can't find "+candidate+": NXDOMAIN\n\n", 2), 1
		case err != nil && i == len(candidates)-1:
			report, status = report+"** server can't find "+name+": NXDOMAIN\n\n", 1
		case err == nil:
			if report += formatAnswer(candidate, address, answer); !busybox {
				fmt.Fprint(p.Stdout, report)
				return 0
			}
		}
	}
	fmt.Fprint(p.Stdout, report)
	return status
}

func formatAnswer(name string, reversed netip.Addr, answer proc.Answer) (text string) {
	for _, alias := range answer.Aliases {
		if reversed.Is4() {
			b := reversed.As4()
			text += fmt.Sprintf("%d.%d.%d.%d.in-addr.arpa\tname = %s\n", b[3], b[2], b[1], b[0], alias)
			continue
		}
		text, name = text+name+"\tcanonical name = "+alias+"\n", alias
	}
	for _, address := range answer.Addresses {
		text += fmt.Sprintf("Name:\t%s\nAddress: %v\n", name, address)
	}
	return text + "\n"
}

// oldNslookup is that of BusyBox 1.28, which asks the C library, and which tutorials pin for that reason.
func oldNslookup(p *proc.Process) int {
	name, resolver, ok := question(p)
	if !ok {
		return 1
	}
	addresses, err := p.Machine.Network.Resolve(p, name, p.Deadline(0))
	describe := func(heading string, addresses ...netip.Addr) {
		printLines(p, heading)
		for i, address := range addresses {
			var answer proc.Answer
			if !errors.Is(err, proc.ErrNoNameServer) {
				answer, _ = p.Machine.Network.Query(p, resolver.Server, address.String(), p.Deadline(0))
			}
			printLines(p, strings.TrimSpace(fmt.Sprintf("Address %d: %v %s", i+1, address, append(answer.Aliases, "")[0])))
		}
	}
	describe("Server:    "+resolver.Server.String(), resolver.Server)
	if printLines(p, ""); err != nil {
		return p.Failf("can't resolve '%s'", name)
	}
	describe("Name:      "+name, addresses...)
	return 0
}

// dig prints the answer section alone. As the real one does, it searches only with +search.
func dig(p *proc.Process) int {
	name, resolver, ok := question(p)
	if !ok {
		return 1
	}
	if !slices.Contains(p.Args, "+search") {
		resolver.Search = nil
	}
	for _, candidate := range resolver.Candidates(name) {
		answer, err := p.Machine.Network.Query(p, resolver.Server, candidate, p.Deadline(0))
		if errors.Is(err, proc.ErrNoNameServer) {
			return 9 + printLines(p, ";; no servers could be reached")
		}
		record := func(kind, value string) {
			if !slices.Contains(p.Args, "+short") {
				value = strings.TrimSuffix(candidate, ".") + ".\t30\tIN\t" + kind + "\t" + value
			}
			printLines(p, value)
		}
		for _, alias := range answer.Aliases {
			record("CNAME", alias+".")
			candidate = alias
		}
		for _, address := range answer.Addresses {
			record("A", address.String())
		}
		if err == nil {
			break
		}
	}
	return 0
}

func getent(p *proc.Process) int {
	if len(p.Args) != 3 || !strings.HasSuffix(p.Args[1], "hosts") {
		return p.Failf("starkube simulates only getent hosts NAME")
	}
	addresses, err := p.Machine.Network.Resolve(p, p.Args[2], p.Deadline(0))
	if err != nil {
		return 2
	}
	for _, address := range addresses {
		fmt.Fprintf(p.Stdout, "%-15v %s\n", address, p.Args[2])
	}
	return 0
}
