package proc

import (
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/starkube/starkube/cluster/internal/sim/prefetch"
	"github.com/starkube/starkube/cluster/internal/sim/task"
)

// Command says how to start a process.
type Command struct {
	Args []string
	// Env holds NAME=value pairs. It is replaced, never changed in place. Read it with Environ or Getenv.
	Env []string
	// Deferred, if set, has more variables.
	Deferred DeferredEnv
	// Hostname, if set, is the variable HOSTNAME. It is kept out of Env so that replicas can share that.
	Hostname string
	Dir      string
	Streams  Streams
	// Background says that nobody is held up if the process never ends: it is a job, or has a timeout. Children inherit it.
	Background bool
	// Job says that the process was started with &, so Ctrl-C does not reach it. Children inherit it.
	Job bool
	// Trusting marks a container's command, probe or hook, which must not fail for what is unknown. Children inherit it.
	Trusting bool
	// Unknown is what the status and the output rest on. Children inherit it, since their arguments may.
	Unknown Unknown

	// umaskChange is how the umask differs from the usual one.
	umaskChange fs.FileMode
}

const usualUmask = 0o022

// Umask is the permissions that new files do not get. Children inherit it.
func (c *Command) Umask() fs.FileMode { return usualUmask ^ c.umaskChange }

// SetUmask replaces that.
func (c *Command) SetUmask(mask fs.FileMode) { c.umaskChange = usualUmask ^ mask }

// Process is a running program.
type Process struct {
	Command
	Machine *Machine
	Task    *task.Task
	PID     int
	Parent  *Process
	Started time.Time
	// Title goes before the arguments wherever the command line is shown.
	Title string
	// WorkerPID, if set, is that of a worker which does nothing but show in ps.
	WorkerPID int
	// KilledBy is the signal that ended the process, if one did.
	KilledBy Signal
	// Lenient marks a general tool in a trusting process, as opposed to the model of an image's own program.
	Lenient bool
	// MissingFile is set while such a tool's last failure was over a file that may really be there.
	MissingFile   Unknown
	unknownOutput Unknown

	// Certificates returns, by port, what the process presents to a TLS client, for those ports where that is simulated.
	Certificates map[uint16]func() *Certificate

	// Stdin, Stdout and Stderr use whatever Streams holds at the time. Writing to a broken pipe kills the process.
	Stdin          io.Reader
	Stdout, Stderr io.Writer

	handlers []handler
	exited   bool
	status   int
	atExit   []func()
	children task.Signal
	linger   *Linger
	*pace
}

// Linger is the rest of the life of a process whose code has returned.
type Linger struct {
	// Until is when it exits, or the zero time for never.
	Until  time.Time `json:",omitzero"`
	Status int       `json:",omitempty"`
}

// Start runs a program as a new process. The parent may be nil.
func (m *Machine) Start(parent *Process, program Program, command Command) (*Process, error) {
	if len(m.processes) >= maxProcesses {
		if parent != nil {
			parent.failedFork()
		}
		return nil, ErrTooManyProcesses
	}
	m.lastPID++
	p := &Process{Command: command, Machine: m, PID: m.lastPID, Parent: parent, Started: m.Clock.Now()}
	if p.pace = (&pace{}); parent != nil {
		p.pace = parent.pace
	}
	p.Stdin, p.Stdout, p.Stderr = stdin{p}, stdout{p}, stderr{p}
	p.Streams.Retain()
	m.processes = append(m.processes, p)
	p.Task = m.Tasks.Go(func(*task.Task) {
		prefetch.Structs(p) // hundreds of containers may have started since
		prefetch.Structs(m)
		if p.exited {
			return
		}
		if status := program(p); p.linger == nil || p.exited {
			p.Exit(status)
		} else {
			p.LingerUntil(*p.linger)
		}
	})
	return p, nil
}

// Spawn starts the program that args name as a child, with the process's own environment, folder and streams.
func (p *Process) Spawn(args []string) (*Process, error) {
	program, err := p.Machine.Find(p, args[0])
	if err != nil {
		return nil, err
	}
	command := p.Command
	command.Args = args
	return p.Machine.Start(p, program, command)
}

