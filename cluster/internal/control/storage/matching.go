package storage

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"
)

// WaitsForConsumer reports whether the claim's class binds it only once a pod that uses it has a node.
func (s *Storage) WaitsForConsumer(claim *corev1.PersistentVolumeClaim) bool {
	class, ok := s.ClassOf(claim)
	return ok && ptr.Deref(class.VolumeBindingMode, "") == storagev1.VolumeBindingWaitForFirstConsumer
}

// IsReachable reports whether a pod on the node can mount the volume.
func IsReachable(volume *corev1.PersistentVolume, node *corev1.Node) bool {
	return storagehelpers.CheckNodeAffinity(volume, node.Labels) == nil
}

// CanBind reports whether each of the waiting claims could have a volume on the node.
func (s *Storage) CanBind(claims []*corev1.PersistentVolumeClaim, node *corev1.Node) bool {
	for i, volume := range s.plan(claims, node) {
		if volume == nil && !s.canProvision(claims[i], node) {
			return false
		}
	}
	return true
}

// Reserve binds the waiting claims to volumes on the node, or asks for such volumes to be made.
func (s *Storage) Reserve(claims []*corev1.PersistentVolumeClaim, node *corev1.Node) (err error) {
	for i, volume := range s.plan(claims, node) {
		if volume != nil {
			err = s.Bind(claims[i], volume)
		} else {
			_, err = s.Claims.Edit(claims[i], func(claim *corev1.PersistentVolumeClaim) {
				metav1.SetMetaDataAnnotation(&claim.ObjectMeta, storagehelpers.AnnSelectedNode, node.Name)
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// plan gives each claim a different volume on the node, or nil.
func (s *Storage) plan(claims []*corev1.PersistentVolumeClaim, node *corev1.Node) (volumes []*corev1.PersistentVolume) {
	if len(claims) == 0 {
		return nil
	}
	taken := map[string]*corev1.PersistentVolume{}
	for _, claim := range claims {
		volume := s.FindBestMatch(claim, node, taken, true)
		if volumes = append(volumes, volume); volume != nil {
			taken[volume.Name] = volume
		}
	}
	return volumes
}

// FindBestMatch prefers a volume that is reserved for the claim, then the fewest access modes, then the smallest.
func (s *Storage) FindBestMatch(claim *corev1.PersistentVolumeClaim, node *corev1.Node, taken map[string]*corev1.PersistentVolume, delayed bool) *corev1.PersistentVolume {
	volumes := slices.DeleteFunc(s.free(storagehelpers.GetPersistentVolumeClaimClass(claim)), func(volume *corev1.PersistentVolume) bool {
		return !storagehelpers.CheckAccessModes(claim, volume)
	})
	if i := slices.IndexFunc(volumes, func(volume *corev1.PersistentVolume) bool {
		return storagehelpers.IsVolumeBoundToClaim(volume, claim) && Mismatch(volume, claim) == ""
	}); i >= 0 {
		volumes = volumes[i : i+1]
	}
	slices.SortStableFunc(volumes, func(a, b *corev1.PersistentVolume) int {
		return cmp.Or(cmp.Compare(len(a.Spec.AccessModes), len(b.Spec.AccessModes)), a.Spec.Capacity.Storage().Cmp(*b.Spec.Capacity.Storage()))
	})
	for i := range volumes {
		if volume, _ := storagehelpers.FindMatchingVolume(claim, volumes[i:i+1], node, taken, delayed, true); volume != nil {
			return volume
		}
	}
	return nil
}

func (s *Storage) canProvision(claim *corev1.PersistentVolumeClaim, node *corev1.Node) bool {
	if selected, ok := claim.Annotations[storagehelpers.AnnSelectedNode]; ok {
		return selected == node.Name
	}
	class, ok := s.ClassOf(claim)
	return ok && class.Provisioner != storagehelpers.NotSupportedProvisioner && allowsTopology(class, node)
}

func allowsTopology(class *storagev1.StorageClass, node *corev1.Node) bool {
	return len(class.AllowedTopologies) == 0 || slices.ContainsFunc(class.AllowedTopologies, func(term corev1.TopologySelectorTerm) bool {
		return !slices.ContainsFunc(term.MatchLabelExpressions, func(r corev1.TopologySelectorLabelRequirement) bool {
			return !slices.Contains(r.Values, node.Labels[r.Key])
		})
	})
}

// ClassOf returns the class that a claim names.
func (s *Storage) ClassOf(claim *corev1.PersistentVolumeClaim) (*storagev1.StorageClass, bool) {
	return s.Classes.Named("", storagehelpers.GetPersistentVolumeClaimClass(claim))
}
