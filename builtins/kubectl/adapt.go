package kubectl

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/resource"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"
)

type action func(cmd *cobra.Command, args []string) error

// takeOver changes what a stock command does, and keeps its flags, help and completion.
func takeOver(cmd *cobra.Command, act action) *cobra.Command {
	cmd.RunE, cmd.Run = nil, func(cmd *cobra.Command, args []string) { cmdutil.CheckErr(act(cmd, args)) }
	return cmd
}

// takeOverWith is takeOver for the uses of a command that set one of some boolean flags.
func takeOverWith(cmd *cobra.Command, act action, flags ...string) *cobra.Command {
	original := cmd.Run
	return takeOver(cmd, func(cmd *cobra.Command, args []string) error {
		for _, name := range flags {
			if isOn(cmd, name) {
				return act(cmd, args)
			}
		}
		original(cmd, args)
		return nil
	})
}

func child(parent *cobra.Command, name string) *cobra.Command {
	found, _, _ := parent.Find([]string{name})
	return found
}

// copyFlags fills in options from the flags that a stock command was given, whose own options are out of reach.
// bind adds to the command it is handed the flags of the options.
func copyFlags(from *cobra.Command, bind ...func(*cobra.Command)) {
	to := &cobra.Command{}
	for _, bind := range bind {
		bind(to)
	}
	to.Flags().VisitAll(func(flag *pflag.Flag) {
		given := from.Flags().Lookup(flag.Name)
		if given == nil || !given.Changed {
			return
		}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			_ = list.Replace(listFlag(from, flag.Name))
		} else {
			_ = flag.Value.Set(given.Value.String()) // a flag of the same type has accepted it
		}
	})
}

// textFlag, listFlag and isOn read a flag that the command need not have.
func textFlag(cmd *cobra.Command, name string) string {
	if flag := cmd.Flags().Lookup(name); flag != nil {
		return flag.Value.String()
	}
	return ""
}

func listFlag(cmd *cobra.Command, name string) []string {
	if flag := cmd.Flags().Lookup(name); flag != nil {
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			return list.GetSlice()
		}
	}
	return nil
}

func isOn(cmd *cobra.Command, name string) bool { return textFlag(cmd, name) == "true" }

func fileOptions(cmd *cobra.Command) resource.FilenameOptions {
	return resource.FilenameOptions{Filenames: listFlag(cmd, "filename"), Kustomize: textFlag(cmd, "kustomize"), Recursive: isOn(cmd, "recursive")}
}
