package apiserver

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
)

// Bind assigns a pod to a node, which no update may do.
func (s *Server) Bind(key store.Key, node string, options Options) error {
	if options.User != nil || s.Admission.Guards(kinds.Pod, "binding") {
		binding := &corev1.Binding{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Binding"},
			ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name},
			Target:     corev1.ObjectReference{Kind: "Node", Name: node},
		}
		options.Subresource = "binding"
		if err := s.ReviewCreation(kinds.Pod, key, binding, options); err != nil {
			return err
		}
		node = binding.Target.Name
	}
	old, err := s.Get(kinds.Pod, key)
	if err != nil {
		return err
	}
	pod := *old.(*corev1.Pod)
	switch {
	case pod.DeletionTimestamp != nil:
		err = fmt.Errorf("pod %s is being deleted, cannot be assigned to a host", pod.Name)
	case pod.Spec.NodeName != "":
		err = fmt.Errorf("pod %v is already assigned to node %q", pod.Name, pod.Spec.NodeName)
	case len(pod.Spec.SchedulingGates) > 0:
		err = fmt.Errorf("pod %v has non-empty .spec.schedulingGates", pod.Name)
	}
	if err != nil {
		return apierrors.NewConflict(corev1.Resource("pods/binding"), pod.Name, err)
	}
	pod.Spec.NodeName = node
	pod.Status.NominatedNodeName = ""
	s.setCondition(&pod, corev1.PodCondition{Type: corev1.PodScheduled})
	if !options.DryRun {
		s.table(kinds.Pod).PutStatusAnd(&pod, s.PodsByNode)
	}
	return nil
}

// setCondition makes a condition true as of now, in a shallow copy of a pod.
func (s *Server) setCondition(pod *corev1.Pod, condition corev1.PodCondition) {
	condition.Status = corev1.ConditionTrue
	condition.LastTransitionTime = s.clock.Stamp()
	others := slices.DeleteFunc(slices.Clone(pod.Status.Conditions),
		func(c corev1.PodCondition) bool { return c.Type == condition.Type })
	pod.Status.Conditions = append(others, condition)
}
