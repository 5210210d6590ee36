package programs

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/starkube/starkube/cluster/internal/guest/files"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

var hostname = withOptions("i,I f,fqdn s d", func(p *proc.Process, o options, operands []string) int {
	switch {
	case len(operands) > 0 && p.Machine.User.Can(files.CapSysAdmin):
		p.Machine.Hostname = operands[0]
		return 0
	case len(operands) > 0:
		return p.Failf("%s", wording(p, "sethostname: Operation not permitted", "you must be root to change the host name"))
	}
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

var id = withOptions("u g G n", func(p *proc.Process, o options, names []string) int {
	user := p.Machine.User
	if len(names) > 0 {
		passwd, _ := p.ReadFile("/etc/passwd")
		account, known := files.FindAccount(passwd, names[0])
		if !known {
			return p.Failf(wording(p, "unknown user %s", "'%s': no such user"), names[0])
		}
		user = files.User{UID: account.ID, GID: account.GID}
	}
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
	case p.Machine.Flavor == proc.BusyBox:
		slices.Sort(groups)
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

func tty(p *proc.Process) int {
	if p.Streams[0].IsTerminal() {
		return printLines(p, "/dev/pts/0")
	}
	return 1 + printLines(p, "not a tty")
}

func arch(p *proc.Process) int { return p.Exec(uname, []string{"uname", "-m"}) }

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
