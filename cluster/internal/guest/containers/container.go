// Package containers is the container runtime: it runs an image's model as processes on a machine of their own.
// Nothing here touches the host.
package containers

import (
	"cmp"
	"net/netip"
	"path"
	"time"

	"github.com/starkube/starkube/cluster/internal/guest/files"
	"github.com/starkube/starkube/cluster/internal/guest/images"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
	"github.com/starkube/starkube/cluster/internal/sim/dice"
	"github.com/starkube/starkube/cluster/internal/sim/prefetch"
)

// Config is all that a container is made from, with every reference to another object resolved. Replicas share one.
type Config struct {
	Name string `json:",omitempty"`
	// Image is the name as the pod gives it.
	Image     string
	Args, Env []string `pack:"shared"`
	// Deferred has more variables.
	Deferred proc.DeferredEnv `json:",omitempty" pack:"shared"`
	Dir      string
	User     files.User
	Mounts   []Mount `json:",omitempty" pack:"shared"`
	// Ports are those that the stand-in for an unknown program listens on.
	Ports        []int32 `json:",omitempty"`
	ReadOnlyRoot bool    `json:",omitempty"`
	MemoryLimit  int64   `json:",omitempty"`
	// Unknown says that the user has not vouched for the image's programs, and NoModel that the library lacks it too.
	Unknown, NoModel bool `json:",omitempty"`
	// AssumedVolumes are those of the pod's volumes whose files are not known.
	AssumedVolumes []string `json:",omitempty"`
	// AnyPortAt, if set, is where the stand-in also accepts connections on any port. The zero address means all.
	AnyPortAt *netip.Addr `json:",omitempty"`
	// RunsOnce marks a container that is meant to end, whose unknown program is taken to finish rather than to serve.
	RunsOnce bool `json:",omitempty"`

	Stdin, StdinOnce, TTY bool `json:",omitempty"`
	// LogAsMessage lets the end of the log stand in for a failed container's termination message.
	LogAsMessage bool `json:",omitempty"`
	// Target names the container whose processes this one sees.
	Target string `json:",omitempty"`

	// These are what one replica has found out for the next.
	lookups         *files.Lookups
	mountsAlwaysFit bool
}

// Mount shows one of the pod's volumes at a path.
type Mount struct {
	Volume, Path string
	SubPath      string `json:",omitempty"`
	ReadOnly     bool   `json:",omitempty"`
}

// Container is one run of a container. Its exported fields are what is saved of it.
type Container struct {
	*Config
	Chance  dice.Value
	Started time.Time
	// Exit is nil while the container runs.
	Exit *Exit `json:",omitempty"`
	Log  Log
	// RanUnknown says that it has run a program of which nothing is known.
	RanUnknown bool `json:",omitempty"`
	// Failing holds, by path, the last status of the image's handler where that was not 200.
	Failing map[string]int `json:",omitempty"`

	Model   *images.Model `json:"-"`
	Machine *proc.Machine `json:"-"`

	sandbox   *Sandbox
	root      *files.Volume
	view      files.View
	lastWords files.Volume
	main      *proc.Process
	input     *proc.Stream
	attached  []*Session
	// standInServer is the process that listens in place of an unknown program, if one does.
	standInServer *proc.Process
	// stopping says that it has been sent a signal.
	stopping bool
	// mayHaveServed says that its script has run an unknown program which could be the server.
	mayHaveServed bool
	// cautioned is the process that was last told of a write without effect.
	cautioned *proc.Process
	// servesInBackground says that its script has started an unknown program with &.
	servesInBackground bool
	// resumed is set from the loading of a container until its command is idle again.
	resumed *idleCommand
	// recent is the loaded record of its machine's work.
	recent proc.Recent
	// heap is what its servers held in memory when it was saved.
	heap proc.Heap
}

// Exit is how a container ended.
type Exit struct {
	Time            time.Time
	Code            int
	Reason, Message string `json:",omitempty"`
}

// ID is the container's ID as a pod's status gives it.
func (c *Container) ID() string { return "containerd://" + c.Chance.Digest() }

// IsRunning reports whether the container has started and not ended. It may be nil.
func (c *Container) IsRunning() bool { return c != nil && c.Exit == nil }

// IdleUntil is when the container will end if its command is merely sleeping, or the zero time.
func (c *Container) IdleUntil() time.Time {
	if linger := c.main.Lingering(); linger != nil {
		return linger.Until
	}
	return time.Time{}
}

// LimitMemory changes the limit of a running container, from its next allocation on.
func (c *Container) LimitMemory(bytes int64) {
	c.Config = new(*c.Config) // the other replicas keep their limit
	c.MemoryLimit = bytes
	if c.Machine != nil {
		c.Machine.MemoryLimit = bytes
	}
}

