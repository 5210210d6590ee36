package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"
)

func newRunCommand(flags *commonFlags) *cobra.Command {
	var code string
	command := &cobra.Command{
		Use:   "run {FILE | -c CODE}",
		Short: "Run a script",
		RunE: func(command *cobra.Command, args []string) error {
			if inline := command.Flags().Changed("code"); inline && len(args) == 0 {
				return runScript(flags, "<code>", code)
			} else if inline || len(args) != 1 {
				return usageError{errors.New("run takes one script, or -c CODE")}
			}
			source, err := os.ReadFile(args[0])
			if err != nil {
				return usageError{err}
			}
			return runScript(flags, args[0], string(source))
		},
	}
	command.Flags().StringVarP(&code, "code", "c", "", "run this code instead of a file")
	return command
}

func runScript(flags *commonFlags, name, source string) error {
	session, err := flags.newSession()
	if err != nil {
		return err
	}
	defer session.Close()
	ctx, stop := interruptible()
	defer stop()
	return session.Exec(ctx, name, source)
}
