package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/starkube/starkube/internal/console"
	"github.com/starkube/starkube/interp"
	"github.com/starkube/starkube/interp/repl"
)

func (f *commonFlags) repl() error {
	ctx, stop := f.interruptibleAtPrompt()
	defer stop()
	return f.withSession(func(session *interp.Session) error { return runREPL(ctx, session) })
}

// atTerminal reports whether a person is typing, and reading the answers.
func atTerminal() bool { return console.IsTerminal(os.Stdin) && console.IsTerminal(os.Stdout) }

// interruptibleAtPrompt leaves Ctrl-C to the console, if there is one.
func (f *commonFlags) interruptibleAtPrompt() (context.Context, context.CancelFunc) {
	if atTerminal() {
		return f.interruptible(endingSignals[1:]...)
	}
	return f.interruptible(endingSignals...)
}

func runREPL(ctx context.Context, session *interp.Session) error {
	err := repl.Run(ctx, session, repl.Config{Stdin: os.Stdin, HistoryFile: historyFile()})
	if errors.Is(err, repl.ErrFailed) {
		return exitStatus(1)
	}
	return err
}

// historyFile is empty if history is not to be saved.
func historyFile() string {
	if name, ok := os.LookupEnv("STARKUBE_HISTORY"); ok {
		return name
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return filepath.Join(home, ".starkube_history")
}
