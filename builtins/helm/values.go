package helm

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/spf13/pflag"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/cli/values"
	"helm.sh/helm/v4/pkg/getter"
	"helm.sh/helm/v4/pkg/strvals"

	"github.com/starkube/starkube/builtins/internal/files"
	"github.com/starkube/starkube/builtins/internal/manifest"
	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/internal/yamlsize"
)

func valueFlags(flags *pflag.FlagSet, v *values.Options) {
	flags.StringSliceVarP(&v.ValueFiles, "values", "f", nil, "a YAML file or URL of values, or - for standard input")
	flags.StringArrayVar(&v.Values, "set", nil, "values, as key1=val1,key2=val2")
	flags.StringArrayVar(&v.StringValues, "set-string", nil, "values that are strings")
	flags.StringArrayVar(&v.FileValues, "set-file", nil, "values that are the contents of files, as key=path")
	flags.StringArrayVar(&v.JSONValues, "set-json", nil, "values in JSON")
	flags.StringArrayVar(&v.LiteralValues, "set-literal", nil, "one value, taken as it is")
}

// valuesReader reads the values that a command line gives.
type valuesReader struct {
	command *cluster.Command
	files   chartFiles
	fetcher fetcher
}

func newValuesReader(r *run) valuesReader {
	return valuesReader{command: r.command, files: r.files, fetcher: r.fetcher}
}

// mergeValues reads the files itself, because the library would look in the process's folder and standard input.
func (vr valuesReader) mergeValues(v values.Options) (map[string]any, error) {
	merged := map[string]any{}
	for _, name := range v.ValueFiles {
		data, err := vr.read(name)
		if err != nil {
			return nil, err
		}
		if err := yamlsize.Check(data); err != nil {
			return nil, fmt.Errorf("failed to parse %s: %w", name, err)
		}
		vr.files.warnOfPasting(name, data)
		loaded, err := loader.LoadValues(transform.NewReader(bytes.NewReader(data), unicode.BOMOverride(transform.Nop)))
		if err != nil {
			return nil, fmt.Errorf("failed to parse %s: %w", name, err)
		}
		merged = loader.MergeMaps(merged, loaded)
	}
	for _, text := range v.JSONValues {
		if !strings.HasPrefix(strings.TrimSpace(text), "{") {
			if strvals.ParseJSON(text, merged) != nil {
				return nil, fmt.Errorf("failed parsing --set-json data %s", text)
			}
			continue
		}
		object, err := (&values.Options{JSONValues: []string{text}}).MergeValues(nil)
		if err != nil {
			return nil, err
		}
		merged = loader.MergeMaps(merged, object)
	}
	parseFile := func(text string, into map[string]any) error {
		return strvals.ParseIntoFile(text, into, func(name []rune) (any, error) {
			data, err := vr.read(string(name))
			return string(data), err
		})
	}
	for _, flag := range []struct {
		name  string
		texts []string
		parse func(string, map[string]any) error
	}{
		{"set", v.Values, strvals.ParseInto},
		{"set-string", v.StringValues, strvals.ParseIntoString},
		{"set-file", v.FileValues, parseFile},
		{"set-literal", v.LiteralValues, strvals.ParseLiteralInto},
	} {
		for _, text := range flag.texts {
			if err := flag.parse(text, merged); err != nil {
				return nil, fmt.Errorf("failed parsing --%s data: %w", flag.name, err)
			}
		}
	}
	return merged, nil
}

// warnOfPasting does not refuse the file, because Helm takes most such characters for part of a key or a value.
func (c chartFiles) warnOfPasting(name string, values []byte) {
	for _, fault := range (manifest.Source{Name: name}).PasteFaults(values) {
		fmt.Fprintln(c.command.Stderr, "starkube: warning:", fault)
	}
}

// read returns the content of a file, a URL or standard input.
func (vr valuesReader) read(name string) ([]byte, error) {
	if name == "-" {
		return files.ReadAll(vr.command.Stdin)
	}
	scheme, _, isURL := strings.Cut(name, "://")
	if source, err := vr.fetcher.getters().ByScheme(scheme); isURL && err == nil {
		content, err := source.Get(name, getter.WithURL(name))
		if err != nil {
			return nil, err
		}
		return content.Bytes(), nil
	}
	return vr.files.readFile(name)
}
