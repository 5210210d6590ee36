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
	case !storage.IsSimulated(class.Provisioner):
		c.events.Normal(claim, "ExternalProvisioning",
			fmt.Sprintf("Waiting for a volume to be created either by the external provisioner '%s' "+
				"or manually by the system administrator. If volume creation is delayed, "+
				"please verify that the provisioner is running and correctly registered.", class.Provisioner))
		return nil
	}
	if refusal := storage.ProvisioningRefusal(claim, class); refusal != "" {
		c.events.Warning(claim, "ProvisioningFailed", fmt.Sprintf("failed to provision volume with StorageClass %q: %s", class.Name, refusal))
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
			PersistentVolumeSource:        sourceOf(name, claim, class.Provisioner),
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

func sourceOf(name string, claim *corev1.PersistentVolumeClaim, provisioner string) (source corev1.PersistentVolumeSource) {
	switch provisioner {
	case storage.LocalPathProvisioner:
		source.HostPath = &corev1.HostPathVolumeSource{
			Path: fmt.Sprintf("/var/local-path-provisioner/%s_%s_%s", name, claim.Namespace, claim.Name),
			Type: new(corev1.HostPathDirectoryOrCreate),
		}
	case storage.MinikubeProvisioner:
		source.HostPath = &corev1.HostPathVolumeSource{Path: "/tmp/hostpath-provisioner/" + claim.Namespace + "/" + claim.Name}
	default:
		source.CSI = &corev1.CSIPersistentVolumeSource{Driver: storage.MemoryDriver, VolumeHandle: name}
	}
	return source
}
