// Package diagnose says what keeps an object from being ready, or from going away.
package diagnose

import (
	"context"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/cluster"
)

// maxPods is enough, because the pods of one workload usually fail alike.
const maxPods = 3

// Causes returns a line for each thing that is wrong with an object or with what it owns. What cannot be read is
// passed over.
func Causes(ctx context.Context, client kube.Client, obj cluster.Object) []string {
	d := diagnosis{ctx: ctx, client: client}
	d.examine(obj)
	return d.lines
}

type diagnosis struct {
	ctx    context.Context
	client kube.Client
	lines  []string
}

func (d *diagnosis) say(obj cluster.Object, format string, args ...any) {
	d.lines = append(d.lines, kube.ShortName(obj)+fmt.Sprintf(format, args...))
}

func (d *diagnosis) list(kind schema.GroupVersionKind, namespace, fieldSelector string) []cluster.Object {
	objects, _ := d.client.List(d.ctx, kind, namespace, metav1.ListOptions{FieldSelector: fieldSelector})
	return objects
}

func (d *diagnosis) examine(obj cluster.Object) {
	if obj.GetDeletionTimestamp() != nil && len(obj.GetFinalizers()) > 0 {
		d.say(obj, " is held by its finalizers: %s", strings.Join(obj.GetFinalizers(), ", "))
	}
	switch obj := obj.(type) {
	case *corev1.Pod:
		d.pod(obj)
	case *corev1.PersistentVolumeClaim:
		d.claim(obj)
	case *corev1.Namespace:
		for _, condition := range obj.Status.Conditions {
			if condition.Status == corev1.ConditionTrue {
				d.say(obj, ": %s", condition.Message)
			}
		}
	case *appsv1.Deployment:
		if obj.Spec.Paused {
			d.say(obj, " is paused")
		}
		for _, set := range d.list(appsv1.SchemeGroupVersion.WithKind("ReplicaSet"), obj.Namespace, "") {
			if metav1.IsControlledBy(set, obj) {
				d.examine(set)
			}
		}
	case *appsv1.ReplicaSet:
		if obj.Status.ReadyReplicas < *obj.Spec.Replicas {
			d.say(obj, " has %d of %d pods ready", obj.Status.ReadyReplicas, *obj.Spec.Replicas)
			d.workload(obj)
		}
	default:
		d.workload(obj)
	}
}

func (d *diagnosis) workload(owner cluster.Object) {
	d.lastWarning(owner)
	troubled := 0
	for _, pod := range d.list(corev1.SchemeGroupVersion.WithKind("Pod"), owner.GetNamespace(), "") {
		if before := len(d.lines); metav1.IsControlledBy(pod, owner) && troubled < maxPods {
			if d.examine(pod); len(d.lines) > before {
				troubled++
			}
		}
	}
}

func (d *diagnosis) claim(claim *corev1.PersistentVolumeClaim) {
	if claim.Status.Phase != corev1.ClaimBound {
		d.say(claim, " is %s", claim.Status.Phase)
		d.lastWarning(claim)
	}
	if claim.DeletionTimestamp == nil {
		return
	}
	for _, pod := range d.list(corev1.SchemeGroupVersion.WithKind("Pod"), claim.Namespace, "") {
		for _, volume := range pod.(*corev1.Pod).Spec.Volumes {
			if volume.PersistentVolumeClaim != nil && volume.PersistentVolumeClaim.ClaimName == claim.Name {
				d.say(pod, " still uses it")
			}
		}
	}
}

func (d *diagnosis) lastWarning(obj cluster.Object) {
	var last *corev1.Event
	for _, item := range d.list(corev1.SchemeGroupVersion.WithKind("Event"), obj.GetNamespace(), "type=Warning,involvedObject.uid="+string(obj.GetUID())) {
		if event := item.(*corev1.Event); last == nil || !event.LastTimestamp.Before(&last.LastTimestamp) {
			last = event
		}
	}
	if last != nil {
		d.say(obj, ": %s: %s", last.Reason, last.Message)
	}
}
