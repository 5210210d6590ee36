package kubectl

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"
	"k8s.io/kubectl/pkg/polymorphichelpers"
	"k8s.io/kubectl/pkg/scheme"

	"github.com/starkube/starkube/cluster"
)

func podRef(namespace, name string) cluster.Ref {
	return cluster.Ref{Kind: corev1.SchemeGroupVersion.WithKind("Pod"), Namespace: namespace, Name: name}
}

// containerContext is the context for what happens in containers, which a person at a terminal sees in real time.
func containerContext(ctx context.Context, command *cluster.Command) context.Context {
	if command.Terminal {
		return cluster.Live(ctx)
	}
	return ctx
}

// findOwner returns the pod, or the object with pods, that POD, TYPE/NAME or TYPE NAME names.
func findOwner(factory cmdutil.Factory, args ...string) (runtime.Object, error) {
	namespace, _, err := factory.ToRawKubeConfigLoader().Namespace()
	if err != nil {
		return nil, err
	}
	if len(args) == 1 {
		args = []string{"pods", args[0]}
	}
	return factory.NewBuilder().WithScheme(scheme.Scheme, scheme.Scheme.PrioritizedVersionsAllGroups()...).
		NamespaceParam(namespace).DefaultNamespace().ResourceNames(args[0], args[1]).Do().Object()
}

// awaitPods waits until an object has a pod, so that the library need not, and returns its pods.
func (wt waiter) awaitPods(owner runtime.Object, timeout time.Duration) (pods []*corev1.Pod, err error) {
	namespace, selector, err := polymorphichelpers.SelectorsForObject(owner)
	if err != nil {
		return nil, nil // it is a pod itself, or the library will refuse it
	}
	kind, selection := podRef("", "").Kind, metav1.ListOptions{LabelSelector: selector.String()}
	w, err := wt.watch(kind, namespace, selection)
	if err != nil {
		return nil, err
	}
	defer w.Stop()
	err = wt.await(w, wt.after(timeout), func([]cluster.Change) (bool, error) {
		objects, err := wt.cluster.List(wt.ctx, kind, namespace, selection)
		for _, obj := range objects {
			pods = append(pods, obj.(*corev1.Pod))
		}
		return len(pods) > 0, err
	})
	return pods, err
}

// bestPod is the library's choice among an object's pods.
func (wt waiter) bestPod(
	getter genericclioptions.RESTClientGetter, owner runtime.Object, timeout time.Duration,
) (*corev1.Pod, error) {
	if _, err := wt.awaitPods(owner, timeout); err != nil {
		return nil, err
	}
	return polymorphichelpers.AttachablePodForObjectFn(getter, owner, timeout)
}

// awaitPod waits until a pod is as wanted, and returns it.
func (wt waiter) awaitPod(ref cluster.Ref, end deadline, wanted func(*corev1.Pod) bool) (pod *corev1.Pod, err error) {
	w, err := wt.watchObject(ref)
	if err != nil {
		return nil, err
	}
	defer w.Stop()
	err = wt.await(w, end, func([]cluster.Change) (bool, error) {
		obj, err := wt.cluster.Get(wt.ctx, ref)
		if err != nil {
			return false, err
		}
		pod = obj.(*corev1.Pod)
		return wanted(pod), nil
	})
	return pod, err
}

func hasEnded(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}
