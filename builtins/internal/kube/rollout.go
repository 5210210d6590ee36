package kube

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/kubectl/pkg/polymorphichelpers"
)

// RolloutStatus returns the line that `kubectl rollout status` prints for a workload, and whether the rollout is done.
func RolloutStatus(viewer polymorphichelpers.StatusViewer, obj runtime.Object, revision int64) (line string, done bool, _ error) {
	if deployment, ok := obj.(*appsv1.Deployment); ok { // the template does not matter, and is slow to convert
		bare := *deployment
		bare.Spec.Template = corev1.PodTemplateSpec{}
		obj = &bare
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	if err != nil {
		return "", false, err
	}
	return viewer.Status(&unstructured.Unstructured{Object: content}, revision)
}
