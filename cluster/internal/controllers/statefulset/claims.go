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

func (s *setSync) claimName(template *claim, ordinal int) string {
	return template.Name + "-" + s.podName(ordinal)
}

// claimsOf returns the ordinal's claims that exist.
func (s *setSync) claimsOf(ordinal int) (claims []*claim) {
	for i := range s.set.Spec.VolumeClaimTemplates {
		if found, ok := s.claims.Named(s.set.Namespace, s.claimName(&s.set.Spec.VolumeClaimTemplates[i], ordinal)); ok {
			claims = append(claims, found)
		}
	}
	return claims
}

// createClaims creates those of the ordinal's claims that do not exist.
func (s *setSync) createClaims(ordinal int) error {
	for i := range s.set.Spec.VolumeClaimTemplates {
		template := &s.set.Spec.VolumeClaimTemplates[i]
		name := s.claimName(template, ordinal)
		if existing, ok := s.claims.Named(s.set.Namespace, name); ok {
			if existing.DeletionTimestamp != nil {
				return fmt.Errorf("pvc %s is being deleted", name)
			}
			continue
		}
		created := template.DeepCopy()
		created.Namespace = s.set.Namespace
		created.Name = name
		created.Labels = labels.Merge(created.Labels, s.set.Spec.Selector.MatchLabels)
		if _, err := s.claims.Create(created); err != nil {
			return fmt.Errorf("failed to create PVC %s: %w",
				name, s.recordEvent("Create", "Claim "+name+" for Pod "+s.podName(ordinal), "", err))
		}
		_ = s.recordEvent("Create", "Claim "+name+" Pod "+s.podName(ordinal), "success", nil)
	}
	return nil
}

// hasStaleClaim reports whether a claim is still to be collected along with an earlier pod of the ordinal.
func (s *setSync) hasStaleClaim(ordinal int) bool {
	return slices.ContainsFunc(s.claimsOf(ordinal), func(c *claim) bool {
		owner := metav1.GetControllerOfNoCopy(c)
		return owner != nil && owner.Kind == kinds.Pod.Kind && owner.Name == s.podName(ordinal)
	})
}

// applyRetentionPolicy carries out the retention policy, by giving a pod's claims to whatever they should be deleted with.
func (s *setSync) applyRetentionPolicy(ordinal int) (changed bool, err error) {
	const deletes = appsv1.DeletePersistentVolumeClaimRetentionPolicyType
	pod := s.replicas[ordinal]
	policy := s.set.Spec.PersistentVolumeClaimRetentionPolicy
	var wantedOwner kinds.Object
	switch {
	case policy.WhenScaled == deletes && !s.inRange(ordinal):
		wantedOwner = pod
	case policy.WhenDeleted == deletes:
		wantedOwner = s.set
	}
	for _, c := range s.claimsOf(ordinal) {
		owner := metav1.GetControllerOfNoCopy(c)
		ownedByOther := owner != nil && owner.UID != pod.UID && owner.UID != s.set.UID
		upToDate := owner == nil
		if wantedOwner != nil {
			upToDate = metav1.IsControlledBy(c, wantedOwner)
		}
		if ownedByOther || upToDate {
			continue
		}
		_, err := s.claims.Edit(c, func(c *claim) {
			ownership.RemoveOwners(c, pod.UID, s.set.UID)
			if wantedOwner != nil {
				ownership.SetController(c, wantedOwner)
			}
		})
		if err != nil {
			return true, err
		}
		changed = true
	}
	return changed, nil
}
