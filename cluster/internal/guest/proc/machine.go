// Package proc is the operating system of simulated programs: processes, signals, streams and pipes, all of them on
// the cluster's task scheduler. Each container is one machine, and so is the user's shell.
package proc

import (
	"errors"
	"slices"
	"time"

	"github.com/starkube/starkube/cluster/internal/guest/files"
	"github.com/starkube/starkube/cluster/internal/sim/clock"
	"github.com/starkube/starkube/cluster/internal/sim/dice"
	"github.com/starkube/starkube/cluster/internal/sim/task"
)

// maxProcesses stops a fork bomb.
const maxProcesses = 256

// ErrTooManyProcesses is why a machine will not start another.
var ErrTooManyProcesses = errors.New("Resource temporarily unavailable")

// Program is the code of a process. It returns the exit status.
type Program func(p *Process) int

// Flavor is whose versions of the standard programs a machine has, which shows in their messages.
type Flavor int

// The flavors.
const (
	BusyBox Flavor = iota
	GNU
)

// Machine is a set of processes that share files, a user and a network.
type Machine struct {
	Tasks    *task.Scheduler
	Clock    *clock.Clock
	Files    files.System
	Network  Network
	Hostname string
	User     files.User
	Flavor   Flavor
	// Assumed says that the flavor is a guess, so a script must not be refused on the strength of it.
	Assumed bool
	// Assume, if set, records something that is taken on trust. It fails under --strict-images, and so must its caller.
	Assume func(text string) error
	// Find returns the program that a process means by a name or a path. An error is fs.ErrNotExist, or the like.
	Find func(p *Process, name string) (Program, error)
	// Provides, if set, reports whether Find knows a name that no file stands for.
	Provides func(name string) bool
	// ProgramNames, if set, lists such names, for completion.
	ProgramNames func() []string
	// Real, if set, returns the host's own program of a name, for what lies beyond the simulation.
	Real func(p *Process, name string) (Program, error)
	// TempDir, if set, returns the folder that takes the place of /tmp.
	TempDir func() (string, error)
	// LongSleep, if set, does the waiting of a sleep of an hour or more, and may give up on it.
	LongSleep func(p *Process, d time.Duration) error
	// Interactive marks the user's own shell, which has no init process and whose computing takes no virtual time.
	Interactive bool
	// Chance seeds Random.
	Chance dice.Value

	// FilesChanged is broadcast after a write to any of the machine's files.
	FilesChanged task.Signal
	// Glances counts the looks that programs have taken at what changes by itself: the time, the network, other
	// processes. A probe that takes none will give the same answer until a file or a listener changes.
	Glances uint64

	// Booted is when the machine first started, which for a loaded cluster is before its processes did.
	Booted time.Time
	// Table is shared by the containers that see each other's processes.
	*Table
	Usage
	// Image is the name of a container's image, as the pod gives it.
	Image string
	Heap  Heap

	// unknownFiles holds, by path, the files whose content is not known.
	unknownFiles map[string]Unknown
}

// Table is a PID namespace.
type Table struct {
	processes []*Process
	lastPID   int
}

// Processes lists the living processes, by PID.
func (m *Machine) Processes() []*Process {
	m.Glances++
	return slices.Clone(m.processes)
}

// ReplaceWorker gives a server's master process a new worker.
func (p *Process) ReplaceWorker() {
	p.Machine.lastPID++
	p.WorkerPID = p.Machine.lastPID
}

// Own lists the living processes that run on this machine, and not just in its PID namespace.
func (m *Machine) Own() []*Process {
	return slices.DeleteFunc(slices.Clone(m.processes), func(p *Process) bool { return p.Machine != m })
}

// Now is the time, for a program that shows or compares it.
func (m *Machine) Now() time.Time {
	m.Glances++
	return m.Clock.Now()
}

// Random is the next of the machine's random numbers.
func (m *Machine) Random() dice.Value {
	m.Glances++
	m.Chance = m.Chance.Next()
	return m.Chance
}

// Halt kills every process.
func (m *Machine) Halt() {
	for _, p := range m.Own() {
		p.Signal(SIGKILL)
	}
}
