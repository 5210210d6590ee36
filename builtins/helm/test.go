package helm

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/cli/output"
	release "helm.sh/helm/v4/pkg/release/v1"
)

func testCommand(r *run) *cobra.Command {
	config := &action.Configuration{}
	tests := action.NewReleaseTesting(config)
	var logs bool
	var filters []string
	cmd := command("test [RELEASE]", "run a release's tests", 1, 1, func(args []string) (err error) {
		if tests.Namespace, err = r.connector.connect(config, false); err != nil {
			return err
		}
		for _, filter := range filters {
			key, name, _ := strings.Cut(filter, "=")
			key = strings.ReplaceAll(key, " ", "")
			tests.Filters[key] = append(tests.Filters[key], name)
		}
		result, cleanUp, err := tests.Run(args[0])
		if rel, _ := result.(*release.Release); rel != nil {
			err = errors.Join(err, r.printer.printRelease(output.Table, rel, detail{values: r.options.debug}))
			if logs {
				fmt.Fprintln(r.command.Stdout)
				err = errors.Join(err, tests.GetPodLogs(r.command.Stdout, rel))
			}
		}
		return cmp.Or(err, cleanUp())
	})
	timeoutFlag(cmd.Flags(), &tests.Timeout)
	cmd.Flags().BoolVar(&logs, "logs", false, "print the logs of the tests' pods")
	cmd.Flags().StringSliceVar(&filters, "filter", nil, "choose tests, as name=NAME or !name=NAME")
	return cmd
}
