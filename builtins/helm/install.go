package helm

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"github.com/spf13/cobra"
	"helm.sh/helm/v4/pkg/action"
	anychart "helm.sh/helm/v4/pkg/chart"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/cli/output"
	"helm.sh/helm/v4/pkg/cli/values"
	release "helm.sh/helm/v4/pkg/release/v1"

	kubeclient "github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/cluster"
)

// installation holds what install, upgrade and template have in common.
type installation struct {
	*action.Install
	command      *cluster.Command
	out          io.Writer
	cluster      kubeclient.Client
	options      *globalOptions
	log          *slog.Logger
	files        chartFiles
	pauser       *pauser
	fetcher      fetcher
	valuesReader valuesReader
	connector    connector
	printer      releasePrinter

	config *action.Configuration
	from   source
	values values.Options
	format output.Format
}

func newInstallation(r *run) *installation {
	config := &action.Configuration{}
	return &installation{
		Install:      action.NewInstall(config),
		command:      r.command,
		out:          r.command.Stdout,
		cluster:      r.cluster,
		options:      r.options,
		log:          r.log,
		files:        r.files,
		pauser:       r.pauser,
		fetcher:      r.fetcher,
		valuesReader: newValuesReader(r),
		connector:    r.connector,
		printer:      r.printer,
		config:       config,
	}
}

func (in *installation) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&in.CreateNamespace, "create-namespace", false, "create the namespace if it is missing")
	flags.BoolVar(&in.ForceConflicts, "force-conflicts", false, "take over fields that others manage")
	flags.BoolVar(&in.DisableHooks, "no-hooks", false, "run no hooks")
	flags.BoolVar(&in.WaitForJobs, "wait-for-jobs", false, "with --wait, also wait for Jobs to complete")
	flags.StringVar(&in.Description, "description", "", "a description for the revision")
	flags.BoolVar(&in.DependencyUpdate, "dependency-update", false, "fetch missing dependencies first")
	flags.BoolVar(&in.DisableOpenAPIValidation, "disable-openapi-validation", false, "do not check the manifests against OpenAPI")
	flags.BoolVar(&in.SkipCRDs, "skip-crds", false, "do not install the folder crds")
	flags.BoolVar(&in.SubNotes, "render-subchart-notes", false, "show the dependencies' notes too")
	flags.BoolVar(&in.SkipSchemaValidation, "skip-schema-validation", false, "ignore values.schema.json")
	flags.StringToStringVarP(&in.Labels, "labels", "l", nil, "labels for the release")
	flags.BoolVar(&in.HideNotes, "hide-notes", false, "do not show the notes")
	flags.BoolVar(&in.HideSecret, "hide-secret", false, "in a dry run, do not show Secrets")
	flags.BoolVar(&in.TakeOwnership, "take-ownership", false, "adopt objects that exist already")
	renamedFlag(flags, &in.ForceReplace, "force-replace", "force", "replace objects instead of patching them")
	renamedFlag(flags, &in.RollbackOnFailure, "rollback-on-failure", "atomic", "wait, and undo the change if it fails")
	refuseFlags(flags, "post-renderer", "post-renderer-args", "enable-dns")
	timeoutFlag(flags, &in.Timeout)
	waitFlag(in.log, flags, &in.WaitStrategy)
	dryRunFlag(in.log, flags, &in.DryRunStrategy)
	valueFlags(flags, &in.values)
	in.from.addFlags(flags)
	cmd.MarkFlagsMutuallyExclusive("force-replace", "force-conflicts")
}

// addNewReleaseFlags adds those that upgrade lacks.
func (in *installation) addNewReleaseFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&in.ServerSideApply, "server-side", true, "apply on the server")
	flags.BoolVar(&in.Replace, "replace", false, "reuse the name of an uninstalled release")
	flags.BoolVarP(&in.GenerateName, "generate-name", "g", false, "make up the name")
	flags.StringVar(&in.NameTemplate, "name-template", "", "a template for the name")
}

