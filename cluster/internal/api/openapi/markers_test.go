package openapi

import (
	"bytes"
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"k8s.io/kube-openapi/pkg/util"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
)

var update = flag.Bool("update", false, "rewrite markers.json")

func TestMarkersMatchTheLibraries(t *testing.T) {
	packages := []string{"k8s.io/apimachinery/pkg/apis/meta/v1"}
	for _, kind := range slices.Concat(kinds.Builtin, kinds.Retired()) {
		packages = append(packages, reflect.TypeOf(kind.New()).Elem().PkgPath())
	}
	listing, err := exec.Command("go", append([]string{"list", "-f", "{{.ImportPath}} {{.Dir}}"}, packages...)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	found := map[string]marker{}
	for line := range strings.Lines(string(listing)) {
		path, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
		files, _ := filepath.Glob(filepath.Join(dir, "types*.go"))
		for _, name := range files {
			file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments)
			if err != nil {
				t.Fatal(err)
			}
			collect(file, strings.TrimSuffix(util.ToRESTFriendlyName(path+".X"), "X"), found)
		}
	}
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(found)) {
		if data, _ := json.Marshal(found[name]); string(data) != "{}" {
			lines = append(lines, fmt.Sprintf("%q: %s", name, data))
		}
	}
	want := []byte("{\n" + strings.Join(lines, ",\n") + "\n}\n")
	if *update {
		err = os.WriteFile("markers.json", want, 0o644)
	} else if !bytes.Equal(markersJSON, want) {
		t.Error("markers.json is out of date: run go generate in this folder")
	}
	if err != nil {
		t.Fatal(err)
	}
}

func collect(file *ast.File, prefix string, found map[string]marker) {
	enums, constants := map[string]bool{}, map[string][]any{}
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.GenDecl:
			for _, s := range node.Specs {
				if s, ok := s.(*ast.TypeSpec); ok {
					marked := tags(cmp.Or(s.Doc, node.Doc))
					found[prefix+s.Name.Name] = marker{MapType: cmp.Or(marked["structType"]...)}
					enums[s.Name.Name] = marked["enum"] != nil || marked["k8s:enum"] != nil
				}
			}
		case *ast.TypeSpec:
			if fields, ok := node.Type.(*ast.StructType); ok {
				for _, field := range fields.Fields.List {
					if field.Tag != nil {
						found[prefix+node.Name.Name+"."+fieldName(field)] = markerOf(field)
					}
				}
			}
		case *ast.ValueSpec:
			if typeName, value, ok := constantOf(node); ok {
				constants[typeName] = append(constants[typeName], value)
			} else {
				delete(enums, typeName) // the list would be incomplete
			}
		}
		return true
	})
	for name, values := range constants {
		if enums[name] {
			slices.SortFunc(values, func(a, b any) int { return cmp.Compare(a.(string), b.(string)) })
			found[prefix+name] = marker{Enum: slices.Compact(values)}
		}
	}
}

// constantOf reads `Name Type = "value"` and `Name = Type("value")`.
func constantOf(node *ast.ValueSpec) (typeName, value string, ok bool) {
	if len(node.Values) != 1 {
		return "", "", false
	}
	declared, given := node.Type, node.Values[0]
	if conversion, ok := given.(*ast.CallExpr); ok && len(conversion.Args) == 1 {
		declared, given = conversion.Fun, conversion.Args[0]
	}
	name, isNamed := declared.(*ast.Ident)
	literal, isLiteral := given.(*ast.BasicLit)
	if !isNamed {
		return "", "", false
	}
	if !isLiteral {
		return name.Name, "", false
	}
	value, _ = strconv.Unquote(literal.Value)
	return name.Name, value, true
}

func fieldName(field *ast.Field) string {
	if embedded, ok := field.Type.(*ast.SelectorExpr); ok && len(field.Names) == 0 {
		return embedded.Sel.Name
	} else if len(field.Names) == 0 {
		return fmt.Sprint(field.Type)
	}
	return field.Names[0].Name
}

func markerOf(field *ast.Field) marker {
	marked, omitted := tags(field.Doc), strings.Contains(field.Tag.Value, ",omitempty")
	m := marker{
		Required: omitted && marked["required"] != nil, Optional: !omitted && marked["optional"] != nil,
		ListType: cmp.Or(marked["listType"]...), ListMapKeys: marked["listMapKey"], MapType: cmp.Or(append(marked["mapType"], marked["structType"]...)...),
	}
	_ = json.Unmarshal([]byte(cmp.Or(marked["default"]...)), &m.Default) // one that names a constant is left out
	return m
}

// tags reads the lines +NAME and +NAME=VALUE.
func tags(comment *ast.CommentGroup) map[string][]string {
	all := map[string][]string{}
	for line := range strings.Lines(comment.Text()) {
		if tag, ok := strings.CutPrefix(strings.TrimSpace(line), "+"); ok {
			name, value, _ := strings.Cut(tag, "=")
			all[name] = append(all[name], value)
		}
	}
	return all
}
