package builtins

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/kubectl/pkg/polymorphichelpers"

	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/builtins/internal/value"
	"github.com/starkube/starkube/cluster"
)

var rolloutHistoryBuiltin = Builtin{
	Name: "rollout_history", Group: "rollouts", Params: "target, *, revision=None, namespace=None",
	Doc: `Returns the revisions of a workload, oldest first, or just one of them.
Each has a revision number, a template, and a change_cause, which is None unless one was recorded. They print as
kubectl rollout history does.`,
	Example: `load("@stdlib//manifests.star", "deployment")
create(deployment("web", "nginx:1.26"))
set_image("deploy/web", {"web": "nginx:1.27"}, record=True)
history = rollout_history("deploy/web")
assert.eq([h.revision for h in history], [1, 2])
assert.eq(history[1].change_cause, "kubectl set image deploy/web web=nginx:1.27 --record=true")`,
	Run: func(c *Call) (starlark.Value, error) {
		var what starlark.Value
		var wanted int64
		if err := c.Unpack(&what, &wanted); err != nil {
			return nil, err
		}
		obj, err := c.finder().one(what)
		if err != nil {
			return nil, err
		}
		return rolloutHistory(c.Context(), c.client(), obj, wanted)
	},
}

func rolloutHistory(ctx context.Context, client kube.Client, obj cluster.Object, wanted int64) (starlark.Value, error) {
	clients, err := kubernetes.NewForConfig(kube.LeanConfig(client))
	if err != nil {
		return nil, err
	}
	viewer, err := polymorphichelpers.HistoryViewerFor(kube.KindOf(obj).GroupKind(), clients)
	if err != nil {
		return nil, err
	}
	revisions, err := viewer.GetHistory(obj.GetNamespace(), obj.GetName())
	if err != nil {
		return nil, err
	}
	if wanted != 0 && revisions[wanted] == nil {
		return nil, fmt.Errorf("unable to find the specified revision; there are %v", slices.Sorted(maps.Keys(revisions)))
	}
	text, err := viewer.ViewHistory(obj.GetNamespace(), obj.GetName(), wanted)
	if err != nil {
		return nil, err
	}
	text = strings.TrimSuffix(text, "\n")
	causes, err := changeCauses(ctx, client, obj, revisions)
	if wanted != 0 {
		text = fmt.Sprintf("%s with revision #%d\n%s", kube.FullName(obj), wanted, text)
		return revisionRecord(wanted, revisions[wanted], causes[wanted], text), err
	}
	var items []starlark.Value
	for _, number := range slices.Sorted(maps.Keys(revisions)) {
		items = append(items, revisionRecord(number, revisions[number], causes[number], fmt.Sprintf("<revision %d>", number)))
	}
	return value.NewList(items, func() string { return kube.FullName(obj) + " \n" + text }), err
}

// changeCauses reads a Deployment's from its ReplicaSets, and the other workloads' from their ControllerRevisions.
func changeCauses(
	ctx context.Context, client kube.Client, obj cluster.Object, revisions map[int64]runtime.Object,
) (map[int64]string, error) {
	causes := map[int64]string{}
	if _, isDeployment := obj.(*appsv1.Deployment); isDeployment {
		for number, set := range revisions {
			causes[number] = set.(metav1.Object).GetAnnotations()[polymorphichelpers.ChangeCauseAnnotation]
		}
		return causes, nil
	}
	stored, err := client.List(ctx, appsv1.SchemeGroupVersion.WithKind("ControllerRevision"), obj.GetNamespace(), metav1.ListOptions{})
	for _, revision := range stored {
		if metav1.IsControlledBy(revision, obj) {
			causes[revision.(*appsv1.ControllerRevision).Revision] = revision.GetAnnotations()[polymorphichelpers.ChangeCauseAnnotation]
		}
	}
	return causes, err
}

func revisionRecord(number int64, workload runtime.Object, cause, text string) *value.Record {
	record := &value.Record{Name: "revision", Text: func() string { return text }, Fields: starlark.StringDict{
		"revision": starlark.MakeInt64(number), "template": value.View(podTemplate(workload)), "change_cause": starlark.None,
	}}
	if cause != "" {
		record.Fields["change_cause"] = starlark.String(cause)
	}
	return record
}
