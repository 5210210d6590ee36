package kube

import (
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/printers"
	"sigs.k8s.io/yaml"

	"github.com/starkube/starkube/cluster"
)

// Format holds the flags of `kubectl get` that shape its output.
type Format struct {
	// Output is "", "wide", "name", "yaml" or "json".
	Output        string
	ShowLabels    bool
	LabelColumns  []string
	WithNamespace bool
	// WithKind puts the kind before each name, as when several kinds were asked for.
	WithKind bool
	// AsList wraps YAML and JSON in a List.
	AsList bool
}

// Check refuses an unknown output format.
func (f Format) Check() error {
	switch f.Output {
	case "", "wide", "name", "yaml", "json":
		return nil
	}
	return fmt.Errorf(`for parameter output: got %q, want "wide", "name", "yaml" or "json"`, f.Output)
}

// Text returns what kubectl would have printed for the objects at a time, without the last newline.
func (f Format) Text(client Client, objects []cluster.Object, at time.Time) string {
	var out strings.Builder
	var err error
	switch f.Output {
	case "name":
		for _, obj := range objects {
			fmt.Fprintln(&out, FullName(obj))
		}
	case "yaml", "json":
		err = f.writeManifests(&out, objects)
	default:
		err = f.writeTables(&out, client, objects, at)
	}
	if err != nil {
		return "error: " + err.Error()
	}
	return strings.TrimSuffix(out.String(), "\n")
}

// writeTables gives each run of one kind its own table.
func (f Format) writeTables(out io.Writer, client Client, objects []cluster.Object, at time.Time) error {
	for len(objects) > 0 {
		end := 1
		for end < len(objects) && KindOf(objects[end]) == KindOf(objects[0]) {
			end++
		}
		more := end < len(objects)
		f.WithKind = f.WithKind || more
		if err := f.NewTable(out, client).Add(objects[:end], at); err != nil {
			return err
		}
		if objects = objects[end:]; more {
			fmt.Fprintln(out)
		}
	}
	return nil
}

func (f Format) writeManifests(out io.Writer, objects []cluster.Object) error {
	items := make([]any, len(objects))
	for i, obj := range objects {
		content, err := Content(obj)
		if err != nil {
			return err
		}
		items[i] = content
	}
	var document any = map[string]any{"apiVersion": "v1", "kind": "List", "items": items, "metadata": map[string]any{"resourceVersion": ""}}
	if len(items) == 1 && !f.AsList {
		document = items[0]
	}
	data, err := json.MarshalIndent(document, "", "    ")
	if err == nil && f.Output == "yaml" {
		data, err = yaml.Marshal(document)
	}
	_, _ = out.Write(data)
	return err
}

// Content returns a copy of an object as decoded JSON, without the managed fields, which kubectl hides too.
func Content(obj cluster.Object) (map[string]any, error) {
	own := obj.DeepCopyObject().(cluster.Object)
	own.SetManagedFields(nil)
	return runtime.DefaultUnstructuredConverter.ToUnstructured(own)
}

// Status is the status of [Content], which is much less to convert. It must not be changed.
func Status(obj cluster.Object) (status map[string]any) {
	if custom, ok := obj.(runtime.Unstructured); ok {
		status, _ = custom.UnstructuredContent()["status"].(map[string]any)
	} else if field := reflect.ValueOf(obj).Elem().FieldByName("Status"); field.Kind() == reflect.Struct {
		status, _ = runtime.DefaultUnstructuredConverter.ToUnstructured(field.Addr().Interface()) // a built-in type cannot fail
	}
	return status
}

// Table prints rows of one kind as they come. As in `kubectl get -w`, columns only ever widen.
type Table struct {
	format  Format
	client  Client
	printer printers.ResourcePrinter
	out     interface {
		io.Writer
		Flush() error
	}
}

// NewTable starts a table, whose heading is printed with its first row.
func (f Format) NewTable(out io.Writer, client Client) *Table {
	return &Table{format: f, client: client, out: printers.GetNewTabWriter(out)}
}

// Add prints the rows of objects as they were at a time.
func (t *Table) Add(objects []cluster.Object, at time.Time) error {
	if len(objects) == 0 {
		return nil
	}
	kind := KindOf(objects[0])
	if t.printer == nil {
		t.printer = printers.NewTablePrinter(printers.PrintOptions{
			Wide: t.format.Output == "wide", ShowLabels: t.format.ShowLabels, ColumnLabels: t.format.LabelColumns,
			WithNamespace: t.format.WithNamespace && objects[0].GetNamespace() != "",
			WithKind:      t.format.WithKind, Kind: kind.GroupKind(),
		})
	}
	rows, err := t.client.Table(kind, objects, at)
	if err != nil {
		return err
	}
	if err := t.printer.PrintObj(rows, t.out); err != nil {
		return err
	}
	return t.out.Flush()
}
