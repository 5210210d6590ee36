package cluster

import (
	"context"
	"io"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/starkube/starkube/cluster/internal/core"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
	"github.com/starkube/starkube/cluster/internal/guest/shell"
	"github.com/starkube/starkube/cluster/internal/guest/usershell"
	"github.com/starkube/starkube/internal/journal"
	"github.com/starkube/starkube/internal/prompt"
)

// ShellConfig describes a [Shell].
type ShellConfig struct {
	// Programs are found before any others.
	Programs map[string]Program
	// Args holds $0 and the parameters. Env holds NAME=value pairs, of which KUBECONFIG is dropped.
	Args, Env []string
	// Dir is the absolute path of the working folder.
	Dir string
	// Host lets the shell run the host's programs and use its network. Without it, the text tools are simulated.
	Host bool
	// Resolve returns the host's path for an absolute one, or why the shell may not use it. Nil allows every file.
	Resolve func(path string) (string, error)
}

// Shell is a bash-like shell on the user's machine, in which waiting is virtual and curl reaches the cluster's nodes.
// It keeps its variables, folder and background jobs from one run to the next, and runs one script at a time.
type Shell struct {
	cluster *core.Cluster
	machine *usershell.Machine
	state   *shell.State
	args    []string
}

// Streams are the input and output of one run of a [Shell]. Stdin may be nil. The writers must not call the cluster.
type Streams struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Terminal says that a person is watching Stdout.
	Terminal bool
}

// NewShell returns a shell that has run nothing yet. The caller closes it.
func (c *Cluster) NewShell(config ShellConfig) *Shell {
	s := &Shell{cluster: c.core(), args: config.Args}
	if len(s.args) == 0 {
		s.args = []string{"sh"}
	}
	env := slices.DeleteFunc(slices.Clone(config.Env), func(pair string) bool { return strings.HasPrefix(pair, "KUBECONFIG=") })
	start := proc.Command{Args: s.args, Env: env, Dir: filepath.ToSlash(config.Dir)}
	_ = s.cluster.Do(func(p *core.Parts) error {
		s.machine = usershell.New(usershell.Config{
			Tasks: p.Tasks, Clock: p.Clock, Chance: p.Dice.Fixed("shell"), Network: s.cluster.UserNetwork(),
			Start: start, Resolve: config.Resolve, LongSleep: s.longSleep,
		})
		s.state = shell.NewBash(start, p.Clock.Now())
		return nil
	})
	s.machine.Host = config.Host
	s.machine.Watch = s.marked
	for name, program := range config.Programs {
		s.machine.Tools[name] = s.tool(program)
	}
	return s
}

// Run evaluates a script, lets time pass as it waits, and returns its exit status. It fails if ctx ends first, or if
// the script waits for something that can never happen.
func (s *Shell) Run(ctx context.Context, source string, streams Streams) (status int, err error) {
	command := proc.Command{Args: s.args, Streams: proc.Streams{
		1: {Writer: streams.Stdout, Terminal: streams.Terminal}, 2: {Writer: streams.Stderr, Terminal: streams.Terminal},
	}}
	if reflect.ValueOf(streams.Stdout).Comparable() && streams.Stdout == streams.Stderr {
		command.Streams[2] = command.Streams[1] // a program of the host then gets one pipe, which keeps its lines in order
	}
	if file, ok := streams.Stdin.(*os.File); ok {
		command.Streams[0] = s.machine.NewInput(ctx, file, s.cluster.Locked)
	} else if streams.Stdin != nil {
		command.Streams[0] = &proc.Stream{Reader: streams.Stdin}
	}
	return s.run(ctx, command, func(p *proc.Process) int { return s.state.Run(p, source) })
}

// Complete returns the whole words that could replace the last word of a line, which is empty after a space: commands,
// variables, files, and what kubectl and Helm offer. No time passes.
func (s *Shell) Complete(ctx context.Context, line string) (candidates []string) {
	_, _ = s.run(ctx, proc.Command{Args: s.args}, func(p *proc.Process) int {
		candidates = s.state.Complete(p, line)
		return 0
	})
	return candidates
}

func (s *Shell) run(ctx context.Context, command proc.Command, program proc.Program) (status int, err error) {
	var process *proc.Process
	s.cluster.Locked(func() {
		s.machine.Context = ctx
		process, err = s.machine.Within(prompt.LineOf(ctx).Reach).Start(nil, program, command)
	})
	if err != nil {
		return 0, err
	}
	err = s.cluster.AwaitExit(ctx, process)
	s.cluster.Locked(func() { status, _ = process.Exited() })
	return status, err
}

