package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// version is set when a release is linked. Otherwise it is the module's, as Go recorded it.
var version string

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version",
		Args: func(command *cobra.Command, args []string) error {
			if err := cobra.NoArgs(command, args); err != nil {
				return usageError{err}
			}
			return nil
		},
		Run: func(*cobra.Command, []string) {
			recorded := ""
			if build, ok := debug.ReadBuildInfo(); ok {
				recorded = build.Main.Version
			}
			fmt.Printf("starkube %s %s/%s\n", cmp.Or(version, recorded, "(devel)"), runtime.GOOS, runtime.GOARCH)
		},
	}
}
