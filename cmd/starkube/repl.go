package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"golang.org/x/term"

	"github.com/starkube/starkube/interp"
	"github.com/starkube/starkube/interp/repl"
)

func runREPL(session *interp.Session) error {
	ctx := context.Background()
	if term.IsTerminal(int(os.Stdin.Fd())) {
		// The REPL must get to restore the terminal's mode, and the state to be saved. It handles Ctrl-C itself.
		var stop func()
		ctx, stop = signal.NotifyContext(ctx, syscall.SIGTERM, syscall.SIGHUP)
		defer stop()
	}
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
