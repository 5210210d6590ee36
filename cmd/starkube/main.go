// Starkube runs Starlark scripts, and a REPL, on an in-memory Kubernetes cluster.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"syscall"

	"github.com/spf13/cobra"
	appsv1 "k8s.io/api/apps/v1"
	kjson "sigs.k8s.io/json"

	"github.com/starkube/starkube/cmd/starkube/internal/envtest"
	"github.com/starkube/starkube/cmd/starkube/internal/worker"
	"github.com/starkube/starkube/internal/console"
)

func main() {
	if status, ran := envtest.Main(os.Args); ran {
		os.Exit(status)
	}
	go prepareJSON()
	logWithoutTime()
	if len(os.Args) == 2 && os.Args[1] == worker.Command {
		os.Exit(serveTests())
	}
	os.Exit(execute(os.Args[1:]))
}

// prepareJSON has the two JSON libraries learn the fields of a pod, which nearly every run needs, while the cluster starts.
func prepareJSON() {
	data, _ := json.Marshal(&appsv1.Deployment{}) // neither can fail
	_ = kjson.UnmarshalCaseSensitivePreserveInts(data, &appsv1.Deployment{})
}

// logWithoutTime gives the warnings that libraries log Helm's own form, which leaves out the host's time.
func logWithoutTime() {
	slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{ReplaceAttr: func(_ []string, attr slog.Attr) slog.Attr {
		if attr.Key == slog.TimeKey {
			return slog.Attr{}
		}
		return attr
	}})))
}

// exitStatus ends the process with that status and no message.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

// usageError is a mistake on the command line.
type usageError struct{ error }

// interruptedStatus is what a shell reports for a command that Ctrl-C ended.
const interruptedStatus = 128 + int(syscall.SIGINT)

func execute(args []string) (status int) {
	flags := &commonFlags{status: console.NewStatus(os.Stderr)}
	defer func() {
		if bug := recover(); bug != nil {
			fmt.Fprintf(os.Stderr, "a bug in starkube: %v\nplease report it, with the input and the seed %d\n", bug, flags.seed)
			status = 1
		}
	}()
	root := newRootCommand(flags)
	root.SetArgs(args)
	command, err := root.ExecuteC()
	if flags.outputBroke.Load() {
		err = exitStatus(128 + int(syscall.SIGPIPE))
	}
	status = report(command, err)
	if flags.unsaved != nil {
		fmt.Fprintln(os.Stderr, flags.unsaved)
		return max(status, 1)
	}
	return status
}

// report prints a command's error, and returns its exit status.
func report(command *cobra.Command, err error) int {
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	if _, ok := errors.AsType[usageError](err); ok {
		fmt.Fprintf(os.Stderr, "starkube: %v\nRun '%s --help' for usage.\n", err, command.CommandPath())
		return 2
	}
	fmt.Fprintln(os.Stderr, err)
	if errors.Is(err, context.Canceled) {
		return interruptedStatus
	}
	return 1
}
