package control

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/internal/podstate"
)

// DisruptPod deletes a pod for a reason that is not its own, such as preemption or a taint, and first records that
// reason in its DisruptionTarget condition.
func (e *Env) DisruptPod(pod *corev1.Pod, reason, message string) error {
	pods := ViewOf[*corev1.Pod](e, kinds.Pod)
	marked := *pod
	marked.Status.Conditions = podstate.WithCondition(pod.Status.Conditions, corev1.PodCondition{
		Type:               corev1.DisruptionTarget,
		Status:             corev1.ConditionTrue,
		Reason:             reason,
		Message:            message,
		ObservedGeneration: pod.Generation,
	}, e.Clock.Stamp())
	if err := pods.UpdateStatus(&marked); err != nil {
		return err
	}
	return pods.Delete(pod)
}

// ForceDeletePod marks a pod as failed and removes it without a grace period. It is for pods whose end no kubelet is
// going to report.
func (e *Env) ForceDeletePod(pod *corev1.Pod) error {
	pods := ViewOf[*corev1.Pod](e, kinds.Pod)
	failed := *pod
	if !podstate.IsFinished(pod) {
		failed.Status.Phase = corev1.PodFailed
		failed.Status.ObservedGeneration = pod.Generation
	}
	if err := pods.UpdateStatus(&failed); err != nil {
		return err
	}
	return pods.DeleteWith(pod, metav1.DeleteOptions{GracePeriodSeconds: ptr.To[int64](0)})
}