func installCommand(r *run) *cobra.Command {
	in := newInstallation(r)
	cmd := command("install [NAME] [CHART]", "install a chart", 1, many, func(args []string) error {
		err := in.connect()
		if err != nil {
			return err
		}
		rel, err := in.install(args)
		if err != nil {
			return fmt.Errorf("INSTALLATION FAILED: %w", err)
		}
		return in.report(rel)
	})
	in.addFlags(cmd)
	in.addNewReleaseFlags(cmd)
	outputFlag(cmd.Flags(), &in.format)
	return cmd
}

func (in *installation) connect() (err error) {
	if in.Namespace, err = in.connector.connect(in.config, false); err == nil && in.KubeVersion == nil {
		in.KubeVersion, err = kubeVersion("")
	}
	return err
}

// install returns the release even with an error, if it got as far as rendering.
func (in *installation) install(args []string) (*release.Release, error) {
	chartName, err := in.chooseName(args)
	if err != nil {
		return nil, err
	}
	loaded, merged, err := in.prepare(chartName)
	if err != nil {
		return nil, err
	}
	if kind := loaded.Metadata.Type; kind != "" && kind != "application" {
		return nil, fmt.Errorf("%s charts are not installable", kind)
	}
	result, err := in.RunWithContext(in.pauser.catchInterrupts(args[0]), loaded, merged)
	rel, _ := result.(*release.Release)
	return rel, err
}

// chooseName sets the release's name, and returns the chart's. The library would make one up from the wall clock.
func (in *installation) chooseName(args []string) (chartName string, err error) {
	switch {
	case len(args) > 1:
		in.ReleaseName, chartName, err = in.NameAndChart(args)
		return chartName, err
	case in.NameTemplate != "":
		var name strings.Builder
		parsed, err := template.New("name-template").Funcs(sprig.HermeticTxtFuncMap()).Funcs(in.config.CustomTemplateFuncs).Parse(in.NameTemplate)
		if err == nil {
			err = parsed.Execute(&name, nil)
		}
		in.ReleaseName = name.String()
		return args[0], err
	case in.ReleaseName != "":
	case in.GenerateName:
		stem, _, _ := strings.Cut(filepath.Base(args[0]), ".")
		in.ReleaseName = fmt.Sprintf("%s-%d", cmp.Or(stem, "chart"), in.cluster.Now().Unix())
	default:
		err = errors.New("must either provide a name or specify --generate-name")
	}
	return args[0], err
}

// prepare returns the chart, with its dependencies, and the values that the command line gives.
func (in *installation) prepare(name string) (*chart.Chart, map[string]any, error) {
	path, err := in.fetcher.locate(name, in.from)
	if err != nil {
		return nil, nil, err
	}
	merged, err := in.valuesReader.mergeValues(in.values)
	if err != nil {
		return nil, nil, err
	}
	loaded, err := in.files.load(path)
	if err != nil {
		return nil, nil, err
	}
	if loaded.Metadata.Deprecated {
		in.log.Warn("this chart is deprecated")
	}
	var wanted []anychart.Dependency
	for _, dependency := range loaded.Metadata.Dependencies {
		wanted = append(wanted, dependency)
	}
	if err = action.CheckDependencies(loaded, wanted); err != nil && !in.DependencyUpdate {
		err = fmt.Errorf("an error occurred while checking for chart dependencies. "+
			"You may need to run 'helm dependency build' to fetch missing dependencies: %w", err)
	} else if err != nil {
		if err = in.fetcher.fetchDependencies(path, in.out, dependencyOptions{plainHTTP: in.from.plainHTTP}); err == nil {
			loaded, err = in.files.load(path)
		}
	}
	if err == nil && !in.SkipSchemaValidation {
		err = checkSchemas(in.command, loaded)
	}
	if err == nil && in.SubNotes {
		labelNotes(loaded)
	}
	return loaded, merged, err
}

func (in *installation) report(rel *release.Release) error {
	return in.printer.printRelease(in.format, rel, detail{values: in.options.debug, notes: !in.HideNotes})
}
