package builtins

import (
	"encoding/json"
	"fmt"

	"go.starlark.net/starlark"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/builtins/internal/manifest"
	"github.com/starkube/starkube/builtins/internal/value"
	"github.com/starkube/starkube/cluster"
)

var patchBuiltin = Builtin{
	Name: "patch", Group: "objects", Params: "target, patch, *, type=None, selector=None, namespace=None, record=False",
	Doc: `Changes part of an object.
The patch is a dict, a list, or YAML or JSON text. type is "strategic", "merge" or "json". Without it, a list is a
JSON patch, and a dict is a strategic one, or a merge patch for a custom resource.`,
	Example: `run("web", "nginx")
patch("pod/web", {"metadata": {"labels": {"tier": "front"}}})
patch("pod/web", [{"op": "remove", "path": "/metadata/labels/run"}])
assert.eq(get("pod/web").metadata.labels, {"tier": "front"})`,
	Run: func(c *Call) (starlark.Value, error) {
		var what, given starlark.Value
		var typeName string
		if err := c.Unpack(&what, &given, &typeName); err != nil {
			return nil, err
		}
		body, err := patchBody(given)
		if err != nil {
			return nil, err
		}
		if _, isList := body.([]any); isList && typeName == "" {
			typeName = "json"
		}
		kind, known := map[string]types.PatchType{"strategic": types.StrategicMergePatchType, "merge": types.MergePatchType, "json": types.JSONPatchType}[typeName]
		text, _ := json.Marshal(body)
		arguments := []string{"--patch=" + string(text)}
		if known {
			arguments = append(arguments, "--type="+typeName)
		} else if typeName != "" {
			return nil, fmt.Errorf(`for parameter type: got %q, want "strategic", "merge" or "json"`, typeName)
		}
		return c.writer().change(what, change{"patch", arguments, func(obj cluster.Object) (*patch, string, error) {
			p := &patch{kind, runtime.DeepCopyJSONValue(body)}
			if !known {
				p.kind = kube.PatchTypeFor(obj)
			}
			return c.writer().dryRunPatch(obj, p)
		}})
	},
}

func patchBody(given starlark.Value) (any, error) {
	if text, ok := given.(starlark.String); ok {
		documents, err := manifest.Documents(unindented(string(text)))
		if err != nil {
			return nil, fmt.Errorf("unable to parse %.100q: %w", string(text), err)
		} else if len(documents) != 1 {
			return nil, fmt.Errorf("the patch has %d documents, want one", len(documents))
		}
		given = value.FromJSON(documents[0])
	}
	body, err := value.ToJSON(given)
	switch body.(type) {
	case fields, []any:
	default:
		if err == nil {
			err = fmt.Errorf("for parameter patch: got %s, want a dict or a list", value.Brief(given))
		}
	}
	return body, err
}

// dryRunPatch learns from a dry run whether a patch changes anything, which recording its cause would hide.
func (w writer) dryRunPatch(obj cluster.Object, p *patch) (*patch, string, error) {
	patched, err := w.send(obj, p, metav1.PatchOptions{FieldManager: "kubectl-patch", DryRun: []string{metav1.DryRunAll}})
	if err == nil && equality.Semantic.DeepEqual(obj, patched) {
		return nil, "patched (no change)", nil
	}
	return p, "patched", err
}
