package builtins

import (
	"errors"
	"fmt"

	"go.starlark.net/starlark"

	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/builtins/internal/value"
	"github.com/starkube/starkube/cluster"
)

var editBuiltin = Builtin{
	Name: "edit", Group: "objects", Params: "target, fn, *, selector=None, namespace=None, record=False",
	Doc: `Hands fn an object as a dict, and saves what it changes.
fn may change the dict in place, or return another.`,
	Example: `load("@stdlib//manifests.star", "deployment")
create(deployment("web", "nginx"))

def enlarge(web):
    web["spec"]["replicas"] += 2

assert.eq(edit("deploy/web", enlarge).spec.replicas, 3)`,
	Run: func(c *Call) (starlark.Value, error) {
		var what starlark.Value
		var editor starlark.Callable
		if err := c.Unpack(&what, &editor); err != nil {
			return nil, err
		}
		return c.writer().change(what, change{verb: "edit", patch: func(obj cluster.Object) (*patch, string, error) {
			return editObject(c.thread, obj, editor)
		}})
	},
}

func editObject(thread *starlark.Thread, obj cluster.Object, editor starlark.Callable) (*patch, string, error) {
	original, err := kube.Content(obj)
	if err != nil {
		return nil, "", err
	}
	draft := value.FromJSON(original)
	returned, err := starlark.Call(thread, editor, starlark.Tuple{draft}, nil)
	if err != nil {
		return nil, "", err
	}
	// A lambda returns whatever its one call does, such as the value that pop removed.
	if dict, ok := returned.(*starlark.Dict); ok && isManifest(dict) {
		draft = dict
	} else if same, _ := value.Equal(draft, value.FromJSON(original)); same && returned != starlark.None {
		return nil, "", fmt.Errorf("fn changed nothing and returned %s; change its argument, or return the whole object", value.Brief(returned))
	}
	edited, err := value.ToJSON(draft)
	if err != nil {
		return nil, "", err
	}
	if !sameIdentity(original, edited.(fields)) {
		return nil, "", errors.New("At least one of apiVersion, kind and name was changed")
	}
	p, err := patchBetween(original, edited, obj)
	if p == nil {
		return nil, "skipped", err
	}
	return p, "edited", err
}

func isManifest(dict *starlark.Dict) bool {
	_, found, _ := dict.Get(starlark.String("apiVersion"))
	return found
}

func sameIdentity(a, b fields) bool {
	return a["apiVersion"] == b["apiVersion"] && a["kind"] == b["kind"] && within(a, "metadata")["name"] == within(b, "metadata")["name"]
}
