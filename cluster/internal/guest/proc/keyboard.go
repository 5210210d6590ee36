package proc

import (
	"time"

	"github.com/starkube/starkube/internal/prompt"
)

const (
	// InterruptKey is the character of Ctrl-C.
	InterruptKey = 3
	// Glance is how long a task waits for a person, in real and in virtual time, before the cluster has its turn.
	Glance = 20 * time.Millisecond
)

// Keyboard is the user's own terminal. Its Try methods block the running task for a Glance at most.
type Keyboard interface {
	// TryRead reads what has been typed, which may be nothing.
	TryRead(buffer []byte) (int, error)
	// TryEdit shows a prompt unless it is showing, and reports whether the line is done.
	TryEdit(asked prompt.Prompt) (line string, done bool, err error)
	// StopEdit abandons the line that is being edited, if there is one.
	StopEdit()
	// OnInterrupt is that of [prompt.Editor]. handle runs with the cluster's lock held, and must not block.
	OnInterrupt(handle func() bool) (undo func())
}

// Keyboard returns the user's terminal if that is the process's input, and otherwise nil.
func (p *Process) Keyboard() Keyboard {
	if p.Streams[0] == nil {
		return nil
	}
	return p.Streams[0].Keyboard
}
