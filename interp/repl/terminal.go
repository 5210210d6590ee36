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

	"github.com/chzyer/readline"
	"github.com/fatih/color"
	"golang.org/x/term"
)

const (
	prompt             = ">>> "
	continuationPrompt = "... "
	// flushInterval is how soon a followed watch shows a change that happens at the prompt.
	flushInterval = 50 * time.Millisecond
)

// terminal is input that a person types or pastes.
type terminal struct {
	ctx      context.Context
	repl     *repl
	stdin    *os.File
	keyboard *keyboard
	screen   *screen
	editor   *readline.Instance
	history  history
	cooked   *readline.State
	// earlier holds the lines of the input that is being continued.
	earlier string
	ended   bool
	// session guards earlier and the session, which completion and passTime both use during a prompt.
	session sync.Mutex
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func newTerminal(ctx context.Context, r *repl, config Config) (t *terminal, err error) {
	t = &terminal{ctx: ctx, repl: r, stdin: config.Stdin.(*os.File), history: history(config.HistoryFile)}
	t.keyboard, t.screen = &keyboard{ctx: ctx, from: t.stdin}, &screen{out: r.stdout.(*os.File)}
	t.editor, err = readline.NewEx(&readline.Config{
		Stdin: io.NopCloser(t.keyboard), Stdout: t.screen, Stderr: t.screen, Painter: t.screen, AutoComplete: t,
		FuncGetWidth: t.screen.width, FuncMakeRaw: t.enterRawMode, FuncExitRaw: t.leaveRawMode, ForceUseInteractive: true,
		HistoryLimit: historyLimit, HistorySearchFold: true, EOFPrompt: "\n",
	})
	if err != nil {
		return nil, err
	}
	lines, err := t.history.load()
	if err != nil {
		t.history = ""
		fmt.Fprintln(r.stderr, "History will not be saved:", err)
	}
	for _, line := range lines {
		_ = t.editor.SaveHistory(line)
	}
	return t, nil
}

func (t *terminal) enterRawMode() (err error) {
	t.cooked, err = readline.MakeRaw(int(t.stdin.Fd()))
	io.WriteString(t.screen.out, enablePasteMarks)
	return err
}

func (t *terminal) leaveRawMode() error {
	if t.cooked == nil {
		return nil
	}
	defer func() { t.cooked = nil }()
	io.WriteString(t.screen.out, disablePasteMarks)
	return readline.Restore(int(t.stdin.Fd()), t.cooked)
}

func (t *terminal) close() { _ = t.editor.Close() }

func (t *terminal) read(continued bool) (string, error) {
	if t.ended {
		return "", io.EOF
	}
	text := continuationPrompt
	if !continued {
		text = prompt
		t.withSession(func() { t.earlier = "" })
	}
	t.editor.SetPrompt(paint(t.screen.out, color.FgGreen, t.screen.widen(text, !continued)))
	stop := inBackground(t.ctx, t.passTime)
	line, err := t.editor.Readline()
	stop()
	switch {
	case errors.Is(err, readline.ErrInterrupt):
		if line == "" && !continued && t.repl.engine.Builtins().Unfollow() {
			fmt.Fprintln(t.repl.stdout, "Watches are no longer followed.")
		}
		return "", errDiscarded
	case err != nil:
		t.ended = true
		return "", err
	}
	t.history.add(line)
	line = strings.ReplaceAll(line, pastedTab, "\t")
	t.withSession(func() { t.earlier += line + "\n" })
	return line, nil
}

func (t *terminal) pending() bool { return t.keyboard.pending() }
func (t *terminal) discard()      { t.keyboard.discard() }

func (t *terminal) withSession(use func()) {
	t.session.Lock()
	defer t.session.Unlock()
	use()
}

// passTime keeps the cluster going during a prompt, and prints its news above the line that is being edited.
// It holds the session meanwhile, because a container's handler may be Starlark.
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
			set, passed := t.repl.engine.Builtins(), time.Since(last)
			last = last.Add(passed)
			_ = set.Cluster().Advance(ctx, passed) // It fails only when the prompt is over.
			set.Flush(&news, &news)
		})
		if news.Len() > 0 {
			io.WriteString(t.editor.Stdout(), news.String())
		}
	}
}

// Do completes the word before the cursor, for readline. In a line's margin a tab indents.
func (t *terminal) Do(line []rune, cursor int) (endings [][]rune, typed int) {
	text := strings.ReplaceAll(string(line[:cursor]), pastedTab, "\t")
	if strings.TrimSpace(text) == "" {
		return [][]rune{[]rune("    ")}, 0
	}
	var word string
	var candidates []string
	t.withSession(func() { word, candidates = t.repl.complete(t.ctx, t.earlier+text) })
	for _, candidate := range candidates {
		endings = append(endings, []rune(candidate[len(word):]))
	}
	return endings, min(len([]rune(word)), cursor)
}
