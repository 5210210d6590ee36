package podspec

import (
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/starkube/starkube/cluster/internal/api/kinds/check"
)

// checkVolumes returns the volumes that are valid. The others count as missing for the containers that mount them.
func checkVolumes(list check.At, volumes []corev1.Volume) (valid []*corev1.Volume) {
	var names check.Seen[string]
	for i := range volumes {
		volume, at, before := &volumes[i], list.Index(i), list.Count()
		checkVolumeSource(at, &volume.VolumeSource)
		if name := at.In("name"); name.Present(volume.Name) {
			name.DNSLabel(volume.Name)
		}
		if names.Has(volume.Name) {
			at.In("name").Duplicate(volume.Name)
		}
		if list.Count() == before {
			names.Again(volume.Name)
			valid = append(valid, volume)
		}
	}
	return valid
}

func checkVolumeSource(at check.At, v *corev1.VolumeSource) {
	choice := at.Choose("may not specify more than 1 volume type")
	if choice.Takes("emptyDir", v.EmptyDir != nil) && v.EmptyDir.SizeLimit != nil && v.EmptyDir.SizeLimit.Sign() < 0 {
		at.In("emptyDir", "sizeLimit").Forbidden("SizeLimit field must be a valid resource quantity")
	}
	if choice.Takes("hostPath", v.HostPath != nil) {
		CheckHostPath(at.In("hostPath"), v.HostPath)
	}
	if choice.Takes("gitRepo", v.GitRepo != nil) {
		at.In("gitRepo", "repository").Present(v.GitRepo.Repository)
	}
	if choice.Takes("gcePersistentDisk", v.GCEPersistentDisk != nil) {
		at.In("persistentDisk", "pdName").Present(v.GCEPersistentDisk.PDName)
	}
	if choice.Takes("awsElasticBlockStore", v.AWSElasticBlockStore != nil) {
		at.In("awsElasticBlockStore", "volumeID").Present(v.AWSElasticBlockStore.VolumeID)
	}
	if choice.Takes("secret", v.Secret != nil) {
		at.In("secret", "secretName").Present(v.Secret.SecretName)
		checkKeyFiles(at.In("secret"), v.Secret.DefaultMode, v.Secret.Items)
	}
	if choice.Takes("nfs", v.NFS != nil) {
		CheckNFS(at.In("nfs"), v.NFS)
	}
	choice.Takes("iscsi", v.ISCSI != nil)
	choice.Takes("glusterfs", v.Glusterfs != nil)
	choice.Takes("flocker", v.Flocker != nil)
	if choice.Takes("persistentVolumeClaim", v.PersistentVolumeClaim != nil) {
		at.In("persistentVolumeClaim", "claimName").Present(v.PersistentVolumeClaim.ClaimName)
	}
	choice.Takes("rbd", v.RBD != nil)
	choice.Takes("cinder", v.Cinder != nil)
	choice.Takes("cephFS", v.CephFS != nil)
	if choice.Takes("downwarAPI", v.DownwardAPI != nil) { // as the server spells it
		checkMode(at.In("downwardAPI", "defaultMode"), v.DownwardAPI.DefaultMode)
		for _, file := range v.DownwardAPI.Items {
			checkDownwardFile(at.In("downwardAPI"), file)
		}
	}
	choice.Takes("fc", v.FC != nil)
	choice.Takes("flexVolume", v.FlexVolume != nil)
	if choice.Takes("configMap", v.ConfigMap != nil) {
		at.In("configMap", "name").Present(v.ConfigMap.Name)
		checkKeyFiles(at.In("configMap"), v.ConfigMap.DefaultMode, v.ConfigMap.Items)
	}
	choice.Takes("azureFile", v.AzureFile != nil)
	choice.Takes("vsphereVolume", v.VsphereVolume != nil)
	choice.Takes("azureDisk", v.AzureDisk != nil)
	if choice.Takes("projected", v.Projected != nil) {
		checkProjected(at.In("projected"), v.Projected)
	}
	if choice.Takes("csi", v.CSI != nil) {
		CheckDriverName(at.In("csi", "driver"), v.CSI.Driver)
	}
	if choice.Takes("ephemeral", v.Ephemeral != nil) {
		if template := v.Ephemeral.VolumeClaimTemplate; template == nil {
			at.In("ephemeral", "volumeClaimTemplate").Required("")
		} else {
			CheckClaim(at.In("ephemeral", "volumeClaimTemplate", "spec"), &template.Spec)
		}
	}
	choice.Takes("image", v.Image != nil)
}

