package builtins

import (
	"errors"
	"slices"

	"go.starlark.net/starlark"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/starkube/starkube/builtins/internal/picture"
	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/internal/private"
)

var podKind = corev1.SchemeGroupVersion.WithKind("Pod")

var timelineBuiltin = Builtin{
	Name: "timeline", Group: "checking", Params: `target="pods", *, since=None, selector=None, namespace=None`,
	Doc: `Draws pods as bars over time, those that are gone included.
The target is pods, a workload, a Service or a node. The picture runs from the first change, or from since ago, until
now. The cluster remembers at least the last 1,000 changes to pods, and none from before it was loaded from a file.
It returns the picture, and prints it if nothing uses that.`,
	Example: rolloutExample + `rollout_status("deploy/web")
set_image("deploy/web", {"web": "nginx:1.27"})
rollout_status("deploy/web")
timeline("deploy/web")`,
	Run: func(c *Call) (starlark.Value, error) {
		var what starlark.Value = starlark.String("pods")
		var since duration
		if err := c.Unpack(&what, &since); err != nil {
			return nil, err
		}
		namespace, wanted, err := c.finder().podsOf(what)
		if err != nil {
			return nil, err
		}
		changes, err := c.client().History(private.ReadOnly(c.Context()), podKind, namespace)
		if changes = slices.DeleteFunc(changes, func(change cluster.Change) bool { return !wanted(change.Object.(*corev1.Pod)) }); len(changes) == 0 {
			return nil, errors.Join(err, errors.New("the target has had no pods"))
		}
		from, now := changes[0].Time, c.client().Now()
		if since.Duration > 0 {
			from = now.Add(-since.Duration)
		}
		return starlark.String(picture.Timeline(changes, from, now)), err
	},
}

// podsOf says which pods, past or present, a target stands for.
func (f finder) podsOf(what starlark.Value) (namespace string, wanted func(*corev1.Pod) bool, _ error) {
	if t, err := f.target(what, ""); err == nil && len(t.refs) == 1 && t.refs[0].Kind == podKind {
		selector, err := labels.Parse(string(f.common.selector))
		return t.refs[0].Namespace, func(pod *corev1.Pod) bool {
			return selector.Matches(labels.Set(pod.Labels)) && (!t.single || pod.Name == t.refs[0].Name)
		}, err
	}
	_, objects, err := f.existing(what)
	if err != nil {
		return "", nil, err
	}
	namespace, family := commonNamespace(objects), map[types.UID]bool{}
	belongs := func(obj cluster.Object) bool {
		return family[obj.GetUID()] || slices.ContainsFunc(obj.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return family[owner.UID] })
	}
	for _, obj := range objects {
		family[obj.GetUID()] = true
	}
	for _, between := range []schema.GroupVersionKind{appsv1.SchemeGroupVersion.WithKind("ReplicaSet"), batchv1.SchemeGroupVersion.WithKind("Job")} {
		changes, err := f.client.History(private.ReadOnly(f.ctx), between, namespace)
		if err != nil {
			return "", nil, err
		}
		for _, change := range changes {
			family[change.Object.GetUID()] = belongs(change.Object)
		}
	}
	return namespace, func(pod *corev1.Pod) bool {
		return belongs(pod) || slices.ContainsFunc(objects, func(obj cluster.Object) bool { return servesOrHosts(obj, pod) })
	}, nil
}

func servesOrHosts(obj cluster.Object, pod *corev1.Pod) bool {
	switch obj := obj.(type) {
	case *corev1.Service:
		return obj.Namespace == pod.Namespace && len(obj.Spec.Selector) > 0 && labels.SelectorFromSet(obj.Spec.Selector).Matches(labels.Set(pod.Labels))
	case *corev1.Node:
		return obj.Name == pod.Spec.NodeName
	}
	return false
}
