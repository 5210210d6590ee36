package helm

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gosuri/uitable"
	"helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/cli/output"
	release "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/printers"
	"k8s.io/kubectl/pkg/cmd/get"
)

// releasePrinter writes releases, and other data, to standard output.
type releasePrinter struct {
	out      io.Writer
	releases *releaseStore
}

func newReleasePrinter(r *run) releasePrinter {
	return releasePrinter{out: r.command.Stdout, releases: r.releases}
}

// print encodes data, or leaves it to forPeople.
func (p releasePrinter) print(format output.Format, data any, forPeople func() error) error {
	switch format {
	case output.JSON:
		return output.EncodeJSON(p.out, data)
	case output.YAML:
		return output.EncodeYAML(p.out, data)
	}
	return forPeople()
}

type table struct {
	header   []any
	noHeader bool
	maxWidth uint
}

func printTable[Row any](out io.Writer, layout table, rows []Row, cells func(Row) []any) error {
	t := uitable.New()
	if t.MaxColWidth = layout.maxWidth; !layout.noHeader {
		t.AddRow(layout.header...)
	}
	for _, row := range rows {
		t.AddRow(cells(row)...)
	}
	return output.EncodeTable(out, t)
}

// detail says which of the optional parts of a release to print.
type detail struct{ chart, values, notes bool }

func (p releasePrinter) printRelease(format output.Format, rel *release.Release, with detail) error {
	p.releases.useClusterTimes(rel)
	return p.print(format, rel, func() error {
		out := p.out
		fmt.Fprintf(out, "NAME: %s\nLAST DEPLOYED: %s\nNAMESPACE: %s\nSTATUS: %s\nREVISION: %d\n",
			rel.Name, rel.Info.LastDeployed.Format(time.ANSIC), rel.Namespace, rel.Info.Status, rel.Version)
		if with.chart {
			fmt.Fprintf(out, "CHART: %s\nVERSION: %s\nAPP_VERSION: %s\n", rel.Chart.Name(), rel.Chart.Metadata.Version, rel.Chart.AppVersion())
		}
		fmt.Fprintln(out, "DESCRIPTION:", rel.Info.Description)
		if err := printResources(out, rel.Info.Resources); err != nil {
			return err
		}
		printTests(out, rel.Hooks)
		if with.values {
			if err := printValues(out, rel); err != nil {
				return err
			}
		}
		if with.values || rel.Info.Description == "Dry run complete" {
			fmt.Fprintf(out, "HOOKS:\n%sMANIFEST:\n%s\n", hookManifests(rel.Hooks), rel.Manifest)
		}
		if with.notes && rel.Info.Notes != "" {
			fmt.Fprintf(out, "NOTES:\n%s\n", strings.TrimSpace(rel.Info.Notes))
		}
		return nil
	})
}

func printResources(out io.Writer, resources map[string][]runtime.Object) error {
	if len(resources) == 0 {
		return nil
	}
	fmt.Fprintln(out, "RESOURCES:")
	printer := get.TablePrinter{Delegate: printers.NewTablePrinter(printers.PrintOptions{})}
	for _, kind := range slices.Sorted(maps.Keys(resources)) {
		fmt.Fprintln(out, "==>", kind)
		for _, obj := range resources[kind] {
			if err := printer.PrintObj(obj, out); err != nil {
				return err
			}
		}
		fmt.Fprintln(out)
	}
	fmt.Fprintln(out)
	return nil
}

func printTests(out io.Writer, hooks []*release.Hook) {
	tests := slices.DeleteFunc(slices.Clone(hooks), func(hook *release.Hook) bool { return !slices.Contains(hook.Events, release.HookTest) })
	if len(tests) == 0 {
		fmt.Fprintln(out, "TEST SUITE: None")
	}
	for _, test := range tests {
		if last := test.LastRun; !last.StartedAt.IsZero() {
			fmt.Fprintf(out, "TEST SUITE:     %s\nLast Started:   %s\nLast Completed: %s\nPhase:          %s\n",
				test.Name, last.StartedAt.Format(time.ANSIC), last.CompletedAt.Format(time.ANSIC), last.Phase)
		}
	}
}

func printValues(out io.Writer, rel *release.Release) error {
	computed, err := util.CoalesceValues(rel.Chart, rel.Config)
	if err != nil {
		return err
	}
	fmt.Fprintln(out, "USER-SUPPLIED VALUES:")
	if err := output.EncodeYAML(out, rel.Config); err != nil {
		return err
	}
	fmt.Fprintln(out, "\nCOMPUTED VALUES:")
	err = output.EncodeYAML(out, computed.AsMap())
	fmt.Fprintln(out)
	return err
}

func hookManifests(hooks []*release.Hook) string {
	var text strings.Builder
	for _, hook := range hooks {
		fmt.Fprintf(&text, "---\n%s%s\n%s\n", sourceMark, hook.Path, hook.Manifest)
	}
	return text.String()
}