// CheckHostPath checks a folder or file of the node.
func CheckHostPath(at check.At, source *corev1.HostPathVolumeSource) {
	if at.In("path").Present(source.Path) {
		at.In("path").NoBacksteps(source.Path)
		check.OptionalOneOf(at.In("type"), source.Type,
			"", "BlockDevice", "CharDevice", "Directory", "DirectoryOrCreate", "File", "FileOrCreate", "Socket")
	}
}

// CheckNFS checks an NFS export.
func CheckNFS(at check.At, source *corev1.NFSVolumeSource) {
	at.In("server").Present(source.Server)
	at.In("path").Present(source.Path)
	if !path.IsAbs(source.Path) {
		at.In("path").Invalid(source.Path, "must be an absolute path")
	}
}

// CheckDriverName checks the name of a CSI driver, in which capitals are allowed.
func CheckDriverName(at check.At, name string) {
	at.Present(name)
	if len(name) > 63 {
		at.TooLong(63)
	}
	at.Faults(name, check.SubdomainName(strings.ToLower(name), false))
}

func checkMode(at check.At, mode *int32) {
	if mode != nil && (*mode < 0 || *mode > 0o777) {
		at.Invalid(*mode, "must be a number between 0 and 0777 (octal), both inclusive")
	}
}

func checkFilePath(at check.At, file string) {
	at.Present(file)
	at.RelativePath(file)
	if strings.HasPrefix(file, "..") && !strings.HasPrefix(file, "../") {
		at.Invalid(file, "must not start with '..'")
	}
}

func checkKeyFiles(source check.At, defaultMode *int32, files []corev1.KeyToPath) {
	checkMode(source.In("defaultMode"), defaultMode)
	for i, file := range files {
		at := source.In("items").Index(i)
		at.In("key").Present(file.Key)
		checkFilePath(at.In("path"), file.Path)
		checkMode(at.In("mode"), file.Mode)
	}
}

func checkDownwardFile(at check.At, file corev1.DownwardAPIVolumeFile) {
	checkFilePath(at.In("path"), file.Path)
	switch {
	case file.FieldRef != nil:
		checkFieldRef(at.In("fieldRef"), file.FieldRef, fileFields)
		if file.ResourceFieldRef != nil {
			at.Invalid("resource", "fieldRef and resourceFieldRef can not be specified simultaneously")
		}
	case file.ResourceFieldRef != nil:
		checkResourceRef(at.In("resourceFieldRef"), file.ResourceFieldRef, true)
	default:
		at.Required("one of fieldRef and resourceFieldRef is required")
	}
	checkMode(at.In("mode"), file.Mode)
}

func checkProjected(volume check.At, projected *corev1.ProjectedVolumeSource) {
	checkMode(volume.In("defaultMode"), projected.DefaultMode)
	var paths check.Seen[string]
	occupy := func(file, source string) {
		if file != "" && paths.Again(file) {
			volume.Invalid(source, "conflicting duplicate paths")
		}
	}
	checkKeys := func(at check.At, name string, files []corev1.KeyToPath) {
		at.In("name").Present(name)
		checkKeyFiles(at, nil, files)
		for _, file := range files {
			occupy(file.Path, name)
		}
	}
	for i, part := range projected.Sources {
		at := volume.In("sources").Index(i)
		if part.Secret != nil {
			checkKeys(at.In("secret"), part.Secret.Name, part.Secret.Items)
		}
		if part.ConfigMap != nil {
			checkKeys(at.In("configMap"), part.ConfigMap.Name, part.ConfigMap.Items)
		}
		if part.DownwardAPI != nil {
			for _, file := range part.DownwardAPI.Items {
				checkDownwardFile(at.In("downwardAPI"), file)
				occupy(file.Path, file.Path)
			}
		}
		if token := part.ServiceAccountToken; token != nil {
			if seconds := *token.ExpirationSeconds; seconds < 600 {
				at.In("serviceAccountToken", "expirationSeconds").Invalid(seconds, "may not specify a duration less than 10 minutes")
			} else if seconds > 1<<32 {
				at.In("serviceAccountToken", "expirationSeconds").Invalid(seconds, "may not specify a duration larger than 2^32 seconds")
			}
			if token.Path == "" {
				volume.In("path").Required("")
			}
		}
		if check.CountSet(part.Secret != nil, part.ConfigMap != nil, part.DownwardAPI != nil, part.ServiceAccountToken != nil) > 1 {
			at.Forbidden("may not specify more than 1 volume type per source")
		}
	}
}
