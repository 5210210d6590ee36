package kubectl

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/util/jsonpath"
	"k8s.io/kubectl/pkg/cmd/get"

	"github.com/starkube/starkube/cluster"
)

// orderJSONPath takes over a template that walks maps, such as {..image} or {.data.*}, which the library does in Go's
// order. The command prints JSON instead, and the template is applied to that.
func orderJSONPath(command *cluster.Command, client *client, cmd *cobra.Command) {
	format, template, _ := strings.Cut(textFlag(cmd, "output"), "=")
	template = cmp.Or(template, textFlag(cmd, "template"))
	walksMaps := strings.Contains(template, "..") || strings.Contains(template, ".*")
	if !walksMaps || !isOn(cmd, "allow-missing-template-keys") {
		return
	}
	var render func(document any) ([]byte, error)
	switch format {
	case "jsonpath", "jsonpath-as-json":
		render = renderJSONPath(template, format == "jsonpath-as-json")
	case "custom-columns":
		render = renderColumns(template, isOn(cmd, "no-headers"))
	}
	if render == nil {
		return // the library reports a faulty template
	}
	for name, value := range map[string]string{"output": "json", "template": "", "show-managed-fields": "true"} {
		_ = cmd.Flags().Set(name, value) // a command that prints templates has all three
	}
	command.Stdout = &query{client: client, out: command.Stdout, template: template, render: render}
}

// query applies a template to each indented JSON document that is written to it.
type query struct {
	client *client

	out      io.Writer
	template string
	render   func(document any) ([]byte, error)
	pending  []byte
}

func (q *query) Write(data []byte) (int, error) {
	q.pending = append(q.pending, data...)
	for {
		end := bytes.Index(q.pending, []byte("\n}\n"))
		if end < 0 {
			return len(data), nil
		}
		end += len("\n}\n")
		text, err := q.apply(q.pending[:end])
		q.pending = q.pending[end:]
		if err != nil {
			q.client.stopped = fmt.Errorf("error executing jsonpath %q: Error executing template: %w", q.template, err)
			return len(data), nil
		}
		if _, err := q.out.Write(text); err != nil {
			return 0, err
		}
	}
}

func (q *query) apply(text []byte) ([]byte, error) {
	var document any
	if err := json.Unmarshal(text, &document); err != nil {
		return nil, err
	}
	return q.render(document)
}

// findInOrder returns what a template finds in a value from asStructs, as plain values again.
func findInOrder(template string, structs any) ([][]reflect.Value, error) {
	path := jsonpath.New("").AllowMissingKeys(true) // a range uses it up
	if err := path.Parse(template); err != nil {
		return nil, err
	}
	found, err := path.FindResults(structs)
	for _, results := range found {
		for i, result := range results {
			plain := asMaps(result.Interface())
			results[i] = reflect.ValueOf(&plain).Elem()
		}
	}
	return found, err
}

// renderJSONPath returns nil for a faulty template.
func renderJSONPath(template string, asJSON bool) func(any) ([]byte, error) {
	if _, err := jsonpath.Parse("", template); err != nil {
		return nil
	}
	printer := jsonpath.New("")
	printer.EnableJSONOutput(asJSON)
	return func(document any) ([]byte, error) {
		found, err := findInOrder(template, asStructs(document))
		var text bytes.Buffer
		for _, results := range found {
			err = cmp.Or(err, printer.PrintResults(&text, results))
		}
		return text.Bytes(), err
	}
}

// renderColumns returns nil for a faulty list of columns.
func renderColumns(spec string, noHeaders bool) func(any) ([]byte, error) {
	printer, err := get.NewCustomColumnsPrinterFromSpec(spec, nil, noHeaders)
	if err != nil {
		return nil
	}
	// The library gets rows whose cells have been worked out, and only lays them out.
	columns := slices.Clone(printer.Columns)
	for i := range columns {
		printer.Columns[i].FieldSpec = fmt.Sprintf("{.cell%d[*]}", i)
	}
	return func(document any) ([]byte, error) {
		objects, isList := document.(map[string]any)["items"].([]any)
		if !isList {
			objects = []any{document}
		}
		rows := &unstructured.UnstructuredList{}
		for _, obj := range objects {
			row, structs := map[string]any{}, asStructs(obj)
			for i, column := range columns {
				found, err := findInOrder(column.FieldSpec, structs)
				if err != nil {
					return nil, err
				}
				cell := []any{}
				for _, value := range slices.Concat(found...) {
					cell = append(cell, value.Interface())
				}
				row[fmt.Sprint("cell", i)] = cell
			}
			rows.Items = append(rows.Items, unstructured.Unstructured{Object: row})
		}
		var text bytes.Buffer
		err := printer.PrintObj(rows, &text)
		return text.Bytes(), err
	}
}

// asStructs replaces each map with a struct, whose fields the library walks in order.
func asStructs(plain any) any {
	switch plain := plain.(type) {
	case []any:
		for i, item := range plain {
			plain[i] = asStructs(item)
		}
	case map[string]any:
		keys := slices.Sorted(maps.Keys(plain))
		fields := make([]reflect.StructField, len(keys))
		for i, key := range keys {
			tag := reflect.StructTag(fmt.Sprintf("json:%q", key))
			fields[i] = reflect.StructField{Name: fmt.Sprint("Field_", i), Type: reflect.TypeFor[any](), Tag: tag}
		}
		made := reflect.New(reflect.StructOf(fields)).Elem()
		for i, key := range keys {
			*made.Field(i).Addr().Interface().(*any) = asStructs(plain[key])
		}
		return made.Interface()
	}
	return plain
}

// asMaps undoes asStructs, in a copy.
func asMaps(made any) any {
	if list, ok := made.([]any); ok {
		plain := make([]any, len(list))
		for i, item := range list {
			plain[i] = asMaps(item)
		}
		return plain
	}
	if reflect.ValueOf(made).Kind() != reflect.Struct {
		return made
	}
	plain := map[string]any{}
	for field, value := range reflect.ValueOf(made).Fields() {
		plain[field.Tag.Get("json")] = asMaps(value.Interface())
	}
	return plain
}
