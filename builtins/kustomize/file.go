package kustomize

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/starkube/starkube/builtins/internal/files"
	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/internal/yamlsize"
)

// newFieldOrder is the order in which kustomize appends the fields that a file lacks.
const newFieldOrder = "apiVersion kind resources namePrefix nameSuffix namespace commonLabels labels commonAnnotations " +
	"patches configMapGenerator secretGenerator images replicas components"

// folder is the working folder, whose kustomization is edited.
type folder struct {
	*cluster.Command
	files *files.Access
}

// kustomizationName is empty if there is none.
func (f folder) kustomizationName() string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if _, err := f.files.Stat(name); err == nil {
			return name
		}
	}
	return ""
}

func (f folder) edit(change func(*types.Kustomization) error) error {
	name := f.kustomizationName()
	if name == "" {
		return errors.New("Missing kustomization file 'kustomization.yaml'.\n") //nolint:staticcheck,revive // kustomize's own words
	}
	text, err := f.files.ReadFile(name)
	if err != nil {
		return err
	}
	if err := yamlsize.Check(text); err != nil {
		return err
	}
	return f.rewrite(name, text, change)
}

func (f folder) rewrite(name string, text []byte, change func(*types.Kustomization) error) error {
	var k types.Kustomization
	if err := k.Unmarshal(text); err != nil {
		return err
	}
	k.FixKustomization()
	if err := change(&k); err != nil {
		return err
	}
	text, err := layOut(&k, string(text))
	if err != nil {
		return err
	}
	path, err := f.Resolve(name)
	if err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o666)
}

// layOut writes the fields in the order that they had in the earlier text, each below its comments.
func layOut(k *types.Kustomization, earlier string) ([]byte, error) {
	var values map[string]any
	data, err := yaml.Marshal(k)
	if err == nil {
		err = yaml.Unmarshal(data, &values)
	}
	if err != nil {
		return nil, err
	}
	order, comments := outline(earlier, values)
	var text bytes.Buffer
	for _, field := range slices.Concat(order, strings.Fields(newFieldOrder), slices.Sorted(maps.Keys(values))) {
		if values[field] == nil {
			continue
		}
		if data, err = yaml.Marshal(map[string]any{field: values[field]}); err != nil {
			return nil, err
		}
		fmt.Fprintf(&text, "%s%s", comments[field], data)
		delete(values, field)
	}
	return text.Bytes(), nil
}

// outline finds the fields of a text, and the comments and blank lines that stand before or within each.
func outline(text string, known map[string]any) (order []string, comments map[string]string) {
	comments = map[string]string{}
	var pending string
	for line := range strings.Lines(text) {
		if trimmed := strings.TrimSpace(line); trimmed == "" || trimmed[0] == '#' {
			pending += line
			continue
		}
		if field, _, _ := strings.Cut(line, ":"); known[field] != nil {
			order = append(order, field)
		}
		if len(order) > 0 {
			comments[order[len(order)-1]] += pending
			pending = ""
		}
	}
	return order, comments
}
