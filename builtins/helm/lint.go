package helm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/chart/v2/lint/support"
	"helm.sh/helm/v4/pkg/cli/values"

	"github.com/starkube/starkube/cluster"
)

func lintCommand(r *run) *cobra.Command {
	linter := action.NewLint()
	var given values.Options
	var version string
	cmd := command("lint PATH", "look for faults in a chart", 0, many, func(names []string) error {
		if len(names) == 0 {
			names = []string{"."}
		}
		merged, err := newValuesReader(r).mergeValues(given)
		if err == nil {
			linter.KubeVersion, err = kubeVersion(version)
		}
		if err == nil {
			_, linter.Namespace, err = r.connector.context()
		}
		if err != nil {
			return err
		}
		if linter.WithSubcharts {
			names = slices.Concat(names, r.files.subcharts(names))
		}
		return newChartLinter(r).lint(linter, names, merged)
	})
	flags := cmd.Flags()
	flags.BoolVar(&linter.Strict, "strict", false, "fail on warnings")
	flags.BoolVar(&linter.WithSubcharts, "with-subcharts", false, "lint the dependencies too")
	flags.BoolVar(&linter.Quiet, "quiet", false, "print only warnings and errors")
	flags.BoolVar(&linter.SkipSchemaValidation, "skip-schema-validation", false, "ignore values.schema.json")
	flags.StringVar(&version, "kube-version", "", "the version of Kubernetes to assume")
	valueFlags(flags, &given)
	return cmd
}

func (c chartFiles) subcharts(names []string) (found []string) {
	for _, name := range names {
		if path, err := c.command.Resolve(name); err == nil {
			_ = fs.WalkDir(os.DirFS(path), "charts", func(file string, _ fs.DirEntry, _ error) error {
				if file = filepath.Join(name, file); filepath.Base(file) == "Chart.yaml" {
					found = append(found, filepath.Dir(file))
				} else if strings.HasSuffix(file, ".tgz") || strings.HasSuffix(file, ".tar.gz") {
					found = append(found, file)
				}
				return nil
			})
		}
	}
	return found
}

// chartLinter is helm lint.
type chartLinter struct {
	ctx       context.Context
	command   *cluster.Command
	out       io.Writer
	files     chartFiles
	home      *tempHome
	functions functionSet
}

func newChartLinter(r *run) chartLinter {
	return chartLinter{
		ctx:       r.ctx,
		command:   r.command,
		out:       r.command.Stdout,
		files:     r.files,
		home:      r.home,
		functions: newFunctionSet(r),
	}
}

func (cl chartLinter) lint(linter *action.Lint, names []string, merged map[string]any) error {
	failed, silent := 0, linter.Quiet
	for _, name := range names {
		path, err := cl.files.resolveTree(name)
		if err != nil {
			return err
		}
		result, err := cl.lintChart(linter, path, merged)
		if err != nil {
			return err
		}
		if len(result.Errors) > 0 {
			failed++
		}
		if !linter.Quiet || action.HasWarningsOrErrors(result) {
			silent = false
			cl.printLint(name, path, result, linter.Quiet)
		}
	}
	summary := fmt.Sprintf("%d chart(s) linted, %d chart(s) failed", len(names), failed)
	if failed > 0 {
		return errors.New(summary)
	} else if !silent {
		fmt.Fprintln(cl.out, summary)
	}
	return nil
}

func (cl chartLinter) printLint(name, path string, result *action.LintResult, quiet bool) {
	fmt.Fprintln(cl.out, "==> Linting", name)
	for _, message := range result.Messages {
		if !quiet || message.Severity > support.InfoSev {
			fmt.Fprintln(cl.out, sortMissing(sortViolations(message.Error())))
		}
	}
	for _, err := range result.Errors {
		if len(result.Messages) == 0 { // or else they are among the messages
			fmt.Fprintln(cl.out, "Error", strings.ReplaceAll(err.Error(), path, filepath.Clean(name)))
		}
	}
	fmt.Fprintln(cl.out)
}
