package programs

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/starkube/starkube/cluster/internal/guest/files"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

const unknownProcesses proc.Unknown = "the list of processes"

// listed returns the processes and their workers, by PID. A worker is the user of its program's name, if root started it.
func listed(p *proc.Process) []*proc.Process {
	all := p.Machine.Processes()
	for _, master := range all {
		if master.WorkerPID == 0 {
			continue
		}
		machine := &proc.Machine{User: master.Machine.User}
		passwd, _ := master.ReadFile("/etc/passwd")
		if account, exists := files.FindAccount(passwd, master.Name()); exists && machine.User.UID == 0 {
			machine.User = files.User{UID: account.ID, GID: account.GID}
		}
		worker := &proc.Process{Machine: machine, PID: master.WorkerPID, Parent: master, Started: master.Started}
		worker.Args = []string{master.Name() + ":", "worker process"}
		all = append(all, worker)
	}
	slices.SortFunc(all, func(a, b *proc.Process) int { return a.PID - b.PID })
	return all
}

// psColumns is ps -o.
func psColumns(p *proc.Process, names []string) int {
	layouts := map[string]string{"pid": "%5s", "ppid": "%5s", "user": "%-8s", "group": "%-8s", "stat": "%-4s", "comm": "%-16s", "args": "%s", "cmd": "%s"}
	var layout, titles []string
	for i, column := range names {
		name, title, renamed := strings.Cut(column, "=")
		if layouts[name] == "" {
			return p.Failf("the column '%s' is unknown, or starkube does not simulate it", name)
		}
		if !renamed {
			title = strings.NewReplacer("ARGS", "COMMAND", "COMM", "COMMAND").Replace(strings.ToUpper(name))
		}
		names[i], layout, titles = name, append(layout, layouts[name]), append(titles, title)
	}
	row := func(cell func(i int) string) {
		cells := make([]any, len(names))
		for i := range cells {
			cells[i] = cell(i)
		}
		if line := strings.TrimRight(fmt.Sprintf(strings.Join(layout, " "), cells...), " "); line != "" {
			printLines(p, line)
		}
	}
	if strings.Join(titles, "") != "" {
		layout[0] = "%-" + strings.TrimLeft(layout[0], "%-")
		row(func(i int) string { return titles[i] })
		layout[0] = layouts[names[0]]
	}
	for _, other := range listed(p) {
		user := other.Machine.User
		values := map[string]string{
			"pid": strconv.Itoa(other.PID), "ppid": strconv.Itoa(other.ParentPID()), "stat": "S", "comm": other.Name(), "args": other.CommandLine(), "cmd": other.CommandLine(),
			"user": p.UserName(user.UID, strconv.FormatInt(user.UID, 10)), "group": p.GroupName(user.GID, strconv.FormatInt(user.GID, 10)),
		}
		row(func(i int) string { return values[names[i]] })
	}
	return 0
}

func ps(p *proc.Process) int {
	if p.Machine.Assumed {
		p.PrintsUnknown(unknownProcesses)
	}
	flags := strings.Join(p.Args[1:], "")
	if _, columns, chosen := strings.Cut(flags, "o"); chosen {
		return psColumns(p, strings.Split(strings.ReplaceAll(columns, "-o", ","), ","))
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
	for _, other := range listed(p) {
		terminal, uid := "?", other.Machine.User.UID
		if other.Streams[0].IsTerminal() {
			terminal = "pts/0"
		}
		fmt.Fprintf(p.Stdout, row, other.PID, other.ParentPID(), p.UserName(uid, strconv.FormatInt(uid, 10)), other.Started.Format("15:04"), terminal, other.CommandLine())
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
			name = other.CommandLine()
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
		if p.Machine.Assumed {
			p.RestOn(unknownProcesses)
		}
		return 1
	case p.Name() == "pgrep":
		return printLines(p, pids...)
	case p.Name() == "pidof":
		return printLines(p, strings.Join(pids, " "))
	}
	return 0
}
