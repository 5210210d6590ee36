package helm

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"sort"
	"strings"

	"github.com/spf13/cobra"
	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/chart/common"
	release "helm.sh/helm/v4/pkg/release/v1"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
)

const sourceMark = "# Source: "

func templateCommand(r *run) *cobra.Command {
	in := newInstallation(r)
	var version, outputDir string
	var only []string
	var validate, skipTests, underRelease bool
	cmd := command("template [NAME] [CHART]", "render a chart", 1, many, func(args []string) (err error) {
		if in.ReleaseName, in.Replace = "release-name", true; validate {
			in.DryRunStrategy = action.DryRunServer
		} else if in.DryRunStrategy == action.DryRunNone {
			in.DryRunStrategy = action.DryRunClient
		}
		if in.KubeVersion, err = kubeVersion(version); err != nil {
			return err
		}
		if err := in.connect(); err != nil {
			return err
		}
		rel, err := in.install(args)
		if rel == nil {
			return err
		} else if err != nil && !r.options.debug {
			return fmt.Errorf("%w\n\nUse --debug flag to render out invalid YAML", err)
		}
		hooks := slices.DeleteFunc(rel.Hooks, func(hook *release.Hook) bool {
			return in.DisableHooks || skipTests && slices.Contains(hook.Events, release.HookTest)
		})
		if err != nil {
			rel.Manifest = sortSources(rel.Manifest)
		}
		rendered := strings.TrimSpace(rel.Manifest) + "\n" + hookManifests(hooks)
		switch {
		case outputDir != "" && underRelease:
			return cmp.Or(err, writeManifests(r.command.Stdout, r.files, rendered, filepath.Join(outputDir, rel.Name)))
		case outputDir != "":
			return cmp.Or(err, writeManifests(r.command.Stdout, r.files, rendered, outputDir))
		case len(only) > 0:
			return cmp.Or(err, printManifests(r.command.Stdout, rendered, only))
		}
		io.WriteString(r.command.Stdout, rendered)
		return err
	})
	in.addFlags(cmd)
	in.addNewReleaseFlags(cmd)
	flags := cmd.Flags()
	flags.StringArrayVarP(&only, "show-only", "s", nil, "show only what comes from this template")
	flags.StringVar(&outputDir, "output-dir", "", "write files into this folder")
	flags.BoolVar(&underRelease, "release-name", false, "put the release's name in the files' paths")
	flags.BoolVar(&in.IncludeCRDs, "include-crds", false, "show the folder crds too")
	flags.BoolVar(&skipTests, "skip-tests", false, "leave out the tests")
	flags.BoolVar(&in.IsUpgrade, "is-upgrade", false, "render as for an upgrade")
	flags.StringVar(&version, "kube-version", "", "the version of Kubernetes to assume")
	flags.StringSliceVarP((*[]string)(&in.APIVersions), "api-versions", "a", nil, "further API versions to assume")
	flags.BoolVar(&validate, "validate", false, "")
	_ = flags.MarkDeprecated("validate", "use '--dry-run=server' instead")
	return cmd
}

// builtFor is the release of client-go, which Helm assumes when it does not ask a cluster. The library's own default
// would be 1.20 in a Go test.
const builtFor = "v1.37.0"

func kubeVersion(text string) (*common.KubeVersion, error) {
	text = cmp.Or(text, builtFor)
	version, err := common.ParseKubeVersion(text)
	if err != nil {
		return nil, fmt.Errorf("invalid kube version '%s': %w", text, err)
	}
	return version, nil
}

// document is one rendered object, and the template that it comes from.
type document struct{ source, text string }

func documents(rendered string) (all []document) {
	split, source := releaseutil.SplitManifests(rendered), ""
	keys := slices.Collect(maps.Keys(split))
	sort.Sort(releaseutil.BySplitManifestsOrder(keys))
	for _, key := range keys {
		if rest, marked := strings.CutPrefix(split[key], sourceMark); marked { // a file of crds may hold several
			source, _, _ = strings.Cut(rest, "\n")
		}
		all = append(all, document{source, "---\n" + split[key] + "\n"})
	}
	return all
}

func printManifests(out io.Writer, rendered string, patterns []string) error {
	var chosen strings.Builder
	for _, pattern := range patterns {
		before := chosen.Len()
		for _, doc := range documents(rendered) {
			_, inChart, _ := strings.Cut(doc.source, "/")
			if matches, _ := path.Match(filepath.ToSlash(pattern), inChart); matches {
				chosen.WriteString(doc.text)
			}
		}
		if chosen.Len() == before {
			return fmt.Errorf("could not find template %s in chart", pattern)
		}
	}
	io.WriteString(out, chosen.String())
	return nil
}

// writeManifests is not left to the library, which reports on the process's own standard output.
func writeManifests(out io.Writer, files chartFiles, rendered, dir string) error {
	written := map[string]string{}
	for _, doc := range documents(rendered) {
		if !filepath.IsLocal(doc.source) {
			return fmt.Errorf("the template %q would be written outside %s", doc.source, dir)
		}
		name := dir + string(filepath.Separator) + doc.source
		written[name] += doc.text
		if err := files.writeFile(name, []byte(written[name])); err != nil {
			return err
		}
		fmt.Fprintln(out, "wrote", name)
	}
	fmt.Fprintln(out)
	return nil
}
