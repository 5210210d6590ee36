package kinds

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/kinds/podspec"
)

// PersistentVolumeClaim asks for a PersistentVolume.
var PersistentVolumeClaim = define(definition[corev1.PersistentVolumeClaim]{
	gvk:        corev1.SchemeGroupVersion.WithKind("PersistentVolumeClaim"),
	plural:     "persistentvolumeclaims",
	shortNames: []string{"pvc"},
	status:     statusAt(func(c *corev1.PersistentVolumeClaim) *corev1.PersistentVolumeClaimStatus { return &c.Status }),
	defaults:   func(claim *corev1.PersistentVolumeClaim) { podspec.DefaultClaim(&claim.Spec) },
	prepare: func(claim, old *corev1.PersistentVolumeClaim) {
		if old == nil {
			claim.Status.Phase = corev1.ClaimPending
		}
		pairDataSources(&claim.Spec)
	},
	columns: "Name, Status, Volume, Capacity, Access Modes, StorageClass, VolumeAttributesClass, Age, VolumeMode*",
	cells: func(claim *corev1.PersistentVolumeClaim, now time.Time) []any {
		spec, capacity, modes := &claim.Spec, "", ""
		if spec.VolumeName != "" {
			capacity, modes = claim.Status.Capacity.Storage().String(), accessModesText(claim.Status.AccessModes)
		}
		return []any{
			claim.Name, phaseOrTerminating(claim, string(claim.Status.Phase)), spec.VolumeName, capacity, modes,
			cmp.Or(claim.Annotations[corev1.BetaStorageClassAnnotation], ptr.Deref(spec.StorageClassName, "")),
			ptr.Deref(spec.VolumeAttributesClassName, unset), age(claim, now), string(ptr.Deref(spec.VolumeMode, unset)),
		}
	},
})

// pairDataSources makes dataSource and dataSourceRef agree. Alone, the older field may name only a claim or a snapshot.
func pairDataSources(spec *corev1.PersistentVolumeClaimSpec) {
	switch source, ref := spec.DataSource, spec.DataSourceRef; {
	case source != nil && ref == nil:
		switch ptr.Deref(source.APIGroup, "") + "/" + source.Kind {
		case "/PersistentVolumeClaim", "snapshot.storage.k8s.io/VolumeSnapshot":
			spec.DataSourceRef = &corev1.TypedObjectReference{APIGroup: source.APIGroup, Kind: source.Kind, Name: source.Name}
		default:
			spec.DataSource = nil
		}
	case source == nil && ref != nil:
		spec.DataSource = &corev1.TypedLocalObjectReference{APIGroup: ref.APIGroup, Kind: ref.Kind, Name: ref.Name}
	}
}
