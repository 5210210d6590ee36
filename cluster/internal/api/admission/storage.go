package admission

import (
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
)

// The finalizers that keep storage from being deleted while it is in use.
const (
	ClaimProtection  = "kubernetes.io/pvc-protection"
	VolumeProtection = "kubernetes.io/pv-protection"
)

// DefaultStorageClass returns the newest class that is marked as the default, or nil.
func (c *Chain) DefaultStorageClass() *storagev1.StorageClass {
	class, _ := c.storageClasses.newestDefault().(*storagev1.StorageClass)
	return class
}

func (c *Chain) defaultStorageClass(r *Request) error {
	claim, ok := created[*corev1.PersistentVolumeClaim](r)
	if !ok || claim.Spec.StorageClassName != nil || claim.Annotations[corev1.BetaStorageClassAnnotation] != "" {
		return nil
	}
	if class := c.DefaultStorageClass(); class != nil {
		claim.Spec.StorageClassName = ptr.To(class.Name)
	}
	return nil
}

func (c *Chain) protectStorage(r *Request) error {
	var finalizer string
	switch r.Kind {
	case kinds.PersistentVolumeClaim:
		finalizer = ClaimProtection
	case kinds.PersistentVolume:
		finalizer = VolumeProtection
	}
	if finalizer != "" && r.Old == nil && !slices.Contains(r.Object.GetFinalizers(), finalizer) {
		r.Object.SetFinalizers(append(r.Object.GetFinalizers(), finalizer))
	}
	return nil
}

func (c *Chain) requireExpandableClass(r *Request) error {
	old, ok := r.Old.(*corev1.PersistentVolumeClaim)
	if !ok {
		return nil
	}
	wanted := r.Object.(*corev1.PersistentVolumeClaim).Spec.Resources.Requests.Storage()
	if wanted.Cmp(*old.Spec.Resources.Requests.Storage()) <= 0 {
		return nil
	}
	if old.Status.Phase != corev1.ClaimBound {
		return r.forbid(errors.New("Only bound persistent volume claims can be expanded"))
	}
	class, ok := get[*storagev1.StorageClass](c, kinds.StorageClass, "", ptr.Deref(old.Spec.StorageClassName, ""))
	if !ok || !ptr.Deref(class.AllowVolumeExpansion, false) {
		return r.forbid(errors.New("only dynamically provisioned pvc can be resized " +
			"and the storageclass that provisions the pvc must support resize"))
	}
	return nil
}
