package builtins

import (
	"fmt"

	"go.starlark.net/starlark"
	"sigs.k8s.io/yaml"

	"github.com/starkube/starkube/builtins/internal/manifest"
	"github.com/starkube/starkube/builtins/internal/value"
)

var yamlEncodeBuiltin = Builtin{
	Name: "yaml.encode", Group: "yaml", Params: "value",
	Doc:     "Returns a value, or an object, as YAML with sorted keys.",
	Example: `assert.eq(yaml.encode({"replicas": 3}), "replicas: 3\n")`,
	Run: func(c *Call) (starlark.Value, error) {
		var v starlark.Value
		if err := c.Unpack(&v); err != nil {
			return nil, err
		}
		plain, err := value.ToJSON(v)
		if err != nil {
			return nil, err
		}
		text, err := yaml.Marshal(plain)
		return starlark.String(text), err
	},
}

var yamlDecodeBuiltin = Builtin{
	Name: "yaml.decode", Group: "yaml", Params: "text",
	Doc:     "Returns the value of one YAML document, as dicts and lists that you may change.",
	Example: `assert.eq(yaml.decode("ports: [80, 443]"), {"ports": [80, 443]})`,
	Run: func(c *Call) (starlark.Value, error) {
		documents, err := yamlDocuments(c)
		if len(documents) > 1 {
			return nil, fmt.Errorf("got %d documents, want one; yaml.decode_all reads several", len(documents))
		} else if len(documents) == 0 {
			return nil, err
		}
		return value.FromJSON(documents[0]), nil
	},
}

var yamlDecodeAllBuiltin = Builtin{
	Name: "yaml.decode_all", Group: "yaml", Params: "text",
	Doc:     "Returns a list of the values of several YAML documents.",
	Example: `assert.eq(yaml.decode_all("a: 1\n---\nb: 2\n"), [{"a": 1}, {"b": 2}])`,
	Run: func(c *Call) (starlark.Value, error) {
		documents, err := yamlDocuments(c)
		return value.FromJSON(documents), err
	},
}

func yamlDocuments(c *Call) ([]any, error) {
	var text string
	if err := c.Unpack(&text); err != nil {
		return nil, err
	}
	return manifest.Documents(unindented(text))
}
