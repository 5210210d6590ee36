package kinds

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/kinds/check"
	"github.com/starkube/starkube/cluster/internal/kinds/podspec"
)

// PersistentVolume is a piece of storage that outlives pods.
var PersistentVolume = define(definition[corev1.PersistentVolume]{
	gvk:          corev1.SchemeGroupVersion.WithKind("PersistentVolume"),
	plural:       "persistentvolumes",
	shortNames:   []string{"pv"},
	clusterScope: true,
	status:       statusAt(func(pv *corev1.PersistentVolume) *corev1.PersistentVolumeStatus { return &pv.Status }),
	defaults:     defaultPersistentVolume,
	prepare: func(pv, old *corev1.PersistentVolume) {
		if old == nil {
			pv.Status = corev1.PersistentVolumeStatus{Phase: corev1.VolumePending, LastPhaseTransitionTime: new(pv.CreationTimestamp)}
		}
	},
	columns: "Name, Capacity, Access Modes, Reclaim Policy, Status, Claim, StorageClass, VolumeAttributesClass, Reason, Age, VolumeMode*",
	cells: func(pv *corev1.PersistentVolume, now time.Time) []any {
		spec, claim := &pv.Spec, ""
		if spec.ClaimRef != nil {
			claim = spec.ClaimRef.Namespace + "/" + spec.ClaimRef.Name
		}
		return []any{
			pv.Name, spec.Capacity.Storage().String(), accessModesText(spec.AccessModes), string(spec.PersistentVolumeReclaimPolicy),
			phaseOrTerminating(pv, string(pv.Status.Phase)), claim, cmp.Or(pv.Annotations[corev1.BetaStorageClassAnnotation], spec.StorageClassName),
			ptr.Deref(spec.VolumeAttributesClassName, unset), pv.Status.Reason, age(pv, now), string(ptr.Deref(spec.VolumeMode, unset)),
		}
	},
})

func defaultPersistentVolume(pv *corev1.PersistentVolume) {
	spec := &pv.Spec
	check.Fill(&spec.PersistentVolumeReclaimPolicy, corev1.PersistentVolumeReclaimRetain)
	check.Default(&spec.VolumeMode, corev1.PersistentVolumeFilesystem)
	podspec.RoundUp(spec.Capacity)
	podspec.DefaultAzureDisk(spec.AzureDisk)
	if spec.HostPath != nil {
		check.Default(&spec.HostPath.Type, corev1.HostPathUnset)
	}
	if spec.ISCSI != nil {
		check.Fill(&spec.ISCSI.ISCSIInterface, "default")
	}
	if rbd := spec.RBD; rbd != nil {
		podspec.DefaultRBD(&rbd.RBDPool, &rbd.RadosUser, &rbd.Keyring)
	}
}

func phaseOrTerminating(obj Object, phase string) string {
	if obj.GetDeletionTimestamp() != nil {
		return "Terminating"
	}
	return phase
}

func accessModesText(modes []corev1.PersistentVolumeAccessMode) string {
	var short []string
	for _, mode := range [...][2]string{{"ReadWriteOnce", "RWO"}, {"ReadOnlyMany", "ROX"}, {"ReadWriteMany", "RWX"}, {"ReadWriteOncePod", "RWOP"}} {
		if slices.Contains(modes, corev1.PersistentVolumeAccessMode(mode[0])) {
			short = append(short, mode[1])
		}
	}
	return strings.Join(short, ",")
}
