package helm

// This file gives an order to what the library takes from a map, or from goroutines.

import (
	"bytes"
	"cmp"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	release "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/client-go/rest"
)

// sortingGetter sorts .Capabilities.APIVersions. The library finds them after it has installed a chart's CRDs, and its
// only call between then and rendering is for the configuration that lookup uses.
type sortingGetter struct {
	action.RESTClientGetter
	config *action.Configuration
}

func (g sortingGetter) ToRESTConfig() (*rest.Config, error) {
	if found := g.config.Capabilities; found != nil {
		slices.Sort(found.APIVersions)
	}
	return g.RESTClientGetter.ToRESTConfig()
}

// discoverCapabilities is for the dry run of an upgrade, which has no lookup.
func (in *installation) discoverCapabilities() error {
	client, err := in.config.RESTClientGetter.ToDiscoveryClient()
	if err != nil {
		return err
	}
	versions, err := action.GetVersionSet(client)
	in.config.Capabilities = &common.Capabilities{
		APIVersions: slices.Sorted(slices.Values(versions)),
		KubeVersion: *in.KubeVersion,
		HelmVersion: common.DefaultCapabilities.HelmVersion,
	}
	return err
}

// notesLabel follows each chart's notes while they are rendered, since the library joins them without their names.
const notesLabel = "\x00{{ .Template.Name }}\x00"

func eachNotes(c *chart.Chart, change func([]byte) []byte) {
	for _, file := range c.Templates {
		if strings.HasSuffix(file.Name, "NOTES.txt") {
			file.Data = change(file.Data)
		}
	}
	for _, dependency := range c.Dependencies() {
		eachNotes(dependency, change)
	}
}

func labelNotes(c *chart.Chart) {
	eachNotes(c, func(text []byte) []byte { return slices.Concat(text, []byte(notesLabel)) })
}

// sortNotes orders labelled notes by their paths, and takes the labels off.
func sortNotes(rel *release.Release) {
	if !strings.HasSuffix(rel.Info.Notes, "\x00") {
		return
	}
	eachNotes(rel.Chart, func(text []byte) []byte { return bytes.TrimSuffix(text, []byte(notesLabel)) })
	const text, path = 1, 2
	notes := regexp.MustCompile(`\n([^\x00]*)\x00([^\x00]*)\x00`).FindAllStringSubmatch("\n"+rel.Info.Notes, -1)
	slices.SortFunc(notes, func(a, b []string) int { return cmp.Compare(a[path], b[path]) })
	rel.Info.Notes = ""
	for _, note := range notes {
		if rel.Info.Notes != "" {
			rel.Info.Notes += "\n"
		}
		rel.Info.Notes += note[text]
	}
}

// sortSources orders the templates that the library shows when one of them is not YAML.
func sortSources(rendered string) string {
	const start = "---\n" + sourceMark
	files := strings.Split(rendered, start)
	slices.Sort(files[1:])
	return strings.Join(files, start)
}

// sortViolations orders the list, and the lists within it, of the ways in which values break a schema.
func sortViolations(message string) string {
	start := strings.Index(message, "- at '")
	if start < 0 {
		return message
	}
	names := regexp.MustCompile(`additional properties (.*) not allowed`)
	lines := strings.Split(message[start:], "\n")
	for i, line := range lines {
		if match := names.FindStringSubmatch(line); match != nil {
			sorted := slices.Sorted(strings.SplitSeq(match[1], ", "))
			lines[i] = strings.Replace(line, match[1], strings.Join(sorted, ", "), 1)
		}
	}
	return message[:start] + strings.Join(sortItems(lines, ""), "\n")
}

// sortMissing orders the names in lint's complaint about dependencies.
func sortMissing(message string) string {
	const complaint = "is missing these dependencies: "
	before, names, found := strings.Cut(message, complaint)
	if !found {
		return message
	}
	return before + complaint + strings.Join(slices.Sorted(strings.SplitSeq(names, ",")), ",")
}

// sortItems joins each item at an indent with those below it, which it sorts first.
func sortItems(lines []string, indent string) (items []string) {
	for len(lines) > 0 {
		end := 1
		for end < len(lines) && strings.HasPrefix(lines[end], indent+"  ") {
			end++
		}
		items = append(items, strings.Join(append(lines[:1:1], sortItems(lines[1:end], indent+"  ")...), "\n"))
		lines = lines[end:]
	}
	sortRuns(items, indent+"- at '")
	return items
}

// sortRuns sorts each run of neighbouring lines that have a prefix.
func sortRuns(lines []string, prefix string) {
	start := 0
	for end := range len(lines) + 1 {
		if end == len(lines) || !strings.HasPrefix(lines[end], prefix) {
			slices.Sort(lines[start:end])
			start = end + 1
		}
	}
}

// printWarnings sorts those about values that do not merge.
func (r *run) printWarnings(w io.Writer) {
	lines := r.warnings.Take()
	sortRuns(lines, `level=INFO msg="warning: `)
	for _, line := range lines {
		io.WriteString(w, line)
	}
}

// sortedRefreshes holds back the reports on repositories, which the library refreshes all at once.
type sortedRefreshes struct {
	out     io.Writer
	lock    sync.Mutex
	reports []string
}

func (s *sortedRefreshes) Write(text []byte) (int, error) {
	if !bytes.HasPrefix(text, []byte("...")) {
		s.flush()
		return s.out.Write(text)
	}
	s.lock.Lock()
	defer s.lock.Unlock()
	s.reports = append(s.reports, string(text))
	return len(text), nil
}

func (s *sortedRefreshes) flush() {
	slices.Sort(s.reports)
	for _, report := range s.reports {
		io.WriteString(s.out, report)
	}
	s.reports = nil
}
