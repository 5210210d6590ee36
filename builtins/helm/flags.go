package helm

import (
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"time"

	"github.com/spf13/pflag"
	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/cli/output"
	"helm.sh/helm/v4/pkg/kube"
)

const (
	defaultTimeout = 5 * time.Minute
	defaultHistory = 10
)

func outputFlag(flags *pflag.FlagSet, format *output.Format) {
	*format = output.Table
	flags.FuncP("output", "o", "the `format`: table, json or yaml", func(text string) (err error) {
		*format, err = output.ParseFormat(text)
		return err
	})
}

func timeoutFlag(flags *pflag.FlagSet, timeout *time.Duration) {
	flags.DurationVar(timeout, "timeout", defaultTimeout, "how much virtual time each wait may take")
}

func waitFlag(log *slog.Logger, flags *pflag.FlagSet, strategy *kube.WaitStrategy) {
	*strategy = kube.HookOnlyStrategy
	flags.Func("wait", "wait for the objects, by a `strategy`: watcher, hookOnly or legacy", func(text string) error {
		switch *strategy = kube.WaitStrategy(text); *strategy {
		case kube.StatusWatcherStrategy, kube.HookOnlyStrategy, kube.LegacyStrategy:
			return nil
		case "true":
			*strategy = kube.StatusWatcherStrategy
		case "false":
			*strategy = kube.HookOnlyStrategy
		default:
			return fmt.Errorf("invalid wait input %q. Valid inputs are watcher, hookOnly, and legacy", text)
		}
		log.Warn(fmt.Sprintf("--wait=%s is deprecated (boolean value) and can be replaced with --wait=%s", text, *strategy))
		return nil
	})
	flags.Lookup("wait").NoOptDefVal = string(kube.StatusWatcherStrategy)
}

func dryRunFlag(log *slog.Logger, flags *pflag.FlagSet, strategy *action.DryRunStrategy) {
	const bare = "unset"
	*strategy = action.DryRunNone
	flags.Func("dry-run", "change nothing, by a `strategy`: client, server or none", func(text string) error {
		on, notBoolean := strconv.ParseBool(text)
		switch *strategy = action.DryRunStrategy(text); {
		case *strategy == action.DryRunNone || *strategy == action.DryRunClient || *strategy == action.DryRunServer:
		case text == bare:
			*strategy = action.DryRunClient
			log.Warn("--dry-run is deprecated and should be replaced with '--dry-run=client'")
		case notBoolean != nil:
			return errors.New(`it must be "none", "server", or "client"`)
		default:
			if *strategy = action.DryRunNone; on {
				*strategy = action.DryRunClient
			}
			log.Warn(fmt.Sprintf("boolean '--dry-run=%s' flag is deprecated and must be replaced with '--dry-run=%s'", text, *strategy))
		}
		return nil
	})
	flags.Lookup("dry-run").NoOptDefVal = bare
}

// renamedFlag declares a switch together with its name in Helm 3.
func renamedFlag(flags *pflag.FlagSet, on *bool, name, old, usage string) {
	flags.BoolVar(on, name, false, usage)
	flags.BoolVar(on, old, false, usage)
	_ = flags.MarkDeprecated(old, "use --"+name+" instead")
}

func refuseFlags(flags *pflag.FlagSet, names ...string) {
	for _, name := range names {
		flags.BoolFunc(name, "", func(string) error { return errors.New("starkube does not simulate it") })
		_ = flags.MarkHidden(name)
	}
}
