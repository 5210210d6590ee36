package helm

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/cli/output"
	release "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/labels"
)

func statusCommand(r *run) *cobra.Command {
	config := &action.Configuration{}
	status := action.NewStatus(config)
	var format output.Format
	cmd := command("status RELEASE_NAME", "show a release and its objects", 1, 1, r.connector.connected(config, func(args []string) error {
		status.ShowResourcesTable = format == output.Table
		found, err := status.Run(args[0])
		if err != nil {
			return err
		}
		rel := found.(*release.Release)
		rel.Chart = nil
		return r.printer.printRelease(format, rel, detail{notes: true})
	}))
	cmd.Flags().IntVar(&status.Version, "revision", 0, "a revision other than the last")
	outputFlag(cmd.Flags(), &format)
	return cmd
}

func getCommand(r *run) *cobra.Command {
	config := &action.Configuration{}
	var revision int
	var format output.Format
	var template string
	var computed bool
	part := func(name, short string, show func(name string) error) *cobra.Command {
		cmd := command(name+" RELEASE_NAME", short, 1, 1, r.connector.connected(config, func(args []string) error { return show(args[0]) }))
		cmd.Flags().IntVar(&revision, "revision", 0, "a revision other than the last")
		return cmd
	}
	withRelease := func(show func(*release.Release) error) func(string) error {
		return func(name string) error {
			get := action.NewGet(config)
			get.Version = revision
			found, err := get.Run(name)
			if err != nil {
				return err
			}
			return show(found.(*release.Release))
		}
	}
	text := func(of func(*release.Release) string) func(string) error {
		return withRelease(func(rel *release.Release) error {
			_, err := io.WriteString(r.command.Stdout, of(rel))
			return err
		})
	}
	all := part("all", "show everything", withRelease(func(rel *release.Release) error {
		if template != "" {
			return r.printer.printTemplate(template, map[string]any{"Release": rel})
		}
		return r.printer.printRelease(output.Table, rel, detail{chart: true, values: true, notes: true})
	}))
	all.Flags().StringVar(&template, "template", "", "a Go template for the output")
	values := part("values", "show the values", func(name string) error { return r.printer.getValues(config, name, revision, computed, format) })
	values.Flags().BoolVarP(&computed, "all", "a", false, "include the chart's own")
	outputFlag(values.Flags(), &format)
	metadata := part("metadata", "show the metadata", func(name string) error { return r.printer.getMetadata(config, name, revision, format) })
	outputFlag(metadata.Flags(), &format)
	return group("get", "show parts of a release", nil, all, values, metadata,
		part("manifest", "show the objects as rendered", text(func(rel *release.Release) string { return rel.Manifest + "\n" })),
		part("hooks", "show the hooks", text(func(rel *release.Release) string { return hookManifests(rel.Hooks) })),
		part("notes", "show the notes", text(func(rel *release.Release) string {
			if rel.Info.Notes == "" {
				return ""
			}
			return "NOTES:\n" + rel.Info.Notes + "\n"
		})),
	)
}

func (p releasePrinter) getValues(
	config *action.Configuration, name string, revision int, computed bool, format output.Format,
) error {
	get := action.NewGetValues(config)
	get.Version, get.AllValues = revision, computed
	values, err := get.Run(name)
	if err != nil {
		return err
	}
	return p.print(format, values, func() error {
		if computed {
			fmt.Fprintln(p.out, "COMPUTED VALUES:")
		} else {
			fmt.Fprintln(p.out, "USER-SUPPLIED VALUES:")
		}
		return output.EncodeYAML(p.out, values)
	})
}

func (p releasePrinter) getMetadata(config *action.Configuration, name string, revision int, format output.Format) error {
	get := action.NewGetMetadata(config)
	get.Version = revision
	m, err := get.Run(name)
	if err != nil {
		return err
	}
	return p.print(format, m, func() error {
		method := "client-side apply"
		if m.ApplyMethod == string(release.ApplyMethodServerSideApply) {
			method = "server-side apply"
		}
		fmt.Fprintf(p.out, "NAME: %s\nCHART: %s\nVERSION: %s\nAPP_VERSION: %s\n", m.Name, m.Chart, m.Version, m.AppVersion)
		fmt.Fprintf(p.out, "ANNOTATIONS: %s\nLABELS: %s\nDEPENDENCIES: %s\n", labels.Set(m.Annotations), labels.Set(m.Labels), m.FormattedDepNames())
		fmt.Fprintf(p.out, "NAMESPACE: %s\nREVISION: %d\nSTATUS: %s\nDEPLOYED_AT: %s\nAPPLY_METHOD: %s\n", m.Namespace, m.Revision, m.Status, m.DeployedAt, method)
		return nil
	})
}
