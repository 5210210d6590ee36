package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/starkube/starkube/builtins/internal/jsonfield"
	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/builtins/internal/suggest"
)

// maxFaults keeps the report of a manifest that is wrong throughout readable.
const maxFaults = 10

// A fault is something wrong with one field.
type fault struct{ path, problem string }

// Refusal explains why the server refused the manifest: the place of each faulty field, then kubectl's message.
// The action is what kubectl would have been doing, such as "creating".
func (m Manifest) Refusal(action string, err error) error {
	during := ""
	if m.Origin.parsed != nil {
		during = fmt.Sprintf("error when %s %q: ", action, m.Origin.Name())
	}
	message := withoutEchoedObject(kube.MessageAbout(during, err))
	faults := m.schemaFaults()
	if len(faults) == 0 {
		faults = reportedFaults(err)
		// The server's message names these fields itself, so one place, or none, needs no line of its own.
		if len(faults) == 0 {
			return m.Origin.Errorf("", "%s", message)
		} else if len(faults) == 1 || m.Origin.parsed == nil {
			return m.Origin.Errorf(faults[0].path, "%s", message)
		}
	}
	return errors.Join(m.report(faults), errors.New(message))
}

// report gives each fault a line. It is nil if there are none.
func (m Manifest) report(faults []fault) error {
	var lines []error
	for _, f := range faults[:min(len(faults), maxFaults)] {
		lines = append(lines, m.Origin.Errorf(f.path, "%s: %s", f.path, f.problem))
	}
	return errors.Join(lines...)
}

// checkMetadata refuses mistyped metadata before the server can, because Unstructured's accessors would drop it.
func (m Manifest) checkMetadata() error {
	faults := faultsIn("metadata", m.Object["metadata"], reflect.TypeFor[metav1.ObjectMeta]())
	return m.report(slices.DeleteFunc(faults, func(f fault) bool { return strings.HasPrefix(f.problem, "unknown field") }))
}

// withoutEchoedObject shortens the refusal of a patch, which quotes the whole patched object.
func withoutEchoedObject(message string) string {
	return regexp.MustCompile(`patch: Invalid value: ".*}": `).ReplaceAllString(message, "patch: ")
}

// reportedFaults returns the fields that the server's error names.
func reportedFaults(err error) (faults []fault) {
	for _, match := range regexp.MustCompile(`unknown field "([^"]+)"`).FindAllStringSubmatch(err.Error(), -1) {
		faults = append(faults, fault{match[1], "unknown field"})
	}
	if refusal, ok := errors.AsType[*apierrors.StatusError](err); ok && len(faults) == 0 && refusal.ErrStatus.Details != nil {
		for _, cause := range refusal.ErrStatus.Details.Causes {
			if cause.Field != "" {
				faults = append(faults, fault{cause.Field, cause.Message})
			}
		}
	}
	return faults
}

// schemaFaults finds the unknown and mistyped fields of a built-in kind. The server reports only the first mistyped
// field, and without the indexes in its path.
func (m Manifest) schemaFaults() []fault {
	typed, err := scheme.Scheme.New(m.GroupVersionKind())
	if err != nil {
		return nil
	}
	return faultsIn("", m.Object, reflect.TypeOf(typed))
}

func faultsIn(path string, plain any, t reflect.Type) (faults []fault) {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	fields, isMap := plain.(map[string]any)
	items, isList := plain.([]any)
	switch {
	case jsonfield.IsLeaf(t):
		return valueFaults(path, plain, t)
	case isMap && t.Kind() == reflect.Struct:
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			inner := strings.TrimPrefix(path+"."+name, ".")
			if field, ok := jsonfield.Find(t, name); ok {
				faults = append(faults, faultsIn(inner, fields[name], field.Type)...)
			} else {
				faults = append(faults, fault{inner, "unknown field" + suggest.Hint(name, jsonfield.Names(t))})
			}
		}
	case isMap && t.Kind() == reflect.Map:
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			faults = append(faults, faultsIn(path+"["+key+"]", fields[key], t.Elem())...)
		}
	case isList && t.Kind() == reflect.Slice:
		for i, item := range items {
			faults = append(faults, faultsIn(fmt.Sprintf("%s[%d]", path, i), item, t.Elem())...)
		}
	default:
		return valueFaults(path, plain, t)
	}
	return faults
}

func valueFaults(path string, plain any, t reflect.Type) []fault {
	data, _ := json.Marshal(plain)
	err := json.Unmarshal(data, reflect.New(t).Interface())
	if err == nil {
		return nil
	}
	problem := "got " + describeJSON(plain)
	switch kind := t.Kind(); {
	case jsonfield.IsLeaf(t):
		problem += ": " + err.Error()
	case kind == reflect.String:
		problem += ", want a string"
		if data[0] != '{' && data[0] != '[' {
			problem += "; put it in quotes"
		}
	case kind == reflect.Bool:
		problem += ", want true or false"
	case kind == reflect.Slice:
		problem += ", want a list"
	case kind == reflect.Struct || kind == reflect.Map:
		problem += ", want a map"
	default:
		problem += ", want an " + kind.String()
	}
	return []fault{{path, problem}}
}
