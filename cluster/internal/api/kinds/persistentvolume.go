package kinds

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/api/kinds/check"
	"github.com/starkube/starkube/cluster/internal/api/kinds/podspec"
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
	validate:       validatePersistentVolume,
	validateChange: validatePersistentVolumeChange,
	warnings:       persistentVolumeWarnings,
	columns:        "Name, Capacity, Access Modes, Reclaim Policy, Status, Claim, StorageClass, VolumeAttributesClass, Reason, Age, VolumeMode*",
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

func validatePersistentVolume(root check.At, pv *corev1.PersistentVolume) {
	at, spec := root.In("spec"), &pv.Spec
	if len(spec.AccessModes) == 0 {
		at.In("accessModes").Required("")
	}
	podspec.CheckAccessModes(at.In("accessModes"), spec.AccessModes)
	if len(spec.Capacity) == 0 {
		at.In("capacity").Required("")
	}
	if _, ok := spec.Capacity[corev1.ResourceStorage]; !ok || len(spec.Capacity) > 1 {
		at.In("capacity").Unsupported(spec.Capacity, "storage")
	}
	for _, name := range check.Keys(spec.Capacity) {
		if size := spec.Capacity[name]; size.Sign() <= 0 {
			at.In("capacity").Key(string(name)).Invalid(size.String(), "must be greater than zero")
		}
	}
	check.OneOf(at.In("persistentVolumeReclaimPolicy"), spec.PersistentVolumeReclaimPolicy, "Delete", "Recycle", "Retain")
	if affinity := spec.NodeAffinity; affinity != nil && affinity.Required == nil {
		at.In("nodeAffinity", "required").Required("must specify required node constraints")
	} else if affinity != nil {
		podspec.CheckNodeSelector(at.In("nodeAffinity", "required"), affinity.Required)
	}
	checkPersistentSource(at, spec)
	if spec.HostPath != nil && path.Clean(spec.HostPath.Path) == "/" && spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimRecycle {
		at.In("persistentVolumeReclaimPolicy").Forbidden("may not be 'recycle' for a hostPath mount of '/'")
	}
	if spec.StorageClassName != "" {
		at.In("storageClassName").Subdomain(spec.StorageClassName)
	}
	check.OptionalOneOf(at.In("volumeMode"), spec.VolumeMode, "Block", "Filesystem")
}

func checkPersistentSource(at check.At, spec *corev1.PersistentVolumeSpec) {
	choice := at.Choose("may not specify more than 1 volume type")
	if choice.Takes("hostPath", spec.HostPath != nil) {
		podspec.CheckHostPath(at.In("hostPath"), spec.HostPath)
	}
	if choice.Takes("gcePersistentDisk", spec.GCEPersistentDisk != nil) {
		at.In("persistentDisk", "pdName").Present(spec.GCEPersistentDisk.PDName)
	}
	if choice.Takes("awsElasticBlockStore", spec.AWSElasticBlockStore != nil) {
		at.In("awsElasticBlockStore", "volumeID").Present(spec.AWSElasticBlockStore.VolumeID)
	}
	if choice.Takes("nfs", spec.NFS != nil) {
		podspec.CheckNFS(at.In("nfs"), spec.NFS)
	}
	if choice.Takes("iscsi", spec.ISCSI != nil) {
		at.In("iscsi", "targetPortal").Present(spec.ISCSI.TargetPortal)
		if name := spec.ISCSI.IQN; at.In("iscsi", "iqn").Present(name) && !slices.Contains([]string{"iqn", "eui", "naa"}, name[:min(3, len(name))]) {
			at.In("iscsi", "iqn").Invalid(name, "must be valid format")
		}
	}
	if choice.Takes("local", spec.Local != nil) {
		if at.In("local", "path").Present(spec.Local.Path) {
			at.In("local", "path").NoBacksteps(spec.Local.Path)
		}
		if spec.NodeAffinity == nil {
			at.In("nodeAffinity").Required("Local volume requires node affinity")
		}
	}
	if choice.Takes("csi", spec.CSI != nil) {
		podspec.CheckDriverName(at.In("csi", "driver"), spec.CSI.Driver)
		at.In("csi", "volumeHandle").Present(spec.CSI.VolumeHandle)
	}
	if spec.PersistentVolumeSource == (corev1.PersistentVolumeSource{}) {
		at.Required("must specify a volume type")
	}
}

func validatePersistentVolumeChange(root check.At, pv, old *corev1.PersistentVolume) {
	if source, was := pv.Spec.PersistentVolumeSource, old.Spec.PersistentVolumeSource; !same(source, was) {
		root.In("spec", "persistentvolumesource").Forbidden("spec.persistentvolumesource is immutable after creation\n" + check.Diff(was, source))
	}
	root.In("volumeMode").Immutable(pv.Spec.VolumeMode, old.Spec.VolumeMode)
	if old.Spec.NodeAffinity != nil {
		root.In("nodeAffinity").Immutable(pv.Spec.NodeAffinity, old.Spec.NodeAffinity)
	}
}

func persistentVolumeWarnings(pv, _ *corev1.PersistentVolume) []string {
	warnings := betaClassWarning(pv)
	if _, set := pv.Annotations[corev1.MountOptionAnnotation]; set {
		warnings = append(warnings, "metadata.annotations["+corev1.MountOptionAnnotation+`]: deprecated since v1.31; use "mountOptions" attribute instead`)
	}
	if pv.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimRecycle {
		warnings = append(warnings, "spec.persistentVolumeReclaimPolicy: The Recycle reclaim policy is deprecated. Instead, the recommended approach is to use dynamic provisioning.")
	}
	if affinity := pv.Spec.NodeAffinity; affinity != nil {
		warnings = append(warnings, podspec.NodeSelectorWarnings(field.NewPath("spec", "nodeAffinity", "required"), affinity.Required)...)
	}
	return append(warnings, podspec.RetiredPlugins(field.NewPath("spec"), &pv.Spec.PersistentVolumeSource)...)
}

func betaClassWarning(obj Object) []string {
	if _, set := obj.GetAnnotations()[corev1.BetaStorageClassAnnotation]; !set {
		return nil
	}
	return []string{"metadata.annotations[" + corev1.BetaStorageClassAnnotation + `]: deprecated since v1.8; use "storageClassName" attribute instead`}
}
