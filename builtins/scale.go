package builtins

import (
	"encoding/json"
	"errors"
	"fmt"

	"go.starlark.net/starlark"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/cluster"
)

var scaleBuiltin = Builtin{
	Name: "scale", Group: "objects", Params: "target, replicas, *, selector=None, namespace=None, record=False",
	Doc: "Sets the number of replicas.",
	Example: `load("@stdlib//manifests.star", "deployment")
create(deployment("web", "nginx"))
scale("deploy/web", 3)
assert.eq(len(get("pods")), 3)`,
	Run: func(c *Call) (starlark.Value, error) {
		var what starlark.Value
		var replicas int32
		if err := c.Unpack(&what, &replicas); err != nil {
			return nil, err
		}
		if replicas < 0 {
			return nil, errors.New("replicas must be greater than or equal to 0")
		}
		return c.writer().change(what, change{"scale", []string{fmt.Sprint("--replicas=", replicas)}, func(obj cluster.Object) (*patch, string, error) {
			wanted := nested("spec.replicas", replicas)
			switch obj.(type) {
			case *appsv1.Deployment, *appsv1.ReplicaSet, *appsv1.StatefulSet, *corev1.ReplicationController:
				return mergePatch(wanted), "scaled", nil
			}
			return mergePatch(fields{}), "scaled", c.writer().patchScale(obj, wanted)
		}})
	},
}

// patchScale goes through the subresource, because only the server knows where a custom resource keeps its replicas.
func (w writer) patchScale(obj cluster.Object, wanted fields) error {
	mapping, err := restMapping(w.ctx, w.session, obj)
	if err != nil {
		return err
	}
	client, err := dynamic.NewForConfig(kube.LeanConfig(w.client))
	if err != nil {
		return err
	}
	body, _ := json.Marshal(wanted)
	_, err = client.Resource(mapping.Resource).Namespace(obj.GetNamespace()).
		Patch(w.ctx, obj.GetName(), types.MergePatchType, body, metav1.PatchOptions{}, "scale")
	if apierrors.IsNotFound(err) {
		return failure{fmt.Sprintf("a %s cannot be scaled\n%s", kube.KindOf(obj).Kind, kube.Message(err)), err}
	}
	return err
}
