package helm

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"helm.sh/helm/v4/pkg/action"
)

func uninstallCommand(r *run) *cobra.Command {
	config := &action.Configuration{}
	un := action.NewUninstall(config)
	cmd := command("uninstall RELEASE_NAME [...]", "uninstall releases", 1, many, r.connector.connected(config, func(names []string) error {
		if !slices.Contains([]string{"background", "foreground", "orphan"}, un.DeletionPropagation) {
			return fmt.Errorf(`invalid cascade value (%s). Must be "background", "foreground", or "orphan"`, un.DeletionPropagation)
		}
		for _, name := range names {
			result, err := un.Run(name)
			if err != nil {
				return err
			}
			if result != nil && result.Info != "" {
				fmt.Fprintln(r.command.Stdout, result.Info)
			}
			fmt.Fprintf(r.command.Stdout, "release %q uninstalled\n", name)
		}
		return nil
	}), "del", "delete", "un")
	flags := cmd.Flags()
	flags.BoolVar(&un.DryRun, "dry-run", false, "change nothing")
	flags.BoolVar(&un.DisableHooks, "no-hooks", false, "run no hooks")
	flags.BoolVar(&un.IgnoreNotFound, "ignore-not-found", false, "succeed if there is no such release")
	flags.BoolVar(&un.KeepHistory, "keep-history", false, "keep the revisions, marked as uninstalled")
	flags.StringVar(&un.DeletionPropagation, "cascade", "background", "background, foreground or orphan")
	flags.StringVar(&un.Description, "description", "", "a description for the revision")
	timeoutFlag(flags, &un.Timeout)
	waitFlag(r.log, flags, &un.WaitStrategy)
	return cmd
}
