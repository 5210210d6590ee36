package statefulset

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/control/ownership"
)

type claim = corev1.PersistentVolumeClaim

func (p *pass) claimName(template *claim, ordinal int) string {
	return template.Name + "-" + p.podName(ordinal)
}

// claimsOf returns the ordinal's claims that exist.
func (p *pass) claimsOf(ordinal int) (claims []*claim) {
	for i := range p.set.Spec.VolumeClaimTemplates {
		if found, ok := p.claims.Named(p.set.Namespace, p.claimName(&p.set.Spec.VolumeClaimTemplates[i], ordinal)); ok {
			claims = append(claims, found)
		}
	}
	return claims
}

func (p *pass) createClaims(ordinal int) error {
	for i := range p.set.Spec.VolumeClaimTemplates {
		template := &p.set.Spec.VolumeClaimTemplates[i]
		name := p.claimName(template, ordinal)
		if existing, ok := p.claims.Named(p.set.Namespace, name); ok && existing.DeletionTimestamp != nil {
			return fmt.Errorf("pvc %s is being deleted", name)
		} else if ok {
			continue
		}
		created := template.DeepCopy()
		created.Namespace, created.Name = p.set.Namespace, name
		created.Labels = labels.Merge(created.Labels, p.set.Spec.Selector.MatchLabels)
		if _, err := p.claims.Create(created); err != nil {
			return fmt.Errorf("failed to create PVC %s: %w", name, p.announce("Create", "Claim "+name+" for Pod "+p.podName(ordinal), "", err))
		}
		_ = p.announce("Create", "Claim "+name+" Pod "+p.podName(ordinal), "success", nil)
	}
	return nil
}

// hasStaleClaim reports whether a claim is still to be collected along with an earlier pod of the ordinal.
func (p *pass) hasStaleClaim(ordinal int) bool {
	return slices.ContainsFunc(p.claimsOf(ordinal), func(c *claim) bool {
		owner := metav1.GetControllerOfNoCopy(c)
		return owner != nil && owner.Kind == kinds.Pod.Kind && owner.Name == p.podName(ordinal)
	})
}

// assignClaims carries out the retention policy, by giving a pod's claims to whatever they should be deleted with.
func (p *pass) assignClaims(ordinal int) (changed bool, err error) {
	const deletes = appsv1.DeletePersistentVolumeClaimRetentionPolicyType
	pod, policy := p.members[ordinal], p.set.Spec.PersistentVolumeClaimRetentionPolicy
	var heir kinds.Object
	switch {
	case policy.WhenScaled == deletes && !p.wants(ordinal):
		heir = pod
	case policy.WhenDeleted == deletes:
		heir = p.set
	}
	for _, c := range p.claimsOf(ordinal) {
		owner := metav1.GetControllerOfNoCopy(c)
		foreign := owner != nil && owner.UID != pod.UID && owner.UID != p.set.UID
		if foreign || heir == nil && owner == nil || heir != nil && metav1.IsControlledBy(c, heir) {
			continue
		}
		_, err := p.claims.Edit(c, func(c *claim) {
			if ownership.RemoveOwners(c, pod.UID, p.set.UID); heir != nil {
				ownership.SetController(c, heir)
			}
		})
		if err != nil {
			return true, err
		}
		changed = true
	}
	return changed, nil
}
