package helm

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/cli/output"
	anyrelease "helm.sh/helm/v4/pkg/release"
	release "helm.sh/helm/v4/pkg/release/v1"
)

type listedRelease struct {
	Name       string `json:"name"`
	Namespace  string `json:"namespace"`
	Revision   string `json:"revision"`
	Updated    string `json:"updated"`
	Status     string `json:"status"`
	Chart      string `json:"chart"`
	AppVersion string `json:"app_version"`
}

type listedRevision struct {
	Revision         int       `json:"revision"`
	Updated          time.Time `json:"updated"`
	Status           string    `json:"status"`
	Chart            string    `json:"chart"`
	AppVersion       string    `json:"app_version"`
	RollbackRevision int       `json:"rollback_revision,omitempty"`
	Description      string    `json:"description"`
}

func releases(found []anyrelease.Releaser, err error) (all []*release.Release, _ error) {
	for _, rel := range found {
		all = append(all, rel.(*release.Release))
	}
	return all, err
}

// history returns a release's revisions, oldest first.
func history(config *action.Configuration, name string) ([]*release.Release, error) {
	all, err := releases(action.NewHistory(config).Run(name))
	slices.SortFunc(all, func(a, b *release.Release) int { return a.Version - b.Version })
	return all, err
}

func chartOf(rel *release.Release) (nameAndVersion, appVersion string) {
	if rel.Chart == nil || rel.Chart.Metadata == nil {
		return "MISSING", "MISSING"
	}
	return rel.Chart.Name() + "-" + rel.Chart.Metadata.Version, rel.Chart.AppVersion()
}

func listCommand(r *run) *cobra.Command {
	config := &action.Configuration{}
	list := action.NewList(config)
	var format output.Format
	cmd := command("list", "list releases", 0, 0, func([]string) error {
		if _, err := r.connector.connect(config, list.AllNamespaces); err != nil {
			return err
		}
		list.SetStateMask()
		found, err := releases(list.Run())
		if err != nil {
			return err
		}
		if !list.ByDate && !list.SortReverse { // the library leaves releases of one name in a map's order
			slices.SortFunc(found, func(a, b *release.Release) int {
				return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Namespace, b.Namespace), a.Version-b.Version)
			})
		}
		return r.printer.printReleases(found, list, format)
	}, "ls")
	flags := cmd.Flags()
	flags.BoolVarP(&list.Short, "short", "q", false, "print only the names")
	flags.BoolVar(&list.NoHeaders, "no-headers", false, "leave out the header")
	flags.StringVar(&list.TimeFormat, "time-format", "", "a Go layout for times")
	flags.BoolVarP(&list.ByDate, "date", "d", false, "sort by date")
	flags.BoolVarP(&list.SortReverse, "reverse", "r", false, "reverse the order")
	flags.BoolVar(&list.Deployed, "deployed", false, "list deployed releases")
	flags.BoolVar(&list.Failed, "failed", false, "list failed releases")
	flags.BoolVar(&list.Pending, "pending", false, "list pending releases")
	flags.BoolVar(&list.Superseded, "superseded", false, "list superseded releases")
	flags.BoolVar(&list.Uninstalled, "uninstalled", false, "list uninstalled releases whose history is kept")
	flags.BoolVar(&list.Uninstalling, "uninstalling", false, "list releases that are being uninstalled")
	flags.BoolVarP(&list.AllNamespaces, "all-namespaces", "A", false, "look in every namespace")
	flags.IntVarP(&list.Limit, "max", "m", 256, "how many to list")
	flags.IntVar(&list.Offset, "offset", 0, "how many to skip")
	flags.StringVarP(&list.Filter, "filter", "f", "", "a regular expression for the names")
	flags.StringVarP(&list.Selector, "selector", "l", "", "a selector for the releases' labels")
	outputFlag(flags, &format)
	return cmd
}

func (p releasePrinter) printReleases(found []*release.Release, list *action.List, format output.Format) error {
	names, rows := []string{}, []listedRelease{}
	for _, rel := range found {
		chart, appVersion := chartOf(rel)
		updated := rel.Info.LastDeployed.Format(cmp.Or(list.TimeFormat, "2006-01-02 15:04:05.999999999 -0700 MST"))
		names = append(names, rel.Name)
		rows = append(rows, listedRelease{rel.Name, rel.Namespace, strconv.Itoa(rel.Version), updated, rel.Info.Status.String(), chart, appVersion})
	}
	if list.Short {
		return p.print(format, names, func() error {
			for _, name := range names {
				fmt.Fprintln(p.out, name)
			}
			return nil
		})
	}
	layout := table{header: []any{"NAME", "NAMESPACE", "REVISION", "UPDATED", "STATUS", "CHART", "APP VERSION"}, noHeader: list.NoHeaders}
	return p.print(format, rows, func() error {
		return printTable(p.out, layout, rows, func(it listedRelease) []any {
			return []any{it.Name, it.Namespace, it.Revision, it.Updated, it.Status, it.Chart, it.AppVersion}
		})
	})
}

func historyCommand(r *run) *cobra.Command {
	config := &action.Configuration{}
	var format output.Format
	var limit uint16
	cmd := command("history RELEASE_NAME", "list a release's revisions", 1, 1, r.connector.connected(config, func(args []string) error {
		all, err := history(config, args[0])
		if err != nil {
			return err
		}
		rows := []listedRevision{}
		for _, rel := range all[max(len(all)-int(limit), 0):] {
			chart, appVersion := chartOf(rel)
			info := rel.Info
			rows = append(rows, listedRevision{rel.Version, info.LastDeployed, info.Status.String(), chart, appVersion, info.RollbackRevision, info.Description})
		}
		layout := table{header: []any{"REVISION", "UPDATED", "STATUS", "CHART", "APP VERSION", "DESCRIPTION"}}
		return r.printer.print(format, rows, func() error {
			return printTable(r.command.Stdout, layout, rows, func(it listedRevision) []any {
				return []any{it.Revision, it.Updated.Format(time.ANSIC), it.Status, it.Chart, it.AppVersion, it.Description}
			})
		})
	}), "hist")
	cmd.Flags().Uint16Var(&limit, "max", 256, "how many of the latest to list")
	outputFlag(cmd.Flags(), &format)
	return cmd
}
