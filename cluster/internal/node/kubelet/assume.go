package kubelet

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/guest/images"
)

// Assume records an assumption about a pod under its workload, so that replicas give one.
func (k runtimeView) Assume(image, text string) error {
	return k.kubelets.assume(k.latest, image, text)
}

func (k *Kubelets) assume(pod *corev1.Pod, image, text string) error {
	return k.Images.Assume(images.Assumption{Namespace: pod.Namespace, Object: k.workloadOf(pod), Image: image, Text: text})
}

// workloadOf names what the user wrote to get a pod, such as "deployment/web".
func (k *Kubelets) workloadOf(pod *corev1.Pod) string {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil || owner.Kind == "Node" {
		return "pod/" + pod.Name
	}
	for _, kind := range []*kinds.Kind{kinds.ReplicaSet, kinds.Job} {
		if kind.Kind != owner.Kind {
			continue
		}
		between, exists := k.env.Store.Table(kind.Resource()).Get(store.Key{Namespace: pod.Namespace, Name: owner.Name})
		if exists && metav1.GetControllerOfNoCopy(between) != nil {
			owner = metav1.GetControllerOfNoCopy(between)
			break
		}
	}
	return strings.ToLower(owner.Kind) + "/" + owner.Name
}
