package programs

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/starkube/starkube/cluster/internal/proc"
)

var hostname = withOptions("i,I f,fqdn s d", func(p *proc.Process, o options, _ []string) int {
	name, address := p.Machine.Hostname, "127.0.0.1"
	full := name
	hosts, _ := p.ReadFile("/etc/hosts")
	for line := range strings.Lines(string(hosts)) {
		if fields := strings.Fields(line); len(fields) > 1 && slices.Contains(fields[1:], name) {
			address, full = fields[0], fields[1]
		}
	}
	short, domain, _ := strings.Cut(full, ".")
	for option, answer := range map[string]string{"i": address, "f": full, "s": short, "d": domain} {
		if o.has(option) && len(o) == 1 {
			name = answer
		}
	}
	return printLines(p, name)
})

var id = withOptions("u g G n", func(p *proc.Process, o options, _ []string) int {
	user := p.Machine.User
	groups := append([]int64{user.GID}, slices.DeleteFunc(slices.Sorted(slices.Values(user.Groups)), func(gid int64) bool { return gid == user.GID })...)
	spell := func(nameOf func(int64, string) string, separator string, ids ...int64) string {
		var words []string
		for _, id := range ids {
			switch number := strconv.FormatInt(id, 10); {
			case o.has("n") || p.Name() != "id":
				words = append(words, nameOf(id, number))
			case len(o) > 0 || nameOf(id, "") == "":
				words = append(words, number)
			default:
				words = append(words, number+"("+nameOf(id, "")+")")
			}
		}
		return strings.Join(words, separator)
	}
	switch {
	case p.Name() == "whoami" && p.UserName(user.UID, "") == "":
		return p.Failf(wording(p, "unknown uid %d", "cannot find name for user ID %d"), user.UID)
	case o.has("u") || p.Name() == "whoami":
		return printLines(p, spell(p.UserName, "", user.UID))
	case o.has("g"):
		return printLines(p, spell(p.GroupName, "", user.GID))
	case o.has("G") || p.Name() == "groups":
		return printLines(p, spell(p.GroupName, " ", groups...))
	}
	return printLines(p, "uid="+spell(p.UserName, "", user.UID)+" gid="+spell(p.GroupName, "", user.GID)+" groups="+spell(p.GroupName, ",", groups...))
})

var uname = withOptions("a s n r m", func(p *proc.Process, o options, _ []string) int {
	var words []string
	for _, field := range [][2]string{{"s", "Linux"}, {"n", p.Machine.Hostname}, {"r", "simulated"}, {"m", "x86_64"}} {
		if o.has(field[0]) || o.has("a") {
			words = append(words, field[1])
		}
	}
	return printLines(p, cmp.Or(strings.Join(words, " "), "Linux"))
})

func ps(p *proc.Process) int {
	flags := strings.Join(p.Args[1:], "")
	if strings.Contains(flags, "o") {
		return p.Failf("starkube does not simulate -o")
	}
	header, row := "PID   USER     TIME  COMMAND", "%5[1]d %-8[3]s  0:00 %[6]s\n"
	switch {
	case p.Machine.Flavor == proc.BusyBox:
	case strings.Contains(flags, "f"):
		header, row = "UID          PID    PPID  C STIME TTY          TIME CMD", "%-8[3]s %7[1]d %7[2]d  0 %[4]s %-8[5]s 00:00:00 %[6]s\n"
	case strings.Contains(flags, "u"):
		header, row = "USER         PID %CPU %MEM TTY      START   TIME COMMAND", "%-8[3]s %7[1]d  0.0  0.0 %-8[5]s %[4]s   0:00 %[6]s\n"
	default:
		header, row = "    PID TTY          TIME CMD", "%7[1]d %-8[5]s 00:00:00 %[6]s\n"
	}
	printLines(p, header)
	for _, other := range p.Machine.Processes() {
		parent, terminal, uid := 0, "?", other.Machine.User.UID
		if other.Parent != nil {
			parent = other.Parent.PID
		}
		if other.Streams[0].IsTerminal() {
			terminal = "pts/0"
		}
		fmt.Fprintf(p.Stdout, row, other.PID, parent, p.UserName(uid, strconv.FormatInt(uid, 10)), other.Started.Format("15:04"), terminal, strings.Join(other.Args, " "))
	}
	return 0
}

// pgrep is also pkill, pidof and killall.
func pgrep(p *proc.Process) int {
	signal, whole, exact := proc.SIGTERM, false, p.Name() == "pidof" || p.Name() == "killall"
	args := p.Args[1:]
	for ; len(args) > 1 && strings.HasPrefix(args[0], "-"); args = args[1:] {
		if named, ok := proc.ParseSignal(args[0][1:]); ok {
			signal = named
		}
		whole, exact = whole || args[0] == "-f", exact || args[0] == "-x"
	}
	pattern, err := regexp.Compile(strings.Join(args, "|"))
	if err != nil || len(args) == 0 {
		return 1 + p.Failf("expected a name or a pattern")
	}
	var pids []string
	for _, other := range p.Machine.Processes() {
		name := strings.TrimSuffix(strings.Fields(other.Name() + " ?")[0], ":")
		if whole {
			name = strings.Join(other.Args, " ")
		}
		if other == p || !pattern.MatchString(name) || exact && !slices.Contains(args, name) {
			continue
		}
		if pids = append(pids, strconv.Itoa(other.PID)); strings.Contains(p.Name(), "kill") {
			_ = p.Kill(other, signal)
		}
	}
	switch {
	case len(pids) == 0:
		return 1
	case p.Name() == "pgrep":
		return printLines(p, pids...)
	case p.Name() == "pidof":
		return printLines(p, strings.Join(pids, " "))
	}
	return 0
}

var stress = withOptions("c,cpu= m,vm= vm-bytes= vm-hang= vm-keep t,timeout= i,io= v,verbose q", func(p *proc.Process, o options, _ []string) int {
	cores, _ := parseSize(o.get("c"))
	workers, _ := parseSize(o.get("m"))
	bytes, _ := parseSize(cmp.Or(o.get("vm-bytes"), "256M"))
	limit, _ := parseSeconds(o.get("t"))
	fmt.Fprintf(p.Stdout, "stress: info: [%d] dispatching hogs: %d cpu, 0 io, %d vm, 0 hdd\n", p.PID, cores, workers)
	_ = p.Hold(cores*1000, workers*bytes)
	return p.Idle(p.Deadline(limit), 0)
})

func pause(p *proc.Process) int { return serveUntilStopped(p) }

// serveUntilStopped ends a server's program. Its process lives on until a signal shuts it down.
func serveUntilStopped(p *proc.Process) int {
	p.ExitOn(proc.SIGTERM, proc.SIGINT, proc.SIGQUIT)
	return p.Idle(time.Time{}, 0)
}