// Run runs a program to its end as a child, with its own input and output, and returns its status. A handler may use it.
func (p *Process) Run(args []string, input, output *Stream) (int, error) {
	parent := p.OnRunningTask()
	command := p.Command
	command.Args, command.Streams = args, Streams{input, output, p.Streams[2]}
	program, err := p.Machine.Find(&Process{Command: command, Machine: p.Machine}, args[0])
	if err != nil {
		p.Failf("%s: not found", args[0])
		return 127, nil
	}
	child, err := p.Machine.Start(parent, program, command)
	if err != nil {
		return 1, err
	}
	defer child.Signal(SIGKILL) // if the wait is cut short
	return parent.Wait(child)
}

// Exec runs another program in place of the present one, which must return the status that it gives.
func (p *Process) Exec(program Program, args []string) int {
	p.Args, p.handlers = args, nil
	p.Lenient, p.MissingFile = false, ""
	return program(p)
}

// Idle keeps the process alive, at no cost, after its program has returned: until a time, or with the zero time
// until a signal ends it. A program ends with `return p.Idle(...)`.
func (p *Process) Idle(until time.Time, status int) int {
	p.linger = &Linger{Until: until, Status: status}
	p.rest(until.Sub(p.Machine.Clock.Now()))
	return status
}

// Lingering is how the process will end if it is idle, or nil.
func (p *Process) Lingering() *Linger { return p.linger }

// LingerUntil sets the end of an idle process.
func (p *Process) LingerUntil(end Linger) {
	p.Task.Kill()
	p.linger = &end
	if !end.Until.IsZero() {
		p.Task = p.Machine.Tasks.At(end.Until, func(t *task.Task) {
			if !t.Killed() {
				p.Exit(end.Status)
			}
		})
		p.Task.Rank = p.Machine.Hostname // a loaded cluster sets these timers in another order
	}
}

// Exit ends the process at once. If its program is still running, its waits and writes fail from now on.
func (p *Process) Exit(status int) {
	if p.exited {
		return
	}
	p.exited, p.status = true, status&0xff
	p.Task.Kill()
	p.Streams.Release()
	p.Streams = Streams{}
	p.Machine.processes = slices.DeleteFunc(p.Machine.processes, func(other *Process) bool { return other == p })
	for _, run := range p.atExit {
		run()
	}
	p.atExit = nil
	if p.Parent != nil {
		p.Parent.children.Broadcast()
	}
}

// At calls run, which must not block, at the given time if the process lives until then.
func (p *Process) At(when time.Time, run func()) {
	if !when.After(p.Machine.Clock.Now()) {
		run()
		return
	}
	p.AtExit(p.Machine.Tasks.At(when, func(t *task.Task) {
		if !t.Killed() {
			run()
		}
	}).Kill)
}

// AtExit calls run when the process ends, however it does. run must not block.
func (p *Process) AtExit(run func()) { p.atExit = append(p.atExit, run) }

// Exited reports whether the process has ended, and with what status.
func (p *Process) Exited() (status int, exited bool) { return p.status, p.exited }

// Err is task.ErrKilled once the process has ended or its cluster is closing.
func (p *Process) Err() error {
	if p.exited || p.linger == nil && p.Task.Killed() {
		return task.ErrKilled
	}
	return nil
}

// Wait blocks until the child has ended, and returns its status.
func (p *Process) Wait(child *Process) (int, error) {
	for !child.exited {
		if err := p.AwaitChild(time.Time{}); err != nil {
			return 0, err
		}
	}
	if child.Lenient || child.status == 0 {
		p.RestOn(child.Unknown)
	}
	return child.status, nil
}

// AwaitChild blocks until some child ends, a handled signal arrives or the deadline comes.
func (p *Process) AwaitChild(deadline time.Time) error { return p.children.Wait(p.Task, deadline) }

// Name is the last element of the name that the program was called by.
func (p *Process) Name() string { return path.Base(p.Args[0]) }

// CommandLine is what ps shows.
func (p *Process) CommandLine() string { return p.Title + strings.Join(p.Args, " ") }

// ParentPID is 0 for a process that the runtime started.
func (p *Process) ParentPID() int {
	if p.Parent == nil {
		return 0
	}
	return p.Parent.PID
}

// Path makes a file's name absolute. The empty name stays empty, and names nothing.
func (p *Process) Path(name string) string {
	if name == "" || path.IsAbs(name) {
		return name
	}
	return strings.TrimSuffix(p.Dir, "/") + "/" + name
}

// Failf prints an error after the program's name, and returns the status 1.
func (p *Process) Failf(format string, args ...any) int {
	fmt.Fprintf(p.Stderr, "%s: %s\n", p.Name(), fmt.Sprintf(format, args...))
	return 1
}
