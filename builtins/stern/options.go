package stern

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"text/template"
	"time"

	"github.com/spf13/pflag"
)

var (
	formats = map[string]string{
		"default": "{{.PodName}} {{.ContainerName}} {{.Message}}\n",
		"raw":     "{{.Message}}\n",
		"json":    "{{json .}}\n",
	}
	timeLayouts = map[string]string{"": "", "default": "2006-01-02T15:04:05.000000000Z07:00", "short": "01-02 15:04:05"}
)

type options struct {
	namespaces                               []string
	selector, fieldSelector, node            string
	context, kubeconfig                      string
	output, template, timestamps             string
	allNamespaces, noFollow, onlyLines, init bool
	tail                                     int64
	since                                    time.Duration
	pods, containers, lines                  filter
	format                                   *template.Template
}

// filter admits what matches no exclusion and, if there are inclusions, one of those.
type filter struct{ include, exclude []*regexp.Regexp }

func (f filter) admits(text string) bool {
	matches := func(pattern *regexp.Regexp) bool { return pattern.MatchString(text) }
	return !slices.ContainsFunc(f.exclude, matches) && (len(f.include) == 0 || slices.ContainsFunc(f.include, matches))
}

func addTo(patterns *[]*regexp.Regexp) func(string) error {
	return func(text string) error {
		pattern, err := regexp.Compile(text)
		*patterns = append(*patterns, pattern)
		return err
	}
}

func (o *options) addFlags(flags *pflag.FlagSet) {
	flags.StringSliceVarP(&o.namespaces, "namespace", "n", nil, "namespaces, instead of the context's")
	flags.BoolVarP(&o.allNamespaces, "all-namespaces", "A", false, "look in every namespace")
	flags.StringVarP(&o.selector, "selector", "l", "", "a selector for the pods' labels")
	flags.StringVar(&o.fieldSelector, "field-selector", "", "a selector for the pods' fields")
	flags.StringVar(&o.node, "node", "", "only the pods of this node")
	flags.Func("exclude-pod", "a `pattern` of pods to leave out", addTo(&o.pods.exclude))
	flags.FuncP("container", "c", "a `pattern` of containers to show", addTo(&o.containers.include))
	flags.FuncP("exclude-container", "E", "a `pattern` of containers to leave out", addTo(&o.containers.exclude))
	flags.BoolVar(&o.init, "init-containers", true, "show init containers")
	flags.FuncP("include", "i", "a `pattern` of lines to show", addTo(&o.lines.include))
	flags.FuncP("exclude", "e", "a `pattern` of lines to leave out", addTo(&o.lines.exclude))
	flags.BoolVar(&o.noFollow, "no-follow", false, "end after what is there, even at a terminal")
	flags.Int64Var(&o.tail, "tail", -1, "how many of each container's last lines to show")
	flags.DurationVarP(&o.since, "since", "s", 48*time.Hour, "how far back to look")
	flags.BoolVar(&o.onlyLines, "only-log-lines", false, "do not announce the containers")
	flags.StringVarP(&o.output, "output", "o", "default", "default, raw or json")
	flags.StringVar(&o.template, "template", "", "a Go template for each line")
	flags.StringVarP(&o.timestamps, "timestamps", "t", "", "show times, in the format default or short")
	flags.Lookup("timestamps").NoOptDefVal = "default"
	flags.StringVar(&o.context, "context", "", "the kubeconfig's context to use")
	flags.StringVar(&o.kubeconfig, "kubeconfig", "", "a kubeconfig file for the lab's cluster")
	flags.String("color", "never", "ignored: there is no colour")
	flags.Int("max-log-requests", -1, "ignored: there is no limit")
}

func (o *options) manyNamespaces() bool { return o.allNamespaces || len(o.namespaces) > 1 }

func (o *options) complete() (err error) {
	format, known := formats[o.output]
	if !known {
		return fmt.Errorf("starkube's stern prints default, raw and json, but not %q", o.output)
	}
	if _, known := timeLayouts[o.timestamps]; !known {
		return errors.New("timestamps should be one of 'default', or 'short'")
	}
	if o.output == "default" && o.manyNamespaces() {
		format = "{{.Namespace}} " + format
	}
	o.format, err = template.New("log").Funcs(template.FuncMap{"json": func(value any) (string, error) {
		text, err := json.Marshal(value)
		return string(text), err
	}}).Parse(cmp.Or(o.template, format))
	return err
}
