package persistentvolume

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/control/storage"
)

const (
	// provisioner makes the volumes of the class "standard".
	provisioner = "starkube/memory"
	// LocalPathProvisioner and MinikubeProvisioner are simulated as well, so that classes written for kind and minikube work.
	LocalPathProvisioner = "rancher.io/local-path"
	MinikubeProvisioner  = "k8s.io/minikube-hostpath"
)

// StandardClass is the default class of a new cluster.
func StandardClass() *storagev1.StorageClass {
	return &storagev1.StorageClass{
		ObjectMeta: metav1.ObjectMeta{
			Name:        "standard",
			Annotations: map[string]string{"storageclass.kubernetes.io/is-default-class": "true"},
		},
		Provisioner:          provisioner,
		AllowVolumeExpansion: ptr.To(true),
	}
}

// isSimulated reports whether this controller does the work of a provisioner.
func isSimulated(name string) bool {
	return name == provisioner || name == LocalPathProvisioner || name == MinikubeProvisioner
}

// provision creates a volume for the claim and binds it, or says in an event why it cannot.
func (c *controller) provision(claim *corev1.PersistentVolumeClaim, className string) error {
	class, ok := c.ClassOf(claim)
	switch {
	case !ok:
		c.events.Warning(claim, "ProvisioningFailed", fmt.Sprintf("storageclass.storage.k8s.io %q not found", className))
		return nil
	case class.Provisioner == storagehelpers.NotSupportedProvisioner:
		c.events.Warning(claim, "ProvisioningFailed", "no volume plugin matched name: "+class.Provisioner)
		return nil
	case claim.Annotations[storagehelpers.AnnStorageProvisioner] != class.Provisioner:
		_, err := c.Claims.Edit(claim, func(claim *corev1.PersistentVolumeClaim) {
			metav1.SetMetaDataAnnotation(&claim.ObjectMeta, storagehelpers.AnnStorageProvisioner, class.Provisioner)
			metav1.SetMetaDataAnnotation(&claim.ObjectMeta, storagehelpers.AnnBetaStorageProvisioner, class.Provisioner)
		})
		return err
	case !isSimulated(class.Provisioner):
		c.events.Normal(claim, "ExternalProvisioning",
			fmt.Sprintf("Waiting for a volume to be created either by the external provisioner '%s' "+
				"or manually by the system administrator. If volume creation is delayed, "+
				"please verify that the provisioner is running and correctly registered.", class.Provisioner))
		return nil
	case claim.Spec.Selector != nil:
		c.events.Warning(claim, "ProvisioningFailed",
			fmt.Sprintf("failed to provision volume with StorageClass %q: claim.Spec.Selector is not supported", class.Name))
		return nil
	}
	volume, err := c.Volumes.Create(newVolume(claim, class))
	if err != nil {
		return err
	}
	c.events.Normal(claim, "ProvisioningSucceeded",
		fmt.Sprintf("Successfully provisioned volume %s using %s", volume.Name, class.Provisioner))
	return c.Bind(claim, volume)
}

// newVolume returns a volume for the claim. Every node can mount it, unless the scheduler has selected one.
func newVolume(claim *corev1.PersistentVolumeClaim, class *storagev1.StorageClass) *corev1.PersistentVolume {
	name := "pvc-" + string(claim.UID)
	volume := &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{
			Name:        name,
			Annotations: map[string]string{storagehelpers.AnnDynamicallyProvisioned: class.Provisioner},
		},
		Spec: corev1.PersistentVolumeSpec{
			Capacity: corev1.ResourceList{
				corev1.ResourceStorage: claim.Spec.Resources.Requests.Storage().DeepCopy(),
			},
			AccessModes:                   slices.Clone(claim.Spec.AccessModes),
			VolumeMode:                    claim.Spec.VolumeMode,
			ClaimRef:                      storage.ClaimRef(claim),
			StorageClassName:              class.Name,
			MountOptions:                  slices.Clone(class.MountOptions),
			PersistentVolumeReclaimPolicy: ptr.Deref(class.ReclaimPolicy, corev1.PersistentVolumeReclaimDelete),
			PersistentVolumeSource: corev1.PersistentVolumeSource{
				CSI: &corev1.CSIPersistentVolumeSource{Driver: "memory.starkube", VolumeHandle: name},
			},
		},
	}
	if node := claim.Annotations[storagehelpers.AnnSelectedNode]; node != "" {
		onNode := corev1.NodeSelectorRequirement{
			Key:      corev1.LabelHostname,
			Operator: corev1.NodeSelectorOpIn,
			Values:   []string{node},
		}
		terms := []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{onNode}}}
		volume.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: terms}}
	}
	return volume
}
