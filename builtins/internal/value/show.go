package value

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
	"go.starlark.net/starlark"
	"sigs.k8s.io/yaml"
)

const (
	briefLength = 100
	fullLength  = 2000
	// maxDiffLines bounds the input of a diff, whose cost is quadratic.
	maxDiffLines = 5000
)

// Text is what print shows: a string itself, and a table for any list of objects.
func Text(v starlark.Value) string {
	if text, ok := v.(starlark.String); ok {
		return string(text)
	}
	if objects := objectsIn(v); len(objects) > 0 {
		return objects[0].print(objects)
	}
	return spelled(v)
}

// Echo is what a prompt shows. It differs from Text in quoting a line of text, and in giving part of an object as YAML.
func Echo(v starlark.Value) string {
	switch v := v.(type) {
	case starlark.String:
		if !strings.Contains(string(v), "\n") {
			return quoted(v)
		}
	case *starlark.List:
		if v.Len() > 0 && isStruct(v.Index(0)) {
			return asYAML(v)
		}
	case *Record:
		if v.Echo != nil {
			return v.Echo()
		}
	case Fields:
		if v.isStruct() {
			return asYAML(v)
		}
	}
	return Text(v)
}

// quoted spares the reader of kubectl's messages a backslash at each of their quotation marks.
func quoted(text starlark.String) string {
	escaped := text.String()
	if !strings.Contains(string(text), `"`) || strings.ContainsAny(string(text), `'\`) {
		return escaped
	}
	return "'" + strings.ReplaceAll(escaped[1:len(escaped)-1], `\"`, `"`) + "'"
}

func isStruct(v starlark.Value) bool {
	fields, ok := v.(Fields)
	return ok && fields.isStruct()
}

func asYAML(v starlark.Value) string {
	plain, err := ToJSON(v)
	if err != nil {
		return spelled(v)
	}
	text, _ := yaml.Marshal(plain)
	return string(text)
}

// objectsIn returns the items of an ordinary list, if all of them are objects that print in the same way.
func objectsIn(v starlark.Value) (objects []*Object) {
	list, ok := v.(*starlark.List)
	if !ok {
		return nil
	}
	for item := range list.Elements() {
		obj, ok := item.(*Object)
		if !ok || len(objects) > 0 && (obj.Outcome == "") != (objects[0].Outcome == "") {
			return nil
		}
		objects = append(objects, obj)
	}
	return objects
}

// Brief shows a value in part of one line.
func Brief(v starlark.Value) string {
	text := []rune(oneLine(v))
	if len(text) > briefLength {
		return string(text[:briefLength]) + "..."
	}
	return string(text)
}

// InFull shows a value at the end of a sentence: after a space, or below it if it is a text of several lines.
func InFull(v starlark.Value) string {
	if text, ok := v.(starlark.String); ok && strings.Contains(string(text), "\n") {
		return ":\n" + strings.TrimSuffix(string(text), "\n")
	}
	return fmt.Sprintf(" %.*s", fullLength, oneLine(v))
}

func oneLine(v starlark.Value) string {
	if obj, ok := v.(*Object); ok {
		return strings.ToLower(obj.Type()) + "/" + obj.Raw.GetName()
	}
	v = ordinary(v)
	objects := objectsIn(v)
	if len(objects) == 0 {
		return spelled(v)
	}
	names := make([]string, len(objects))
	for i, obj := range objects {
		names[i] = oneLine(obj)
	}
	return "[" + strings.Join(names, ", ") + "]"
}

// Diff compares two values line by line.
func Diff(got, want starlark.Value) string {
	text, _ := difflib.GetUnifiedDiffString(difflib.UnifiedDiff{
		A: diffLines(want), FromFile: "want", B: diffLines(got), ToFile: "got", Context: 3,
	})
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	for i, line := range lines {
		if strings.HasPrefix(line, "@@") {
			lines[i] = " ..."
		}
	}
	if len(lines) > 2 {
		lines = slices.Delete(lines, 2, 3)
	}
	return strings.Join(lines, "\n")
}

func diffLines(v starlark.Value) []string {
	var lines []string
	if text, ok := v.(starlark.String); ok && strings.Contains(string(text), "\n") {
		lines = difflib.SplitLines(string(text))
	} else {
		spread(&lines, v, 0, "", "")
	}
	return lines[:min(len(lines), maxDiffLines)]
}

// spread writes a value with one item to a line.
func spread(lines *[]string, v starlark.Value, depth int, before, after string) {
	add := func(text string) { *lines = append(*lines, strings.Repeat("  ", depth)+text+"\n") }
	if depth > maxDepth || len(*lines) > maxDiffLines {
		return
	}
	switch v := ordinary(v).(type) {
	case *starlark.Dict:
		items := v.Items()
		slices.SortFunc(items, func(a, b starlark.Tuple) int { return strings.Compare(a[0].String(), b[0].String()) })
		add(before + "{")
		for _, item := range items {
			spread(lines, item[1], depth+1, fmt.Sprintf("%s: ", item[0]), ",")
		}
		add("}" + after)
	case *starlark.List:
		add(before + "[")
		for item := range v.Elements() {
			spread(lines, item, depth+1, "", ",")
		}
		add("]" + after)
	default:
		add(before + spelled(v) + after)
	}
}
