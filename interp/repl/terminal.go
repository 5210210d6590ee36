package repl

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/fatih/color"

	"github.com/starkube/starkube/internal/console"
	"github.com/starkube/starkube/internal/prompt"
)

const (
	firstPrompt        = ">>> "
	continuationPrompt = "... "
	// flushInterval is how soon a followed watch shows a change that happens at the prompt.
	flushInterval = 50 * time.Millisecond
)

// terminal is input that a person types or pastes.
type terminal struct {
	*console.Console
	ctx   context.Context
	repl  *repl
	stdin *os.File
	// context names a real cluster before the prompt. It is ASCII, so that its length is its width.
	context string
	// earlier holds the lines of the input that is being continued.
	earlier string
	ended   bool
	// session guards earlier and the session, which completion and passTime both use during a prompt.
	session sync.Mutex
}

func (t *terminal) read(continued bool) (string, error) {
	if t.ended {
		return "", io.EOF
	}
	text := strings.Repeat(" ", len(t.context)) + continuationPrompt
	if !continued {
		text = t.context + firstPrompt
		t.withSession(func() { t.earlier = "" })
	}
	stop := inBackground(t.ctx, t.passTime)
	line, err := t.EditLine(t.ctx, prompt.Prompt{Text: paint(t.repl.stdout, color.FgGreen, text), Complete: t.complete})
	stop()
	switch {
	case errors.Is(err, prompt.ErrDiscarded):
		if line == "" && !continued && t.repl.engine.Builtins().Unfollow() {
			fmt.Fprintln(t.repl.stdout, "Watches are no longer followed.")
		}
		return "", err
	case err != nil:
		t.ended = true
		return "", err
	}
	t.withSession(func() { t.earlier += line + "\n" })
	return line, nil
}

func (t *terminal) pending() bool { return t.Pasting() }
func (t *terminal) discard()      { t.DiscardPaste() }

func (t *terminal) withSession(use func()) {
	t.session.Lock()
	defer t.session.Unlock()
	use()
}

func (t *terminal) complete(text string) (word string, candidates []string) {
	t.withSession(func() { word, candidates = t.repl.complete(t.ctx, t.earlier+text) })
	return word, candidates
}

// passTime keeps the cluster going during a prompt, and prints its news above the line that is being edited.
// It holds the session meanwhile, because controllers and containers' handlers may be Starlark.
func (t *terminal) passTime(ctx context.Context) {
	ticker := time.NewTicker(flushInterval)
	defer ticker.Stop()
	for last := time.Now(); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		var news strings.Builder
		t.withSession(func() {
			passed := time.Since(last)
			last = last.Add(passed)
			_ = t.repl.engine.Builtins().AdvanceAtPrompt(ctx, passed, &news) // It fails only when the prompt is over.
		})
		if news.Len() > 0 {
			io.WriteString(t.Above(), news.String())
		}
	}
}
