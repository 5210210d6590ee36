package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/starkube/starkube/cluster"
)

// endingSignals starts with Ctrl-C.
var endingSignals = []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT}

const (
	// echoTime covers one request to stop that arrives twice, as a hang-up and the signal of timeout(1) do.
	echoTime = time.Second
	// rescueTime is how long a forced exit waits for a save to start. The step that is stuck may hold the cluster.
	rescueTime = 3 * time.Second
)

// interruptible is the method of that name, for a command that keeps no state.
func interruptible() (context.Context, context.CancelFunc) {
	return new(commonFlags).interruptible(endingSignals...)
}

// interruptible returns a context that ends at one of the signals, so that the command can clean up and save. With a
// state to save, it also ends when nothing reads the output any more. A further signal forces the process to exit.
func (f *commonFlags) interruptible(signals ...os.Signal) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.Background())
	if f.state.path != "" {
		onBrokenOutput(func() {
			f.outputBroke.Store(true)
			cancel()
		})
	}
	received := make(chan os.Signal, 1)
	signal.Notify(received, signals...)
	go func() {
		var first time.Time
		for range received {
			if first.IsZero() {
				first = time.Now()
				cancel()
			} else if time.Since(first) > echoTime {
				f.forceExit(interruptedStatus)
			}
		}
	}()
	return ctx, func() {
		signal.Stop(received)
		close(received)
		cancel()
	}
}

func (f *commonFlags) saveOnForcedExit(current func() *cluster.Cluster) { f.current.Store(&current) }

// forceExit ends a process whose command cannot be stopped, and saves the cluster if it can.
func (f *commonFlags) forceExit(status int) {
	if current := f.current.Load(); current != nil && f.state.path != "" {
		free := make(chan struct{})
		go func() {
			(*current)().Now()
			close(free)
		}()
		err := fmt.Errorf("the cluster was not saved in %s: it is in the middle of a step", f.state.path)
		select {
		case <-free:
			err = f.state.write((*current)().Save)
		case <-time.After(rescueTime):
		}
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
		}
	}
	f.state.writing.Lock()
	os.Exit(status)
}
