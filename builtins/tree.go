package builtins

import (
	"go.starlark.net/starlark"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/starkube/starkube/builtins/internal/kube"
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
		namespace := commonNamespace(roots)
		kinds, err := c.finder().kindsIn(namespace)
		related := kube.NewRelated(c.Context(), c.client())
		return starlark.String(picture.Tree(c.client(), roots, func(owner cluster.Object) []cluster.Object {
			return related.Owned(owner.GetUID(), namespace, kinds...)
		})), err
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

// kindsIn lists one version of every kind but events that a namespace can hold or, if that is empty, the cluster.
func (f finder) kindsIn(namespace string) (found []schema.GroupVersionKind, _ error) {
	kinds, err := f.session.kinds.All(f.ctx)
	seen := map[schema.GroupResource]bool{}
	for _, kind := range kinds {
		if !seen[kind.Resource()] && kind.Kind != "Event" && (kind.Namespaced || namespace == metav1.NamespaceAll) {
			seen[kind.Resource()] = true
			found = append(found, kind.GVK())
		}
	}
	return found, err
}
