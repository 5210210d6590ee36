package custom

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/client-go/util/jsonpath"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
)

func (v *version) printerColumns() []apiextensionsv1.CustomResourceColumnDefinition {
	if len(v.AdditionalPrinterColumns) == 0 {
		return []apiextensionsv1.CustomResourceColumnDefinition{{Name: "Age", Type: "date", JSONPath: ".metadata.creationTimestamp"}}
	}
	return v.AdditionalPrinterColumns
}

func (v *version) columns() []metav1.TableColumnDefinition {
	columns := []metav1.TableColumnDefinition{{Name: "Name", Type: "string", Format: "name"}}
	for _, c := range v.printerColumns() {
		columns = append(columns, metav1.TableColumnDefinition{Name: c.Name, Type: c.Type, Format: c.Format, Description: c.Description, Priority: c.Priority})
	}
	return columns
}

// cells is our own because the library's table takes ages from the wall clock.
func (v *version) cells(obj kinds.Object, now time.Time) []any {
	cells := []any{obj.GetName()}
	for _, column := range v.printerColumns() {
		cells = append(cells, cell(column.Type, lookUp(obj, column.JSONPath), now))
	}
	return cells
}

// lookUp returns the first value that a path finds, or nil.
func lookUp(obj kinds.Object, expression string) any {
	query := jsonpath.New("").AllowMissingKeys(true)
	if query.Parse("{"+expression+"}") != nil {
		return nil
	}
	found, err := query.FindResults(fieldsOf(obj))
	if err != nil || len(found) == 0 || len(found[0]) == 0 {
		return nil
	}
	return found[0][0].Interface()
}

// cell is nil if the value is not of the column's type.
func cell(columnType string, value any, now time.Time) any {
	if columnType == "string" && value != nil {
		return text(value)
	}
	switch value := value.(type) {
	case int64:
		return map[string]any{"integer": value, "number": float64(value)}[columnType]
	case float64:
		return map[string]any{"integer": int64(value), "number": value}[columnType]
	case bool:
		if columnType == "boolean" {
			return value
		}
	case string:
		if then, err := time.Parse(time.RFC3339, value); columnType == "date" && err == nil {
			return duration.HumanDuration(now.Sub(then))
		} else if columnType == "date" {
			return "<invalid>"
		}
	}
	return nil
}

func text(value any) string {
	switch value.(type) {
	case nil:
		return ""
	case map[string]any, []any:
		encoded, _ := json.Marshal(value) // it came from JSON
		return string(encoded)
	}
	return fmt.Sprint(value)
}

func (v *version) selectableFields(obj kinds.Object) fields.Set {
	set := fields.Set{"metadata.name": obj.GetName()}
	if v.namespaced() {
		set["metadata.namespace"] = obj.GetNamespace()
	}
	for _, selectable := range v.SelectableFields {
		set[strings.TrimPrefix(selectable.JSONPath, ".")] = text(lookUp(obj, selectable.JSONPath))
	}
	return set
}
