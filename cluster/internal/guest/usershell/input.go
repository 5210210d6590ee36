package usershell

import (
	"context"
	"os"

	"golang.org/x/term"

	"github.com/starkube/starkube/cluster/internal/guest/proc"
	"github.com/starkube/starkube/cluster/internal/sim/task"
	"github.com/starkube/starkube/internal/prompt"
)

// Input is the standard input of starkube's own process. A read never blocks for long, so that a signal can end it.
// While a process waits for a person, virtual time keeps to the wall clock; for a pipe, it stands still.
type Input struct {
	ctx        context.Context
	file       *os.File
	isTerminal bool
	tasks      *task.Scheduler
	// editor is nil unless a person's lines can be edited.
	editor prompt.Editor
	edit   *edit
	// ahead is the rest of a pasted line.
	ahead  []byte
	locked func(func())
}

// NewInput returns a file as the input of the line that ctx belongs to. locked runs code with the cluster's lock.
func (m *Machine) NewInput(ctx context.Context, file *os.File, locked func(func())) *proc.Stream {
	in := &Input{
		ctx:        ctx,
		file:       file,
		isTerminal: term.IsTerminal(int(file.Fd())),
		tasks:      m.config.Tasks,
		editor:     prompt.LineOf(ctx).Editor,
		locked:     locked,
	}
	stream := &proc.Stream{Reader: in, Terminal: in.isTerminal}
	if in.editor != nil {
		stream.Keyboard = in
	}
	return stream
}

func (in *Input) Read(buffer []byte) (n int, err error) {
	for n == 0 && err == nil && len(buffer) > 0 {
		n, err = in.TryRead(buffer)
	}
	return n, err
}

// TryRead implements proc.Keyboard.
func (in *Input) TryRead(buffer []byte) (n int, err error) {
	reader := in.tasks.Running()
	reader.Outside(func() {
		if in.editor != nil && len(in.ahead) == 0 {
			in.ahead = in.editor.TypedAhead()
		}
		if len(in.ahead) > 0 {
			n = copy(buffer, in.ahead)
			in.ahead = in.ahead[n:]
		} else if awaitInput(in.file, proc.Glance) {
			n, err = in.file.Read(buffer)
		}
	})
	switch {
	case n > 0 || err != nil:
		return n, err
	case in.ctx.Err() != nil:
		return 0, in.ctx.Err()
	case in.isTerminal:
		return 0, reader.Sleep(proc.Glance)
	}
	return 0, nil
}

// OnInterrupt implements proc.Keyboard.
func (in *Input) OnInterrupt(handle func() bool) (undo func()) {
	return in.editor.OnInterrupt(func() (handled bool) {
		in.locked(func() { handled = handle() })
		return handled
	})
}
