package storage

import (
	"cmp"
	"iter"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/internal/labelselector"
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
	for i, volume := range s.matchAll(claims, node) {
		if volume == nil && !s.canProvision(claims[i], node) {
			return false
		}
	}
	return true
}

// Reserve binds the waiting claims to volumes on the node, or asks for such volumes to be made.
func (s *Storage) Reserve(claims []*corev1.PersistentVolumeClaim, node *corev1.Node) (err error) {
	for i, volume := range s.matchAll(claims, node) {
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

// matchAll gives each claim a different volume on the node, or nil.
func (s *Storage) matchAll(claims []*corev1.PersistentVolumeClaim, node *corev1.Node) (volumes []*corev1.PersistentVolume) {
	if len(claims) == 0 {
		return nil
	}
	taken := map[string]*corev1.PersistentVolume{}
	for _, claim := range claims {
		volume := s.FindBestMatch(claim, node, taken, true)
		volumes = append(volumes, volume)
		if volume != nil {
			taken[volume.Name] = volume
		}
	}
	return volumes
}

// FindBestMatch returns the volume to bind a claim to, or nil. It prefers one that is reserved for the claim, then the
// fewest access modes, then the smallest. It passes over those in taken and, unless node is nil, those that the node
// cannot reach. delayed says that the claim waits for its first consumer.
func (s *Storage) FindBestMatch(
	claim *corev1.PersistentVolumeClaim, node *corev1.Node, taken map[string]*corev1.PersistentVolume, delayed bool,
) *corev1.PersistentVolume {
	class := storagehelpers.GetPersistentVolumeClaimClass(claim)
	match := func(volume *corev1.PersistentVolume) *corev1.PersistentVolume {
		if volume.Spec.StorageClassName != class || !storagehelpers.CheckAccessModes(claim, volume) {
			return nil
		}
		found, _ := storagehelpers.FindMatchingVolume(claim, []*corev1.PersistentVolume{volume}, node, taken, delayed, true)
		return found
	}
	for _, volume := range s.reservedFor(store.KeyOf(claim).String()) {
		if volume.Spec.StorageClassName == class && Mismatch(volume, claim) == "" {
			return match(volume)
		}
	}
	if node == nil && delayed {
		return nil
	}
	var best *corev1.PersistentVolume
	for _, candidates := range s.candidatesFor(claim, node) {
		for volume := range candidates {
			if best != nil && compareVolumes(best, volume) <= 0 {
				break
			}
			best = cmp.Or(match(volume), best)
		}
	}
	return best
}

// fewSelected is how many volumes are worth sorting for a claim that selects them.
const fewSelected = 32

// candidatesFor returns lists that hold every free volume which a claim could take, each with the best first.
func (s *Storage) candidatesFor(claim *corev1.PersistentVolumeClaim, node *corev1.Node) (lists []iter.Seq[*corev1.PersistentVolume]) {
	if claim.Spec.Selector != nil {
		selector := labelselector.Of(claim.Spec.Selector)
		if s.Volumes.Table.MaxCount(store.Range{Labels: selector}) <= fewSelected {
			isTaken := func(volume *corev1.PersistentVolume) bool { return volume.Spec.ClaimRef != nil }
			free := slices.DeleteFunc(s.Volumes.Select("", selector), isTaken)
			slices.SortFunc(free, compareVolumes)
			return append(lists, slices.Values(free))
		}
	}
	class := storagehelpers.GetPersistentVolumeClaimClass(claim)
	groups := []volumeGroup{{class: class, isAll: true}}
	if node != nil {
		groups = []volumeGroup{{class: class}, {class: class, host: node.Labels[corev1.LabelHostname]}}
	}
	for _, group := range groups {
		lists = append(lists, s.free(group).All())
	}
	return lists
}

// volumeGroup is some of a class's volumes: all, those that are tied to a host name, or with none those that are not.
type volumeGroup struct {
	class, host string
	isAll       bool
}

// groupsOf returns those of a free volume.
func groupsOf(volume *corev1.PersistentVolume) []volumeGroup {
	if volume.Spec.ClaimRef != nil {
		return nil
	}
	class := volume.Spec.StorageClassName
	groups := []volumeGroup{{class: class, isAll: true}}
	for _, host := range hostsOf(volume) {
		groups = append(groups, volumeGroup{class: class, host: host})
	}
	return groups
}

// hostsOf returns the host names that a volume's affinity limits it to, with "" if it allows others.
func hostsOf(volume *corev1.PersistentVolume) (hosts []string) {
	if volume.Spec.NodeAffinity == nil || volume.Spec.NodeAffinity.Required == nil {
		return []string{""}
	}
	for _, term := range volume.Spec.NodeAffinity.Required.NodeSelectorTerms {
		i := slices.IndexFunc(term.MatchExpressions, func(r corev1.NodeSelectorRequirement) bool {
			return r.Key == corev1.LabelHostname && r.Operator == corev1.NodeSelectorOpIn
		})
		if i < 0 {
			return []string{""}
		}
		hosts = append(hosts, term.MatchExpressions[i].Values...)
	}
	return hosts
}

func compareVolumes(a, b *corev1.PersistentVolume) int {
	return cmp.Or(cmp.Compare(len(a.Spec.AccessModes), len(b.Spec.AccessModes)),
		a.Spec.Capacity.Storage().Cmp(*b.Spec.Capacity.Storage()), cmp.Compare(a.Name, b.Name))
}

// canProvision reports whether a new volume could be made for the claim where the node can reach it.
func (s *Storage) canProvision(claim *corev1.PersistentVolumeClaim, node *corev1.Node) bool {
	if selected, ok := claim.Annotations[storagehelpers.AnnSelectedNode]; ok {
		return selected == node.Name
	}
	class, ok := s.ClassOf(claim)
	return ok && class.Provisioner != storagehelpers.NotSupportedProvisioner && allowsTopology(class, node)
}

// allowsTopology reports whether the node meets every requirement of one of the class's allowedTopologies.
func allowsTopology(class *storagev1.StorageClass, node *corev1.Node) bool {
	isUnmet := func(r corev1.TopologySelectorLabelRequirement) bool {
		return !slices.Contains(r.Values, node.Labels[r.Key])
	}
	for _, term := range class.AllowedTopologies {
		if !slices.ContainsFunc(term.MatchLabelExpressions, isUnmet) {
			return true
		}
	}
	return len(class.AllowedTopologies) == 0
}

// ClassOf returns the class that a claim names.
func (s *Storage) ClassOf(claim *corev1.PersistentVolumeClaim) (*storagev1.StorageClass, bool) {
	return s.Classes.Named("", storagehelpers.GetPersistentVolumeClaimClass(claim))
}
