package usershell

import (
	"context"
	"time"

	"github.com/starkube/starkube/cluster/internal/guest/proc"
	"github.com/starkube/starkube/internal/prompt"
)

// edit is a line being edited. The editor blocks, so it has a goroutine, while the task that wants the line lets the
// cluster go on. Completion looks into the cluster, so the editor hands it back to that task.
type edit struct {
	cancel      context.CancelFunc
	completions chan func()
	done        chan struct{}
	line        string
	err         error
}

func (in *Input) startEdit(asked prompt.Prompt) *edit {
	ctx, cancel := context.WithCancel(in.ctx)
	e := &edit{cancel: cancel, completions: make(chan func()), done: make(chan struct{})}
	complete := asked.Complete
	asked.Complete = func(text string) (word string, candidates []string) {
		answered := make(chan struct{})
		answer := func() {
			defer close(answered)
			word, candidates = complete(text)
		}
		select {
		case e.completions <- answer:
			<-answered
		case <-ctx.Done():
		}
		return word, candidates
	}
	go func() {
		defer close(e.done)
		in.editor.EndLine()
		e.line, e.err = in.editor.EditLine(ctx, asked)
	}()
	return e
}

// TryEdit implements proc.Keyboard.
func (in *Input) TryEdit(asked prompt.Prompt) (line string, done bool, err error) {
	if in.edit == nil {
		in.edit = in.startEdit(asked)
	}
	e, reader := in.edit, in.tasks.Running()
	var complete func()
	reader.Outside(func() {
		select {
		case <-e.done:
			done = true
		case complete = <-e.completions:
		case <-time.After(proc.Glance):
		}
	})
	if done {
		in.StopEdit()
		return prompt.WithoutPrinted(e.line), true, e.err
	}
	if complete != nil {
		complete()
	}
	if err := reader.Sleep(proc.Glance); err != nil {
		in.StopEdit()
		return "", true, err
	}
	return "", false, nil
}

// StopEdit implements proc.Keyboard.
func (in *Input) StopEdit() {
	if e := in.edit; e != nil {
		in.edit = nil
		e.cancel()
		<-e.done
	}
}
