package shell

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

const (
	// maxJobs is how many background jobs are remembered before the finished ones are forgotten.
	maxJobs = 1024
	// onError is the ERR trap.
	onError proc.Signal = -1
)

func secondsOf(n int) time.Duration { return time.Duration(n) * time.Second }

func hasEnded(job *proc.Process) bool {
	_, exited := job.Exited()
	return exited
}

func (sh *shell) trap(args []string) (status int) {
	args = args[1:]
	if len(args) > 0 && args[0] == "--" {
		args = args[1:]
	}
	if len(args) == 0 || args[0] == "-p" && sh.dialect == bash {
		sh.listTraps()
		return 0
	}
	if _, err := strconv.Atoi(args[0]); len(args) == 1 || err == nil {
		args = append([]string{"-"}, args...)
	}
	for _, name := range args[1:] {
		signal, ok := proc.ParseSignal(name)
		if name == "ERR" {
			signal, ok = onError, true
		}
		switch {
		case sh.dialect == dash && (!ok || name == "ERR" || strings.HasPrefix(name, "SIG")):
			return sh.mutter(1, "trap: %s: bad trap", name)
		case sh.dialect == bash && (name == "DEBUG" || name == "RETURN"):
			status = sh.complain(1, "starkube does not simulate the %s trap", name)
		case !ok:
			status = sh.complain(1, "%s: invalid signal specification", name)
		case args[0] == "-":
			delete(sh.traps, signal)
			if signal > 0 {
				sh.p.Handle(signal, nil)
			}
		default:
			sh.traps[signal] = args[0]
			if signal > 0 {
				sh.p.Handle(signal, func() { sh.pending = append(sh.pending, signal) })
			}
		}
	}
	return status
}

func (sh *shell) listTraps() {
	for number, name := range append(slices.Clip(proc.SignalNames), "ERR") {
		signal := proc.Signal(number)
		if name == "ERR" {
			signal = onError
		}
		if sh.dialect == bash && signal > 0 {
			name = "SIG" + name
		}
		if action, set := sh.traps[signal]; set {
			sh.printf("trap -- %s %s\n", sh.quoteAlways(action), name)
		}
	}
}

// runTraps handles the signals that came during the last command.
func (sh *shell) runTraps() {
	for len(sh.pending) > 0 && sh.flow != exiting {
		signal := sh.pending[0]
		sh.pending = sh.pending[1:]
		if _, trapped := sh.traps[signal]; !trapped && sh.prompting {
			sh.abort(128 + int(signal))
		}
		sh.runTrap(signal)
	}
}

func (sh *shell) runTrap(signal proc.Signal) {
	action, status, flow, outer := sh.traps[signal], sh.status, sh.flow, sh.statusBeforeTrap
	if action == "" || signal == onError && outer != nil {
		return
	}
	sh.flow, sh.statusBeforeTrap = onward, &status
	unknown := sh.p.Unknown
	sh.sourceHere(action)
	sh.statusBeforeTrap = outer
	if sh.flow != exiting {
		sh.status, sh.flow, sh.p.Unknown = status, flow, unknown
	}
}

// job finds a background job by its PID, or as %1.
func (sh *shell) job(name string) *proc.Process {
	number, err := strconv.Atoi(strings.TrimPrefix(name, "%"))
	if name == "%%" || name == "%+" || name == "%" {
		number, err = len(sh.jobs), nil
	}
	for i, job := range sh.jobs {
		if err == nil && (name[0] == '%' && number == i+1 || name[0] != '%' && number == job.PID) {
			return job
		}
	}
	return nil
}

func (sh *shell) wait(args []string) (status int) {
	jobs, untilAny := slices.Clone(sh.jobs), slices.Contains(args, "-n")
	if len(args) > 1 && !untilAny {
		jobs = nil
		for _, name := range args[1:] {
			job := sh.job(name)
			if job == nil && sh.dialect == bash {
				return sh.complain(127, "pid %s is not a child of this shell", name)
			}
			if job == nil {
				return 127
			}
			jobs = append(jobs, job)
		}
	}
	for _, job := range jobs {
		if job.Parent != sh.p { // an earlier line at the prompt started it
			job.AtExit(sh.p.Task.Wake)
		}
	}
	isRunning := func(job *proc.Process) bool { return !hasEnded(job) }
	for slices.ContainsFunc(jobs, isRunning) && (!untilAny || !slices.ContainsFunc(jobs, hasEnded)) {
		if len(sh.pending) > 0 {
			return 128 + int(sh.pending[0])
		}
		if sh.p.AwaitChild(time.Time{}) != nil {
			return 0
		}
	}
	jobs = slices.DeleteFunc(jobs, isRunning)
	sh.jobs = slices.DeleteFunc(sh.jobs, func(job *proc.Process) bool { return slices.Contains(jobs, job) })
	if len(args) > 1 && len(jobs) > 0 {
		status, _ = jobs[len(jobs)-1].Exited()
	}
	return status
}

func (sh *shell) listJobs(args []string) int {
	for i, job := range sh.jobs {
		switch {
		case hasEnded(job):
		case slices.Contains(args, "-p"):
			sh.printf("%d\n", job.PID)
		default:
			sh.printf("[%d]   Running                 %s &\n", i+1, strings.Join(job.Args, " "))
		}
	}
	return 0
}

func (sh *shell) kill(args []string) int {
	args = slices.Clone(args)
	for i, arg := range args {
		if job := sh.job(arg); job != nil && arg[0] == '%' {
			if job.SignalChildren(proc.SIGTERM); hasEnded(job) {
				return 0 // it may have ended only because nothing here takes time
			}
			args[i] = strconv.Itoa(job.PID)
		}
	}
	return kill(sh.p, args[1:])
}

// Kill is the program.
func Kill(p *proc.Process) int { return kill(p, p.Args[1:]) }

func kill(p *proc.Process, args []string) (status int) {
	signal, ok := proc.SIGTERM, true
	switch {
	case len(args) == 2 && args[0] == "-l":
		number, err := strconv.Atoi(args[1])
		number %= 128
		if err == nil && number >= 0 && number < len(proc.SignalNames) {
			fmt.Fprintln(p.Stdout, proc.SignalNames[number])
			return 0
		}
		ok = false
	case len(args) > 2 && args[0] == "-s":
		signal, ok = proc.ParseSignal(args[1])
		args = args[2:]
	case len(args) > 1 && strings.HasPrefix(args[0], "-"):
		signal, ok = proc.ParseSignal(args[0][1:])
		args = args[1:]
	}
	if !ok || len(args) == 0 {
		return p.Failf("kill: usage: kill [-SIGNAL] PID...")
	}
	for _, name := range args {
		processes := p.Machine.Processes()
		i := slices.IndexFunc(processes, func(other *proc.Process) bool { return strconv.Itoa(other.PID) == name })
		if _, err := strconv.Atoi(name); err != nil {
			status = p.Failf("invalid number '%s'", name)
		} else if i < 0 {
			status = p.Failf("can't kill pid %s: No such process", name)
		} else if err := p.Kill(processes[i], signal); err != nil {
			status = p.Failf("can't kill pid %s: %v", name, err)
		}
	}
	return status
}
