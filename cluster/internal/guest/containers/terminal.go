package containers

import (
	"bytes"
	"errors"
	"io"
	"time"

	"github.com/starkube/starkube/cluster/internal/guest/proc"
	"github.com/starkube/starkube/internal/prompt"
)

// Converse connects the session to a process at the user's own terminal until the command has ended, and closes it.
// The terminal edits a shell's lines, and shows label before their prompt.
//
// Ctrl-C interrupts the command in the container. If that has no effect, the next one goes to the user's own shell.
func (s *Session) Converse(user *proc.Process, keyboard proc.Keyboard, label string) (status int, err error) {
	defer s.Close()
	defer keyboard.StopEdit()
	interrupted := false
	defer keyboard.OnInterrupt(func() bool {
		if interrupted {
			return false
		}
		interrupted = true
		s.Feed([]byte{proc.InterruptKey})
		return true
	})()
	for buffer := make([]byte, 4096); ; {
		// The container gets its turn, so that what it has to say is complete.
		if err := user.Task.Sleep(time.Millisecond); err != nil {
			return 0, err
		}
		asked, text := s.Prompt(), []byte(s.Text())
		if asked != nil {
			text, interrupted = bytes.TrimSuffix(text, []byte(asked.Text)), false
		}
		if _, err := user.Stdout.Write(text); err != nil {
			return 0, err
		}
		if status, ended := s.Ended(); ended {
			return status, nil
		}
		switch {
		case asked != nil:
			labelled := *asked
			labelled.Text, labelled.InContainer = label+asked.Text, true
			err = s.feedLine(keyboard, labelled)
		case s.WantsInput():
			err = s.feedKeys(keyboard, buffer)
		default:
			keyboard.StopEdit()
			err = user.SleepWatched(proc.Glance)
		}
		if err != nil {
			return 0, err
		}
	}
}

func (s *Session) feedLine(keyboard proc.Keyboard, asked prompt.Prompt) error {
	line, done, err := keyboard.TryEdit(asked)
	switch {
	case errors.Is(err, prompt.ErrDiscarded):
		s.Feed([]byte{proc.InterruptKey})
	case errors.Is(err, io.EOF):
		s.input.SendEOF()
	case err != nil:
		return err
	case done:
		s.Feed([]byte(line + "\n"))
	}
	return nil
}

func (s *Session) feedKeys(keyboard proc.Keyboard, buffer []byte) error {
	n, err := keyboard.TryRead(buffer)
	if errors.Is(err, io.EOF) {
		s.input.SendEOF()
		return nil
	}
	if n > 0 {
		s.Feed(buffer[:n])
	}
	return err
}