func (c *Container) boot(args []string, isLoaded bool) {
	s := c.sandbox
	c.Log.clock = s.Clock
	c.lastWords = *files.NewVolume(func() *files.Node { return files.File(0o666, "") })
	c.Machine = &proc.Machine{
		Tasks: s.Tasks, Clock: s.Clock, Network: s.Host, Hostname: s.Hostname, User: c.User, Flavor: c.Model.Flavor,
		Assumed: c.Model.Assumed, Assume: c.assume, Image: c.Image, Heap: c.heap,
		Find: c.find, Chance: c.Chance, Booted: c.Started, Table: s.processTable(c.Target),
		Usage: proc.Usage{MemoryLimit: c.MemoryLimit, OutOfMemory: func() { c.End(137, "OOMKilled", "") }, UsageChanged: s.Keeper.UsageChanged, Recent: c.recent},
	}
	mounts := c.mounts()
	c.view.Mount(mounts, c.User, s.Clock, func() {
		c.Machine.FilesChanged.Broadcast()
		s.Changed()
	})
	c.Machine.Files, c.view.Neighbours = &c.view, c.Machine
	if c.lookups == nil {
		c.lookups = s.Lookups.of(c.Model.Root, c.User, mounts)
	}
	c.view.Lookups = c.lookups
	c.view.Failed = c.fileFailed
	c.view.Cautioned = c.caution
	if !isLoaded && !path.IsAbs(c.Dir) {
		c.failToStart("Cwd must be an absolute path")
		return
	}
	var setUpErr error
	if !isLoaded { // a saved container has been set up, and runs on whatever has happened to its mount points since
		setUpErr = c.setUp(mounts)
	}

	output := &proc.Stream{Writer: containerOutput{c}, Terminal: c.TTY}
	command := proc.Command{Args: args, Env: c.Env, Hostname: s.Hostname, Dir: c.Dir, Streams: proc.Streams{nil, output, output}}
	command.Deferred = c.Deferred
	command.Trusting = true
	if c.Stdin {
		command.Streams[0], c.input = proc.NewPipe(s.Tasks)
		command.Streams[0].Terminal = c.TTY
		defer command.Streams[0].Release()
	}
	program, err := c.entrypoint(command)
	err = cmp.Or(setUpErr, err)
	if err == nil {
		c.main, err = c.Machine.Start(nil, func(p *proc.Process) int { return c.runMain(p, program) }, command)
	}
	if err != nil {
		c.failToStart("unable to start container process: " + err.Error())
		return
	}
	c.main.AtExit(func() {
		status, _ := c.main.Exited()
		c.End(status, "", "")
	})
}

func (c *Container) failToStart(cause string) {
	c.End(128, "StartError", "failed to create containerd task: failed to create shim task: OCI runtime create failed: "+
		"runc create failed: "+cause+": unknown")
}

func (c *Container) runMain(p *proc.Process, program proc.Program) int {
	prefetch.Structs(c)
	prefetch.Structs(c.sandbox)
	prefetch.Structs(c.root)
	prefetch.Structs(p.Streams[1])
	if p.Hold(c.Model.MilliCPU, c.Model.Memory) != nil {
		return 0
	}
	if c.Model.IsEntrypoint(p.Args[0]) && c.lacksSomething(p) {
		return 1
	}
	status := c.finishMain(p, program(p))
	if c.resumed != nil && p.Lingering() != nil {
		status = p.Idle(c.resumed.Until, c.resumed.Status)
	}
	c.resumed = nil
	return status
}

// Signal sends a signal to the container's first process.
func (c *Container) Signal(signal proc.Signal) {
	if c.IsRunning() {
		c.stopping = true
		c.main.Signal(signal)
	}
}

// End kills what is left of the container, and records why unless it has ended already.
func (c *Container) End(code int, reason, message string) {
	if c.Exit != nil {
		return
	}
	if reason == "" && code == 0 {
		reason = "Completed"
	}
	c.Exit = &Exit{Time: c.sandbox.Clock.Now(), Code: code, Reason: cmp.Or(reason, "Error"), Message: message}
	c.Machine.Halt()
	if c.main != nil && c.main.PID == 1 { // the PID namespace ends, and with it the containers that target this one
		for _, p := range c.Machine.Processes() {
			p.Signal(proc.SIGKILL)
		}
	}
	c.Log.Hush()
	c.Log.flush()
	c.Exit.Message += c.terminationMessage()
	c.input.Release()
	c.input = nil
	c.view.Close()
	c.sandbox.ContainerEnded()
}

// terminationMessage is what the container wrote to its termination log or, if it may, the end of its log.
func (c *Container) terminationMessage() string {
	const maxMessage, maxFromLog, maxLines = 4096, 2048, 80
	if written := c.lastWords.Root().Data; len(written) > 0 || !c.LogAsMessage || c.Exit.Code == 0 {
		return string(written[max(len(written)-maxMessage, 0):])
	}
	var tail []byte
	for line := range c.Log.From(c.Log.End() - maxLines) {
		tail = append(tail, line.Text...)
	}
	return string(tail[max(len(tail)-maxFromLog, 0):])
}

type containerOutput struct{ *Container }

func (o containerOutput) Write(data []byte) (int, error) {
	if o.resumed != nil {
		return len(data), nil // the log has this from the command's first run
	}
	for _, session := range o.attached {
		session.collect(1, data)
	}
	return o.Log.Write(data)
}
