package builtins

import (
	"go.starlark.net/starlark"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/starkube/starkube/builtins/internal/picture"
	"github.com/starkube/starkube/cluster"
)

var treeBuiltin = Builtin{
	Name: "tree", Group: "checking", Params: "target, *, selector=None, namespace=None",
	Doc: `Draws objects with all that they own, and the state of each.
It returns the picture, and prints it if nothing uses that.`,
	Example: rolloutExample + `settle()
tree("deploy/web")`,
	Run: func(c *Call) (starlark.Value, error) {
		var what starlark.Value
		if err := c.Unpack(&what); err != nil {
			return nil, err
		}
		_, roots, err := c.finder().existing(what)
		if err != nil {
			return nil, err
		}
		candidates, err := c.finder().listAll(commonNamespace(roots))
		return starlark.String(picture.Tree(c.client(), roots, candidates)), err
	},
}

// commonNamespace is empty if the objects are in several namespaces, or in none.
func commonNamespace(objects []cluster.Object) string {
	for _, obj := range objects {
		if obj.GetNamespace() != objects[0].GetNamespace() {
			return metav1.NamespaceAll
		}
	}
	return objects[0].GetNamespace()
}

// listAll lists the objects of every kind but events.
func (f finder) listAll(namespace string) (all []cluster.Object, _ error) {
	kinds, err := f.session.kinds.All(f.ctx)
	listed := map[schema.GroupResource]bool{}
	for _, kind := range kinds {
		if !listed[kind.Resource()] && kind.Kind != "Event" && (kind.Namespaced || namespace == metav1.NamespaceAll) {
			// Some kinds, such as reviews, cannot be listed.
			objects, _ := f.client.List(f.ctx, kind.GVK(), namespace, metav1.ListOptions{})
			all, listed[kind.Resource()] = append(all, objects...), true
		}
	}
	return all, err
}
