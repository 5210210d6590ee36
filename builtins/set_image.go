package builtins

import (
	"errors"
	"fmt"
	"strings"

	"go.starlark.net/starlark"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/kubectl/pkg/polymorphichelpers"

	"github.com/starkube/starkube/cluster"
)

// updatePodSpec is read once, because `kubectl set` replaces the library's variable while it runs.
var updatePodSpec = polymorphichelpers.UpdatePodSpecForObjectFn

var setImageBuiltin = Builtin{
	Name: "set_image", Group: "objects", Params: "target, images, *, selector=None, namespace=None, record=False",
	Doc: `Changes the images of containers.
images maps the name of a container, or "*" for all, to its new image.`,
	Example: `load("@stdlib//manifests.star", "deployment")
create(deployment("web", "nginx:1.26"))
set_image("deploy/web", {"web": "nginx:1.27"}, record=True)
rollout_status("deploy/web")`,
	Run: func(c *Call) (starlark.Value, error) {
		var what starlark.Value
		var images pairs
		if err := c.Unpack(&what, &images); err != nil {
			return nil, err
		}
		if len(images) == 0 {
			return nil, errors.New("at least one image update is required")
		}
		return c.writer().change(what, change{"set image", images.words(), func(obj cluster.Object) (*patch, string, error) {
			changed := obj.DeepCopyObject()
			_, err := updatePodSpec(changed, func(spec *corev1.PodSpec) error { return setImages(spec, images) })
			if err != nil {
				return nil, "", err
			}
			p, err := patchBetween(obj, changed, obj)
			if p == nil {
				return nil, "unchanged", err
			}
			return p, "image updated", err
		}})
	},
}

func setImages(spec *corev1.PodSpec, images pairs) error {
	for _, image := range images {
		var names []string
		found := false
		for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
			for i, container := range containers {
				if names = append(names, container.Name); image.key == container.Name || image.key == "*" {
					containers[i].Image, found = image.value, true
				}
			}
		}
		if !found {
			return fmt.Errorf("unable to find container named %q; the containers are: %s", image.key, strings.Join(names, ", "))
		}
	}
	return nil
}
