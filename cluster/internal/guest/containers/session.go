package containers

import (
	"bytes"
	"errors"
	"slices"
	"time"

	"github.com/starkube/starkube/cluster/internal/guest/proc"
	"github.com/starkube/starkube/cluster/internal/sim/task"
	"github.com/starkube/starkube/internal/prompt"
)

// maxUnread is how much output may wait for a session's owner before the process that writes it is held up.
const maxUnread = 1 << 20

// Session is a command run in a container, or an attachment to its first process, for someone outside it.
type Session struct {
	container *Container
	// process is nil for an attachment.
	process *proc.Process
	input   *proc.Stream
	output  []Chunk
	unread  int
	drained task.Signal
}

// Chunk is output to file descriptor 1 or 2.
type Chunk struct {
	FD   int
	Data []byte
}

// Exec starts a command beside the container's first process.
func (c *Container) Exec(args []string, stdin, tty bool) (*Session, error) {
	return c.exec(proc.Command{Args: args}, stdin, tty)
}

// ExecHandler is Exec for a probe or a hook, which does not fail for what is unknown.
func (c *Container) ExecHandler(args []string) (*Session, error) {
	return c.exec(proc.Command{Args: args, Trusting: true}, false, false)
}

func (c *Container) exec(command proc.Command, stdin, tty bool) (*Session, error) {
	s := &Session{container: c}
	command.Env, command.Hostname, command.Dir = c.Env, c.sandbox.Hostname, c.Dir
	command.Deferred = c.Deferred
	for fd := 1; fd <= 2; fd++ {
		command.Streams[fd] = &proc.Stream{Writer: sessionOutput{s, fd}, Terminal: tty}
	}
	if tty {
		command.Env = append(slices.Clip(c.Env), "TERM=xterm")
		command.Streams[2] = command.Streams[1]
	}
	if stdin {
		command.Streams[0], s.input = proc.NewPipe(c.sandbox.Tasks)
		command.Streams[0].Terminal = tty
		defer command.Streams[0].Release()
	}
	program, err := c.entrypoint(command)
	if err == nil {
		s.process, err = c.Machine.Start(nil, func(p *proc.Process) int { return outcome(p, program(p)) }, command)
	}
	if err != nil {
		return nil, errors.New("OCI runtime exec failed: exec failed: unable to start container process: " + err.Error() + ": unknown")
	}
	return s, nil
}

// Attach joins the container's first process, from now on.
func (c *Container) Attach(stdin bool) *Session {
	s := &Session{container: c}
	if stdin {
		s.input = c.input
		s.input.Retain()
		if c.StdinOnce {
			c.input.Release()
			c.input = nil
		}
	}
	c.attached = append(c.attached, s)
	return s
}

// Process is the command's process.
func (s *Session) Process() *proc.Process {
	if s.process == nil {
		return s.container.main
	}
	return s.process
}

// Ended reports whether the command has ended, and with what status.
func (s *Session) Ended() (status int, ended bool) { return s.Process().Exited() }

// WantsInput reports whether a process is blocked, reading what Feed would give it.
func (s *Session) WantsInput() bool { return s.input.IsAwaited() }

// Prompt returns the prompt at which a shell is waiting for a command, or nil.
func (s *Session) Prompt() *prompt.Prompt {
	if stdin := s.Process().Streams[0]; stdin != nil && s.WantsInput() {
		return stdin.Prompt
	}
	return nil
}

// Feed passes on input. At a terminal, the character of Ctrl-C interrupts what is running instead.
func (s *Session) Feed(data []byte) {
	if s.input == nil {
		return
	}
	if s.Process().Streams[0].IsTerminal() && bytes.IndexByte(data, proc.InterruptKey) >= 0 {
		if s.Prompt() == nil {
			s.Process().Interrupt()
			return
		}
		data = []byte{proc.InterruptKey, '\n'}
	}
	_, _ = s.input.Writer.Write(data)
}

// EndInput closes the input.
func (s *Session) EndInput() {
	s.input.Release()
	s.input = nil
}

// HasOutput reports whether Output would return any.
func (s *Session) HasOutput() bool { return len(s.output) > 0 }

// Output returns what was written since the last call.
func (s *Session) Output() []Chunk {
	output := s.output
	s.output, s.unread = nil, 0
	s.drained.Broadcast()
	return output
}

// Text is Output, joined.
func (s *Session) Text() string {
	var text []byte
	for _, chunk := range s.Output() {
		text = append(text, chunk.Data...)
	}
	return string(text)
}

// Close ends the session, and a command that is still running. What it started in the background goes on.
func (s *Session) Close() {
	s.EndInput()
	s.container.attached = slices.DeleteFunc(s.container.attached, func(other *Session) bool { return other == s })
	if _, ended := s.Ended(); s.process != nil && !ended {
		s.process.SignalTree(proc.SIGKILL)
	}
	s.output, s.unread = nil, -1
	s.drained.Broadcast()
}

func (s *Session) collect(fd int, data []byte) {
	if s.unread < 0 || s.unread > 2*maxUnread {
		return
	}
	s.unread += len(data)
	if last := len(s.output) - 1; last >= 0 && s.output[last].FD == fd {
		s.output[last].Data = append(s.output[last].Data, data...)
	} else {
		s.output = append(s.output, Chunk{fd, slices.Clone(data)})
	}
}

type sessionOutput struct {
	*Session
	fd int
}

func (o sessionOutput) Write(data []byte) (int, error) {
	for o.unread > maxUnread {
		if err := o.drained.Wait(o.container.sandbox.Tasks.Running(), time.Time{}); err != nil {
			return 0, err
		}
	}
	o.collect(o.fd, data)
	return len(data), nil
}
