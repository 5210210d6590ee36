package builtins

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"go.starlark.net/starlark"
	"k8s.io/kubectl/pkg/polymorphichelpers"

	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/cluster"
)

var rolloutStatusBuiltin = Builtin{
	Name: "rollout_status", Group: "rollouts", Params: `target, *, timeout="1h", selector=None, namespace=None`,
	Doc: `Lets time pass until a rollout is done, and returns what kubectl rollout status prints.
It fails, with the cause, at the Deployment's progress deadline or at the timeout.`,
	Example: `load("@stdlib//manifests.star", "deployment")
create(deployment("web", "nginx"))
assert.contains(rollout_status("deploy/web"), "successfully rolled out")
set_image("deploy/web", {"web": "nginx:1.91"})
assert.fails(lambda: rollout_status("deploy/web"), "ImagePullBackOff")`,
	Run: func(c *Call) (starlark.Value, error) {
		var what starlark.Value
		timeout := duration{time.Hour}
		if err := c.Unpack(&what, &timeout); err != nil {
			return nil, err
		}
		_, objects, err := c.finder().existing(what)
		var progress []string
		for i := 0; i < len(objects) && err == nil; i++ {
			err = c.waiter().followRollout(objects[i], timeout.Duration, &progress)
		}
		return starlark.String(strings.Join(slices.Compact(progress), "\n")), err
	},
}

func (w waiter) followRollout(obj cluster.Object, timeout time.Duration, progress *[]string) error {
	viewer, err := polymorphichelpers.StatusViewerFor(kube.KindOf(obj).GroupKind())
	if err != nil {
		return err
	}
	ref, seen := kube.RefTo(obj), ""
	done, err := w.await(timeout, timeout, func() (_ bool, err error) {
		if obj, err = w.client.Get(w.ctx, ref); err != nil || obj.GetResourceVersion() == seen {
			return false, err
		}
		seen = obj.GetResourceVersion()
		line, done, err := kube.RolloutStatus(viewer, obj, 0)
		if err != nil {
			return false, w.diagnosed(obj, fmt.Sprintf("%s cannot finish: %v", kube.ShortName(obj), err))
		}
		*progress = append(*progress, strings.TrimSpace(line))
		return done, nil
	})
	if err != nil || done {
		return err
	}
	return w.diagnosed(obj, fmt.Sprintf("%s cannot finish: timed out waiting for the condition, after %v", kube.ShortName(obj), timeout))
}
