package statefulset

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/starkube/starkube/cluster/internal/control/ownership"
	"github.com/starkube/starkube/cluster/internal/control/revision"
)

func (s *setSync) podName(ordinal int) string { return s.set.Name + "-" + strconv.Itoa(ordinal) }

// ordinalOf is negative for a pod that is not named as a member of the set.
func (s *setSync) ordinalOf(podName string) int {
	if set, ordinal := splitPodName(podName); set == s.set.Name {
		return ordinal
	}
	return -1
}

// splitPodName returns no set for a name that does not end in an ordinal.
func splitPodName(name string) (set string, ordinal int) {
	dash := strings.LastIndexByte(name, '-')
	number := name[dash+1:]
	ordinal, err := strconv.Atoi(number)
	if err != nil || dash < 0 || number[0] == '0' && number != "0" {
		return "", -1
	}
	return name[:dash], ordinal
}

func revisionOf(pod *corev1.Pod) string { return pod.Labels[appsv1.StatefulSetRevisionLabel] }

func (s *setSync) identityLabels(ordinal int) labels.Set {
	return labels.Set{appsv1.StatefulSetPodNameLabel: s.podName(ordinal), appsv1.PodIndexLabel: strconv.Itoa(ordinal)}
}

// newPod builds the ordinal's pod from the revision that it should have, with its identity and a volume for each claim
// template.
func (s *setSync) newPod(ordinal int) (_ *corev1.Pod, err error) {
	from := s.update
	template := &s.set.Spec.Template
	if s.current != s.update && s.keepsCurrentRevision(ordinal) {
		from = s.current
		template, err = revision.Template(from)
		if err != nil {
			return nil, err
		}
	}
	pod := ownership.NewPod(s.set, template)
	pod.Name = s.podName(ordinal)
	pod.Labels = labels.Merge(pod.Labels, s.identityLabels(ordinal))
	pod.Labels[appsv1.StatefulSetRevisionLabel] = from.Name
	pod.Spec.Hostname = pod.Name
	pod.Spec.Subdomain = s.set.Spec.ServiceName
	var claimed []corev1.Volume
	for i := range s.set.Spec.VolumeClaimTemplates {
		claim := &s.set.Spec.VolumeClaimTemplates[i]
		source := corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: s.claimName(claim, ordinal)},
		}
		isReplaced := func(v corev1.Volume) bool { return v.Name == claim.Name }
		claimed = append(slices.DeleteFunc(claimed, isReplaced), corev1.Volume{Name: claim.Name, VolumeSource: source})
		pod.Spec.Volumes = slices.DeleteFunc(pod.Spec.Volumes, isReplaced)
	}
	pod.Spec.Volumes = append(claimed, pod.Spec.Volumes...)
	return pod, nil
}

// createPod creates the ordinal's claims and then its pod. It waits while a claim is still to be deleted with an
// earlier pod.
func (s *setSync) createPod(ordinal int) error {
	if s.hasStaleClaim(ordinal) {
		return nil
	}
	pod, err := s.newPod(ordinal)
	if err == nil {
		err = s.createClaims(ordinal)
	}
	if err == nil {
		pod, err = s.pods.Create(pod)
		if apierrors.IsAlreadyExists(err) {
			return err // a pod that is not the set's has the name, which a real controller does not report
		}
	}
	if err == nil {
		s.setReplica(ordinal, pod)
		_, err = s.applyRetentionPolicy(ordinal)
	}
	return s.recordEvent("Create", "Pod "+s.podName(ordinal), "successful", err)
}

func (s *setSync) deletePod(ordinal int) error {
	err := s.pods.Delete(s.replicas[ordinal])
	terminating, _ := s.pods.Named(s.set.Namespace, s.podName(ordinal))
	s.setReplica(ordinal, terminating)
	return s.recordEvent("Delete", "Pod "+s.podName(ordinal), "successful", err)
}

// repairPod restores a pod's identity labels, the claims that it is waiting for, and the owners of its claims.
func (s *setSync) repairPod(ordinal int) error {
	pod := s.replicas[ordinal]
	if pod.Status.Phase == corev1.PodPending && s.inRange(ordinal) {
		if err := s.createClaims(ordinal); err != nil {
			return err
		}
	}
	changed, err := s.applyRetentionPolicy(ordinal)
	if err == nil && pod.Labels[appsv1.StatefulSetPodNameLabel] != pod.Name {
		pod, err = s.pods.Edit(pod, func(pod *corev1.Pod) { maps.Copy(pod.Labels, s.identityLabels(ordinal)) })
		s.setReplica(ordinal, pod)
	} else if !changed {
		return nil
	}
	return s.recordEvent("Update", "Pod "+pod.Name, "successful", err)
}

// recordEvent reports the outcome of an action as an event, and passes on its error.
func (s *setSync) recordEvent(verb, object, success string, err error) error {
	action := fmt.Sprintf("%s %s in StatefulSet %s", strings.ToLower(verb), object, s.set.Name)
	if err != nil {
		s.events.Warning(s.set, "Failed"+verb, fmt.Sprintf("%s failed error: %v", action, err))
	} else {
		s.events.Normal(s.set, "Successful"+verb, action+" "+success)
	}
	return err
}
