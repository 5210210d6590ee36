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

func (p *pass) podName(ordinal int) string { return p.set.Name + "-" + strconv.Itoa(ordinal) }

// ordinalOf is negative for a pod that is not named as a member of the set.
func (p *pass) ordinalOf(pod *corev1.Pod) int {
	dash := strings.LastIndexByte(pod.Name, '-')
	number := pod.Name[dash+1:]
	ordinal, err := strconv.Atoi(number)
	if err != nil || dash < 0 || pod.Name[:dash] != p.set.Name || number[0] == '0' && number != "0" {
		return -1
	}
	return ordinal
}

func revisionOf(pod *corev1.Pod) string { return pod.Labels[appsv1.StatefulSetRevisionLabel] }

func (p *pass) identity(ordinal int) labels.Set {
	return labels.Set{appsv1.StatefulSetPodNameLabel: p.podName(ordinal), appsv1.PodIndexLabel: strconv.Itoa(ordinal)}
}

func (p *pass) newPod(ordinal int) (_ *corev1.Pod, err error) {
	from, template := p.update, &p.set.Spec.Template
	if p.current != p.update && p.heldBack(ordinal) {
		from = p.current
		if template, err = revision.Template(from); err != nil {
			return nil, err
		}
	}
	pod := ownership.NewPod(p.set, template)
	pod.Name, pod.Labels = p.podName(ordinal), labels.Merge(pod.Labels, p.identity(ordinal))
	pod.Labels[appsv1.StatefulSetRevisionLabel] = from.Name
	pod.Spec.Hostname, pod.Spec.Subdomain = pod.Name, p.set.Spec.ServiceName
	var claimed []corev1.Volume
	for i := range p.set.Spec.VolumeClaimTemplates {
		claim := &p.set.Spec.VolumeClaimTemplates[i]
		source := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: p.claimName(claim, ordinal)}}
		claimed = append(claimed, corev1.Volume{Name: claim.Name, VolumeSource: source})
		pod.Spec.Volumes = slices.DeleteFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == claim.Name })
	}
	pod.Spec.Volumes = append(claimed, pod.Spec.Volumes...)
	return pod, nil
}

func (p *pass) createPod(ordinal int) error {
	if p.hasStaleClaim(ordinal) {
		return nil
	}
	pod, err := p.newPod(ordinal)
	if err == nil {
		err = p.createClaims(ordinal)
	}
	if err == nil {
		if pod, err = p.pods.Create(pod); apierrors.IsAlreadyExists(err) {
			return err // a pod that is not the set's has the name, which a real controller does not report
		}
	}
	if err == nil {
		p.members[ordinal] = pod
		_, err = p.assignClaims(ordinal)
	}
	return p.announce("Create", "Pod "+p.podName(ordinal), "successful", err)
}

func (p *pass) deletePod(ordinal int) error {
	err := p.pods.Delete(p.members[ordinal])
	if pod, lingers := p.pods.Named(p.set.Namespace, p.podName(ordinal)); lingers {
		p.members[ordinal] = pod
	} else {
		delete(p.members, ordinal)
	}
	return p.announce("Delete", "Pod "+p.podName(ordinal), "successful", err)
}

// maintain restores what identifies a pod, the claims that it is waiting for, and who owns them.
func (p *pass) maintain(ordinal int) error {
	pod := p.members[ordinal]
	if pod.Status.Phase == corev1.PodPending && p.wants(ordinal) {
		if err := p.createClaims(ordinal); err != nil {
			return err
		}
	}
	changed, err := p.assignClaims(ordinal)
	if err == nil && pod.Labels[appsv1.StatefulSetPodNameLabel] != pod.Name {
		p.members[ordinal], err = p.pods.Edit(pod, func(pod *corev1.Pod) { maps.Copy(pod.Labels, p.identity(ordinal)) })
	} else if !changed {
		return nil
	}
	return p.announce("Update", "Pod "+pod.Name, "successful", err)
}

// announce reports the outcome of an action as an event, and passes on its error.
func (p *pass) announce(verb, object, success string, err error) error {
	action := fmt.Sprintf("%s %s in StatefulSet %s", strings.ToLower(verb), object, p.set.Name)
	if err != nil {
		p.events.Warning(p.set, "Failed"+verb, fmt.Sprintf("%s failed error: %v", action, err))
	} else {
		p.events.Normal(p.set, "Successful"+verb, action+" "+success)
	}
	return err
}
