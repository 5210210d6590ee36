package builtins

import (
	"context"
	"strings"

	"go.starlark.net/starlark"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/kubectl/pkg/describe"

	"github.com/starkube/starkube/builtins/internal/describer"
	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/cluster"
)

var describeBuiltin = Builtin{
	Name: "describe", Group: "objects", Params: "target, name=None, *, selector=None, namespace=None, all_namespaces=False",
	Doc: "Returns the text that kubectl describe prints.",
	Example: `run("web", "nginx")
settle()
assert.contains(describe("pod/web"), "Successfully assigned")`,
	Run: func(c *Call) (starlark.Value, error) {
		var what starlark.Value
		var name string
		if err := c.Unpack(&what, &name); err != nil {
			return nil, err
		}
		t, err := c.finder().target(what, name)
		if err != nil {
			return nil, err
		}
		objects, err := c.finder().find(t, false)
		if err != nil || len(objects) == 0 {
			return starlark.String(t.noResources()), err
		}
		sections := make([]string, len(objects))
		for i, obj := range objects {
			if sections[i], err = describeObject(c.Context(), c.client(), c.session, obj); err != nil {
				return nil, err
			}
		}
		return starlark.String(strings.TrimSuffix(strings.Join(sections, "\n\n"), "\n")), nil
	},
}

func describeObject(ctx context.Context, client kube.Client, s *session, obj cluster.Object) (string, error) {
	mapping, err := restMapping(ctx, s, obj)
	if err != nil {
		return "", err
	}
	d, err := describer.For(kube.LeanConfig(client), mapping, client.Now())
	if err != nil {
		return "", err
	}
	return d.Describe(obj.GetNamespace(), obj.GetName(), describe.DescriberSettings{ShowEvents: true})
}

// restMapping says where an object is in the REST API.
func restMapping(ctx context.Context, s *session, obj cluster.Object) (*meta.RESTMapping, error) {
	kind, err := s.kinds.Exact(ctx, kube.KindOf(obj))
	mapping := &meta.RESTMapping{Resource: kind.Resource().WithVersion(kind.Version), GroupVersionKind: kind.GVK(), Scope: meta.RESTScopeRoot}
	if kind.Namespaced {
		mapping.Scope = meta.RESTScopeNamespace
	}
	return mapping, err
}