// Unfinished reports whether source needs more lines, as an open quote or a here-document does.
func (*Shell) Unfinished(source string) bool { return shell.Unfinished(source) }

// Close kills the shell's background jobs.
func (s *Shell) Close() {
	s.cluster.Locked(s.machine.Close)
	s.cluster.Unwind()
}

// marked puts a program on the timeline of a recording, if it acts on the cluster, sends a request or lets time pass.
func (s *Shell) marked(name string, program proc.Program) proc.Program {
	j := s.cluster.Journal()
	isTool := s.machine.Tools[name] != nil && name != "jq" && name != "yq"
	if j == nil || !isTool && name != "curl" && name != "wget" && name != "sleep" {
		return program
	}
	return func(p *proc.Process) int {
		isCompletion := len(p.Args) > 1 && strings.HasPrefix(p.Args[1], "__complete")
		if !p.Job && !isCompletion {
			j.Mark(journal.Mark{Kind: journal.Command, Args: slices.Clone(p.Args)})
			p.AtExit(j.Flush)
		}
		return program(p)
	}
}

// tool runs a program as a process. The program is not the cluster's own code, so it runs with the lock released.
func (s *Shell) tool(program Program) proc.Program {
	return func(p *proc.Process) (status int) {
		p.Machine.Glances++
		ctx, cancel := context.WithCancel(p.Task.Context(context.Background()))
		interrupted, interrupt := context.WithCancel(context.WithoutCancel(ctx))
		ctrlC := func() {
			interrupt()
			cancel()
		}
		p.AtExit(func() {
			if s.machine.Context.Err() != nil {
				ctrlC()
			}
			cancel()
		})
		if !p.Job {
			defer context.AfterFunc(s.machine.Context, ctrlC)() // Ctrl-C has to reach a program that is not waiting on the cluster
		}
		command := &Command{
			Args: p.Args, Env: p.Env, Dir: filepath.FromSlash(p.Dir), Network: s.machine.Host,
			Terminal: p.Streams[1].IsTerminal(), Background: p.Background,
			Stdin:  programInput{lockedStream: lockedStream{s.cluster, p.Stdin.Read}, process: p, keyboard: p.Keyboard()},
			Stdout: lockedStream{s.cluster, p.Stdout.Write}, Stderr: lockedStream{s.cluster, p.Stderr.Write},
			Resolve: func(name string) (string, error) { return s.machine.Resolve(filepath.Clean(p.Path(name))) },
			Listen: func(port uint16, serve func(*http.Request) *http.Response) (err error) {
				s.cluster.Locked(func() { err = listen(p, port, serve) })
				return err
			},
			CatchInterrupts: func() context.Context {
				s.cluster.Locked(func() {
					p.Handle(proc.SIGINT, interrupt)
					p.Handle(proc.SIGTERM, interrupt)
				})
				return s.cluster.AsOneWait(interrupted, 0, 0)
			},
			Shell: func(line string, files ...string) (status int) {
				s.cluster.Locked(func() { status = s.child(p, line, files) })
				return status
			},
		}
		p.Task.Outside(func() { status = program(s.cluster.AsOneWait(ctx, 0, 0), command) })
		return status
	}
}

func listen(p *proc.Process, port uint16, serve func(*http.Request) *http.Response) error {
	at := netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), port)
	_, err := p.Machine.Network.Listen(p, at, func(client *proc.Process, _ *proc.Connection,
		request *proc.Request) *proc.Response {
		if request.TLS {
			return proc.PlainServer
		}
		return core.Relay(client, request, serve)
	})
	return err
}

func (s *Shell) longSleep(p *proc.Process, d time.Duration) (err error) {
	p.Task.Outside(func() { err = (&Cluster{s.cluster.Handle()}).Advance(p.Task.Context(context.Background()), d) })
	return err
}

func (s *Shell) child(p *proc.Process, line string, files []string) int {
	defer s.machine.Allow(files)()
	child, err := p.Spawn([]string{"sh", "-c", line})
	if err != nil {
		return p.Failf("%v", err)
	}
	status, err := p.Wait(child)
	if err != nil {
		return 1
	}
	return status
}

// programInput is a tool's standard input. [Cluster.Exec] recognises it, to give a container the user's keyboard.
type programInput struct {
	lockedStream
	process  *proc.Process
	keyboard proc.Keyboard
}

type lockedStream struct {
	cluster  *core.Cluster
	transfer func([]byte) (int, error)
}

func (l lockedStream) Read(buffer []byte) (int, error) { return l.Write(buffer) }

func (l lockedStream) Write(data []byte) (n int, err error) {
	l.cluster.Locked(func() { n, err = l.transfer(data) })
	return n, err
}
