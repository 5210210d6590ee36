package proc

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/starkube/starkube/cluster/internal/guest/files"
	"github.com/starkube/starkube/cluster/internal/sim/task"
)

// Signal is a Linux signal number.
type Signal int

// The signals that the cluster itself sends or treats specially.
const (
	SIGHUP  Signal = 1
	SIGINT  Signal = 2
	SIGQUIT Signal = 3
	SIGKILL Signal = 9
	SIGPIPE Signal = 13
	SIGTERM Signal = 15
)

// SignalNames is indexed by number. Zero is the shell's pseudo-signal.
var SignalNames = []string{
	"EXIT", "HUP", "INT", "QUIT", "ILL", "TRAP", "ABRT", "BUS", "FPE", "KILL", "USR1", "SEGV", "USR2", "PIPE", "ALRM", "TERM",
	"STKFLT", "CHLD", "CONT", "STOP", "TSTP", "TTIN", "TTOU", "URG", "XCPU", "XFSZ", "VTALRM", "PROF", "WINCH", "POLL", "PWR", "SYS",
}

// ParseSignal reads a number or a name, with or without SIG.
func ParseSignal(text string) (Signal, bool) {
	number, err := strconv.Atoi(text)
	if err != nil {
		number = slices.Index(SignalNames, strings.TrimPrefix(strings.ToUpper(text), "SIG"))
	}
	return Signal(number), number >= 0 && number < len(SignalNames)
}

func (s Signal) isFatal() bool {
	return s != 0 && (s < 17 || s > 23) && SignalNames[s] != "WINCH"
}

// handler is what a process does on a set of signals. Of two that name a signal, the later counts.
type handler struct {
	signals uint64
	run     func()
}

// Handle makes a signal call run, which must not block, instead of ending the process. Nil undoes that.
func (p *Process) Handle(signal Signal, run func()) {
	p.handlers = append(slices.DeleteFunc(p.handlers, func(h handler) bool { return h.signals == 1<<signal }), handler{1 << signal, run})
}

func (p *Process) handlerOf(signal Signal) func() {
	for _, h := range slices.Backward(p.handlers) {
		if h.signals&(1<<signal) != 0 {
			return h.run
		}
	}
	return nil
}

// ExitOn makes the signals end the process cleanly.
func (p *Process) ExitOn(signals ...Signal) {
	exit := handler{run: func() { p.Exit(0) }}
	for _, signal := range signals {
		exit.signals |= 1 << signal
	}
	p.handlers = append(p.handlers, exit)
}

// Signal delivers a signal. As under Linux, the first process of a container ignores those that it does not handle,
// which is why `sleep` as a command uses up its grace period.
func (p *Process) Signal(signal Signal) {
	switch handler := p.handlerOf(signal); {
	case p.exited:
	case signal == SIGKILL:
		p.DieOf(signal)
	case handler != nil:
		if handler(); p.linger == nil {
			p.resumeAt = time.Time{}
			p.Task.Wake()
		}
	case signal.isFatal() && (p.PID != 1 || p.Machine.Interactive):
		p.DieOf(signal)
	}
}

// DieOf ends the process as a signal does.
func (p *Process) DieOf(signal Signal) {
	p.KilledBy = signal
	p.Exit(128 + int(signal))
}

// Kill sends a signal as one process does to another. From within, not even SIGKILL ends a container's first process.
func (p *Process) Kill(target *Process, signal Signal) error {
	if user := &p.Machine.User; !user.Can(files.CapKill) && user.UID != target.Machine.User.UID {
		return files.ErrNotOwner
	}
	switch {
	case target.PID != 1 || p.Machine.Interactive:
		target.Signal(signal)
	case signal == SIGKILL:
	case target.linger != nil:
		// A server takes a moment to shut down, in which the sender ends rather than dying with the container.
		p.Machine.Tasks.Go(func(*task.Task) { target.Signal(signal) })
	default:
		target.Signal(signal)
	}
	return nil
}

// SignalChildren is SignalTree for each of the process's children.
func (p *Process) SignalChildren(signal Signal) {
	for _, other := range slices.Clone(p.Machine.processes) {
		if other.Parent == p {
			other.SignalTree(signal)
		}
	}
}

// SignalTree delivers a signal to the process and to all that descend from it, as to a process group.
func (p *Process) SignalTree(signal Signal) {
	for _, other := range p.tree() {
		other.Signal(signal)
	}
}

// Interrupt is Ctrl-C at the process's terminal.
func (p *Process) Interrupt() {
	for _, other := range p.tree() {
		if !other.Job {
			other.Signal(SIGINT)
		}
	}
}

func (p *Process) tree() (tree []*Process) {
	for _, other := range p.Machine.processes {
		for ancestor := other; ancestor != nil; ancestor = ancestor.Parent {
			if ancestor == p {
				tree = append(tree, other)
			}
		}
	}
	return tree
}
