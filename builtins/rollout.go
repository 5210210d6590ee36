package builtins

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.starlark.net/starlark"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"
	"k8s.io/kubectl/pkg/polymorphichelpers"

	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/cluster"
)

const rolloutExample = `load("@stdlib//manifests.star", "deployment")
create(deployment("web", "nginx:1.26"))
`

var rolloutUndoBuiltin = Builtin{
	Name: "rollout_undo", Group: "rollouts", Params: "target, to_revision=None, *, selector=None, namespace=None, record=False",
	Doc: `Goes back to the revision before, or to the one given.
That revision gets the next number, and keeps its change cause unless record=True replaces it.`,
	Example: rolloutExample + `set_image("deploy/web", {"web": "nginx:1.27"})
rollout_undo("deploy/web")
assert.eq([h.revision for h in rollout_history("deploy/web")], [2, 3])`,
	Run: func(c *Call) (starlark.Value, error) {
		var what starlark.Value
		var revision int64
		if err := c.Unpack(&what, &revision); err != nil {
			return nil, err
		}
		clients, err := kubernetes.NewForConfig(kube.LeanConfig(c.client()))
		if err != nil {
			return nil, err
		}
		return c.writer().change(what, change{"rollout undo", []string{fmt.Sprint("--to-revision=", revision)}, func(obj cluster.Object) (*patch, string, error) {
			rollbacker, err := polymorphichelpers.RollbackerFor(kube.KindOf(obj).GroupKind(), clients)
			if err != nil {
				return nil, "", err
			}
			outcome, err := rollbacker.Rollback(obj, nil, revision, cmdutil.DryRunNone)
			if strings.HasPrefix(outcome, "skipped") {
				return nil, outcome, err
			}
			// The rollbacker has written. An empty patch reads the result back, and can carry the change cause.
			return mergePatch(fields{}), outcome, err
		}})
	},
}

var rolloutRestartBuiltin = Builtin{
	Name: "rollout_restart", Group: "rollouts", Params: "target, *, selector=None, namespace=None, record=False",
	Doc: `Replaces a workload's pods, by stamping the time into its template.
As with kubectl, a second restart within the same second is refused.`,
	Example: rolloutExample + `rollout_restart("deploy/web")
rollout_status("deploy/web")
assert.eq(len(rollout_history("deploy/web")), 2)`,
	Run: func(c *Call) (starlark.Value, error) {
		var what starlark.Value
		if err := c.Unpack(&what); err != nil {
			return nil, err
		}
		return c.writer().change(what, change{verb: "rollout restart", patch: func(obj cluster.Object) (*patch, string, error) {
			// kubectl's restarter knows what can be restarted, but stamps the wall clock's time.
			if _, err := polymorphichelpers.ObjectRestarterFn(obj.DeepCopyObject()); err != nil {
				return nil, "", rolloutRefusal(c.Context(), c.session, obj, err)
			}
			const key = "kubectl.kubernetes.io/restartedAt"
			stamp := c.client().Now().Format(time.RFC3339)
			if podTemplate(obj).Annotations[key] == stamp {
				return nil, "", errors.New("if restart has already been triggered within the past second, please wait before attempting to trigger another")
			}
			return mergePatch(nested("spec.template.metadata.annotations", fields{key: stamp})), "restarted", nil
		}})
	},
}

var rolloutPauseBuiltin = Builtin{
	Name: "rollout_pause", Group: "rollouts", Params: "target, *, selector=None, namespace=None, record=False",
	Doc: "Keeps a Deployment from rolling out changes to its template.",
	Example: rolloutExample + `rollout_pause("deploy/web")
set_image("deploy/web", {"web": "nginx:1.27"})
assert.eq(len(get("rs")), 1)`,
	Run: func(c *Call) (starlark.Value, error) {
		return setPaused(c, "rollout pause", "paused", polymorphichelpers.ObjectPauserFn)
	},
}

var rolloutResumeBuiltin = Builtin{
	Name: "rollout_resume", Group: "rollouts", Params: "target, *, selector=None, namespace=None, record=False",
	Doc: "Lets a paused Deployment roll out again.",
	Example: rolloutExample + `rollout_pause("deploy/web")
set_image("deploy/web", {"web": "nginx:1.27"})
rollout_resume("deploy/web")
assert.eq(len(get("rs")), 2)`,
	Run: func(c *Call) (starlark.Value, error) {
		return setPaused(c, "rollout resume", "resumed", polymorphichelpers.ObjectResumerFn)
	},
}

func setPaused(c *Call, verb, outcome string, rewrite func(runtime.Object) ([]byte, error)) (starlark.Value, error) {
	var what starlark.Value
	if err := c.Unpack(&what); err != nil {
		return nil, err
	}
	return c.writer().change(what, change{verb: verb, patch: func(obj cluster.Object) (*patch, string, error) {
		rewritten, err := rewrite(obj.DeepCopyObject())
		if err != nil {
			return nil, "", rolloutRefusal(c.Context(), c.session, obj, err)
		}
		p, err := patchBetween(obj, json.RawMessage(rewritten), obj)
		return p, outcome, err
	}})
}

// rolloutRefusal names the object as kubectl rollout does: deployments.apps "web" is already paused.
func rolloutRefusal(ctx context.Context, s *session, obj cluster.Object, reason error) error {
	mapping, err := restMapping(ctx, s, obj)
	if err != nil {
		return err
	}
	return fmt.Errorf("%s %q %w", mapping.Resource.GroupResource(), obj.GetName(), reason)
}

// podTemplate returns the template of a kind that has rollouts, or of a ReplicaSet.
func podTemplate(workload runtime.Object) *corev1.PodTemplateSpec {
	switch workload := workload.(type) {
	case *appsv1.Deployment:
		return &workload.Spec.Template
	case *appsv1.ReplicaSet:
		return &workload.Spec.Template
	case *appsv1.StatefulSet:
		return &workload.Spec.Template
	case *appsv1.DaemonSet:
		return &workload.Spec.Template
	}
	return &corev1.PodTemplateSpec{}
}
