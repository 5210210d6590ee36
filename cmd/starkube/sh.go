package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/starkube/starkube/builtins/shell"
	"github.com/starkube/starkube/cluster"
)

func newShCommand(flags *commonFlags) *cobra.Command {
	var line string
	command := &cobra.Command{
		Use:   "sh [FILE | -c LINE] [ARG...]",
		Short: "Run a shell script whose kubectl acts on the cluster",
		Long: `Run a shell script in which kubectl, helm, curl and sleep act on the in-memory cluster. Other programs are the host's.

With no script, commands are read from standard input. The exit status is the script's.`,
		RunE: func(command *cobra.Command, args []string) error {
			if command.Flags().Changed("command") {
				return runShell(flags, line, args)
			}
			if len(args) == 0 || args[0] == "-" {
				return runShell(flags, `exec sh -s "$@"`, append([]string{"sh"}, args[min(1, len(args)):]...))
			}
			source, err := readShellScript(args[0])
			if err != nil {
				return usageError{err}
			}
			return runShell(flags, source, args)
		},
	}
	command.Flags().StringVarP(&line, "command", "c", "", "run this line instead of a file")
	command.Flags().SetInterspersed(false)
	return command
}

func readShellScript(name string) (string, error) {
	source, err := readFile(name)
	text, _, decodeErr := transform.String(unicode.BOMOverride(transform.Nop), string(source))
	if !strings.Contains(text, "\n") { // its lines may end in CR alone
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	return text, errors.Join(err, decodeErr)
}

func runShell(flags *commonFlags, source string, args []string) error {
	ctx, stop := interruptible()
	defer stop()
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	c, err := flags.newCluster()
	if err != nil {
		return err
	}
	defer flags.release(c)
	sh := c.NewShell(cluster.ShellConfig{Programs: shell.Programs(c, shellCommands()...), Args: args, Env: os.Environ(), Dir: dir, Host: true})
	defer sh.Close()
	ctx, release := flags.guardMemory(ctx, func() *cluster.Cluster { return c })
	defer release()
	known := len(c.AssumedImages())
	status, err := sh.Run(ctx, source, cluster.Streams{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Terminal: term.IsTerminal(int(os.Stdout.Fd()))})
	if assumed := c.AssumedImages()[known:]; len(assumed) > 0 {
		fmt.Fprintf(os.Stderr, "note: these images have no model, and were assumed to work: %s\n", strings.Join(assumed, ", "))
	}
	if cause := context.Cause(ctx); errors.Is(cause, errOutOfMemory) {
		return cause
	}
	if err != nil || status == 0 {
		return err
	}
	return exitStatus(status)
}
