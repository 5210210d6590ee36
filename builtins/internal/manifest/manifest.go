// Package manifest reads manifests as kubectl does, and remembers the line that each field came from.
package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	yaml "go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/starkube/starkube/internal/yamlsize"
)

// Manifest is one object as the user wrote it.
type Manifest struct {
	*unstructured.Unstructured
	Origin Origin
}

// Parse reads YAML or JSON, with any number of documents.
func Parse(data []byte, source Source) ([]Manifest, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), data)
	if err != nil {
		return nil, fmt.Errorf("%s: the text is not UTF-8; save it as UTF-8", source.at(bytes.Count(text, []byte("\n"))+1))
	}
	// YAML takes a lone CR for a line break, but kubectl's splitter would lose every document after the first.
	text = []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)))
	if err := yamlsize.Check(text); err != nil {
		return nil, fmt.Errorf("%s: %w", source.at(0), err)
	}
	documents, err := decodeAll(text)
	if err != nil {
		return nil, source.syntaxError(text, err)
	}
	var manifests []Manifest
	parsed := sync.OnceValues(func() ([]*yaml.Node, error) { return documentNodes(text) })
	for i, document := range documents {
		some, err := FromJSON(document, Origin{source: source, parsed: parsed, document: i})
		if err != nil {
			return nil, err
		}
		manifests = append(manifests, some...)
	}
	return manifests, nil
}

// Documents decodes the documents of a YAML or JSON stream, leaving out the empty ones.
func Documents(text []byte) ([]any, error) {
	if err := yamlsize.Check(text); err != nil {
		return nil, err
	}
	return decodeAll(text)
}

func decodeAll(text []byte) (documents []any, _ error) {
	decoder := utilyaml.NewYAMLOrJSONDecoder(bytes.NewReader(text), 4096)
	for {
		var raw json.RawMessage
		var document any
		err := decoder.Decode(&raw)
		if err == nil && len(raw) > 0 {
			err = utiljson.Unmarshal(raw, &document)
		}
		switch {
		case errors.Is(err, io.EOF):
			return documents, nil
		case err != nil:
			return nil, err
		case document != nil:
			documents = append(documents, document)
		}
	}
}

// FromJSON returns the object in a decoded document, or the objects if it is a List.
func FromJSON(document any, origin Origin) ([]Manifest, error) {
	content, ok := document.(map[string]any)
	if !ok {
		return nil, origin.Errorf("", "got %s, want an object with apiVersion, kind and metadata", describeJSON(document))
	}
	obj := &unstructured.Unstructured{Object: content}
	var unset []string
	for _, field := range []string{"apiVersion", "kind"} {
		if text, _ := content[field].(string); text == "" {
			unset = append(unset, field+" not set")
		}
	}
	switch {
	case len(unset) > 0:
		return nil, origin.Errorf("", "error validating data: %s", strings.Join(unset, ", "))
	case !obj.IsList() || !strings.HasSuffix(obj.GetKind(), "List"):
		m := Manifest{obj, origin}
		return []Manifest{m}, m.checkMetadata()
	}
	var manifests []Manifest
	for i, item := range content["items"].([]any) {
		// The items of a typed list, such as a PodList, need not repeat their kind.
		if fields, ok := item.(map[string]any); ok && fields["kind"] == nil && fields["apiVersion"] == nil {
			fields["kind"], fields["apiVersion"] = strings.TrimSuffix(obj.GetKind(), "List"), obj.GetAPIVersion()
		}
		inner := origin
		inner.within = append(slices.Clone(origin.within), "items", fmt.Sprint(i))
		some, err := FromJSON(item, inner)
		if err != nil {
			return nil, err
		}
		manifests = append(manifests, some...)
	}
	return manifests, nil
}

func describeJSON(plain any) string {
	switch plain := plain.(type) {
	case map[string]any:
		return "a map"
	case []any:
		return "a list"
	case string:
		return fmt.Sprintf("the string %.60q", plain)
	case bool:
		return fmt.Sprint("the boolean ", plain)
	case nil:
		return "null"
	}
	return fmt.Sprint("the number ", plain)
}
