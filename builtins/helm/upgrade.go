package helm

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"
	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/cli/output"
	"helm.sh/helm/v4/pkg/release/common"
	release "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage/driver"
)

const serverSideUsage = "apply on the server: true, false, or auto for as before"

func upgradeCommand(r *run) *cobra.Command {
	in := newInstallation(r)
	up := action.NewUpgrade(in.config)
	cmd := command("upgrade [RELEASE] [CHART]", "upgrade a release", 2, 2, func(args []string) error {
		if err := in.connect(); err != nil {
			return err
		}
		if up.Install {
			revisions, err := history(in.config, args[0])
			in.Replace = len(revisions) > 0 && revisions[len(revisions)-1].Info.Status == common.StatusUninstalled
			if in.Replace || errors.Is(err, driver.ErrReleaseNotFound) {
				in.ServerSideApply = up.ServerSideApply != "false"
				return in.installInstead(args)
			} else if err != nil {
				return err
			}
		}
		return in.upgrade(up, args[0], args[1])
	})
	in.addFlags(cmd)
	flags := cmd.Flags()
	flags.BoolVarP(&up.Install, "install", "i", false, "install the release if it does not exist")
	flags.StringVar(&up.ServerSideApply, "server-side", "auto", serverSideUsage)
	flags.BoolVar(&up.ResetValues, "reset-values", false, "start from the chart's values")
	flags.BoolVar(&up.ReuseValues, "reuse-values", false, "start from the last revision's values")
	flags.BoolVar(&up.ResetThenReuseValues, "reset-then-reuse-values", false, "start from the chart's values, then add those given before")
	flags.BoolVar(&up.CleanupOnFail, "cleanup-on-fail", false, "on failure, delete the new objects")
	flags.IntVar(&up.MaxHistory, "history-max", defaultHistory, "how many revisions to keep; 0 is all")
	outputFlag(flags, &in.format)
	return cmd
}

func (in *installation) installInstead(args []string) error {
	if in.format == output.Table {
		fmt.Fprintf(in.out, "Release %q does not exist. Installing it now.\n", args[0])
	}
	rel, err := in.install(args)
	if err != nil {
		return err
	}
	return in.report(rel)
}

func (in *installation) upgrade(up *action.Upgrade, name, chartName string) error {
	loaded, merged, err := in.prepare(chartName)
	if err != nil {
		return err
	}
	up.Namespace, up.Description, up.Labels, up.DryRunStrategy = in.Namespace, in.Description, in.Labels, in.DryRunStrategy
	up.Timeout, up.WaitStrategy, up.WaitForJobs, up.RollbackOnFailure = in.Timeout, in.WaitStrategy, in.WaitForJobs, in.RollbackOnFailure
	up.ForceReplace, up.ForceConflicts, up.TakeOwnership = in.ForceReplace, in.ForceConflicts, in.TakeOwnership
	up.DisableHooks, up.SkipCRDs, up.SubNotes, up.HideSecret = in.DisableHooks, in.SkipCRDs, in.SubNotes, in.HideSecret
	up.DisableOpenAPIValidation, up.SkipSchemaValidation = in.DisableOpenAPIValidation, in.SkipSchemaValidation
	if in.DryRunStrategy == action.DryRunClient {
		if err := in.discoverCapabilities(); err != nil {
			return err
		}
	}
	rel, err := up.RunWithContext(in.pauser.catchInterrupts(name), name, loaded, merged)
	if err != nil {
		return fmt.Errorf("UPGRADE FAILED: %w", err)
	}
	if in.format == output.Table {
		fmt.Fprintf(in.out, "Release %q has been upgraded. Happy Helming!\n", name)
	}
	return in.report(rel.(*release.Release))
}

func rollbackCommand(r *run) *cobra.Command {
	config := &action.Configuration{}
	back := action.NewRollback(config)
	cmd := command("rollback <RELEASE> [REVISION]", "go back to an earlier revision", 1, many, r.connector.connected(config, func(args []string) (err error) {
		if back.Version, err = strconv.Atoi(append(args, "0")[1]); err != nil {
			return fmt.Errorf("could not convert revision to a number: %w", err)
		}
		if err = back.Run(args[0]); err == nil {
			fmt.Fprintln(r.command.Stdout, "Rollback was a success! Happy Helming!")
		}
		return err
	}))
	flags := cmd.Flags()
	flags.StringVar(&back.Description, "description", "", "a description for the revision")
	flags.BoolVar(&back.ForceConflicts, "force-conflicts", false, "take over fields that others manage")
	flags.StringVar(&back.ServerSideApply, "server-side", "auto", serverSideUsage)
	flags.BoolVar(&back.DisableHooks, "no-hooks", false, "run no hooks")
	flags.BoolVar(&back.WaitForJobs, "wait-for-jobs", false, "with --wait, also wait for Jobs to complete")
	flags.BoolVar(&back.CleanupOnFail, "cleanup-on-fail", false, "on failure, delete the new objects")
	flags.IntVar(&back.MaxHistory, "history-max", defaultHistory, "how many revisions to keep; 0 is all")
	renamedFlag(flags, &back.ForceReplace, "force-replace", "force", "replace objects instead of patching them")
	timeoutFlag(flags, &back.Timeout)
	waitFlag(r.log, flags, &back.WaitStrategy)
	dryRunFlag(r.log, flags, &back.DryRunStrategy)
	return cmd
}
