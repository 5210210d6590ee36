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
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/util/jsonpath"

	"github.com/starkube/starkube/cluster"
)

// orderJSONPath takes over a template that walks maps, such as {..image} or {.data.*}, which the library does in Go's
// order. The command prints JSON instead, and the template is applied to that.
func orderJSONPath(command *cluster.Command, client *client, cmd *cobra.Command) {
	format, template, _ := strings.Cut(textFlag(cmd, "output"), "=")
	template = cmp.Or(template, textFlag(cmd, "template"))
	walksMaps := strings.Contains(template, "..") || strings.Contains(template, ".*")
	if !walksMaps || format != "jsonpath" && format != "jsonpath-as-json" || !isOn(cmd, "allow-missing-template-keys") {
		return
	}
	if _, err := jsonpath.Parse("", template); err != nil {
		return // the library reports it
	}
	for name, value := range map[string]string{"output": "json", "template": "", "show-managed-fields": "true"} {
		_ = cmd.Flags().Set(name, value) // a command that prints templates has all three
	}
	command.Stdout = &query{client: client, out: command.Stdout, template: template, asJSON: format == "jsonpath-as-json"}
}

// query applies a template to each indented JSON document that is written to it.
type query struct {
	client *client

	out      io.Writer
	template string
	asJSON   bool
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

func (q *query) apply(document []byte) ([]byte, error) {
	var obj any
	path := jsonpath.New("").AllowMissingKeys(true) // a range uses it up
	path.EnableJSONOutput(q.asJSON)
	if err := cmp.Or(json.Unmarshal(document, &obj), path.Parse(q.template)); err != nil {
		return nil, err
	}
	found, err := path.FindResults(asStructs(obj))
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	for _, results := range found {
		for i, result := range results {
			plain := asMaps(result.Interface())
			results[i] = reflect.ValueOf(&plain).Elem()
		}
		if err := path.PrintResults(&text, results); err != nil {
			return nil, err
		}
	}
	return text.Bytes(), nil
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
