package control

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/internal/podstate"
)

// DisruptPod deletes a pod through no fault of its own, and says why in its DisruptionTarget condition.
func (e *Env) DisruptPod(pod *corev1.Pod, reason, message string) error {
	pods, marked := ViewOf[*corev1.Pod](e, kinds.Pod), *pod
	marked.Status.Conditions = podstate.WithCondition(pod.Status.Conditions, corev1.PodCondition{
		Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Reason: reason, Message: message, ObservedGeneration: pod.Generation,
	}, e.Clock.Stamp())
	if err := pods.UpdateStatus(&marked); err != nil {
		return err
	}
	return pods.Delete(pod)
}

// ForceDeletePod fails and removes a pod whose end no kubelet is going to report.
func (e *Env) ForceDeletePod(pod *corev1.Pod) error {
	pods, failed := ViewOf[*corev1.Pod](e, kinds.Pod), *pod
	if !podstate.IsFinished(pod) {
		failed.Status.Phase = corev1.PodFailed
	}
	if err := pods.UpdateStatus(&failed); err != nil {
		return err
	}
	return pods.DeleteWith(pod, metav1.DeleteOptions{GracePeriodSeconds: ptr.To[int64](0)})
}
