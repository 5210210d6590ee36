package podspec

import (
	"fmt"
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func (a *advice) onVolumes(at *field.Path, volumes []corev1.Volume) {
	for i := range volumes {
		*a = append(*a, RetiredPlugins(at.Index(i), &volumes[i].VolumeSource)...)
		if ephemeral := volumes[i].Ephemeral; ephemeral != nil && ephemeral.VolumeClaimTemplate != nil {
			spec := at.Index(i).Child("ephemeral", "volumeClaimTemplate", "spec")
			*a = append(*a, ClaimWarnings(spec, &ephemeral.VolumeClaimTemplate.Spec)...)
		}
	}
	for _, volume := range volumes {
		switch {
		case volume.ConfigMap != nil:
			a.onOverlaps(volume.Name, fmt.Sprintf("ConfigMap %q", volume.ConfigMap.Name), keyFiles(volume.ConfigMap.Items, ""))
		case volume.Secret != nil:
			a.onOverlaps(volume.Name, fmt.Sprintf("Secret %q", volume.Secret.SecretName), keyFiles(volume.Secret.Items, ""))
		case volume.DownwardAPI != nil:
			a.onOverlaps(volume.Name, "DownwardAPI", fieldFiles(volume.DownwardAPI.Items, ""))
		case volume.Projected != nil:
			a.onProjection(volume.Name, volume.Projected.Sources)
		}
	}
}

// ClaimWarnings warns of a claim's size that is no whole number of bytes.
func ClaimWarnings(at *field.Path, spec *corev1.PersistentVolumeClaimSpec) []string {
	return append(fractionalBytes(at.Child("resources", "requests"), spec.Resources.Requests, corev1.ResourceStorage),
		fractionalBytes(at.Child("resources", "limits"), spec.Resources.Limits, corev1.ResourceStorage)...)
}

// volumeFile is a file of a volume. Only in a projected one does it name its source.
type volumeFile struct{ path, source string }

func (f volumeFile) name() string { return strings.TrimRight(f.path, "/") }

func (f volumeFile) String() string {
	if f.source == "" {
		return fmt.Sprintf("%q", f.name())
	}
	return fmt.Sprintf("%q (%s)", f.name(), f.source)
}

func keyFiles(items []corev1.KeyToPath, source string) (files []volumeFile) {
	for _, item := range items {
		files = append(files, volumeFile{path: item.Path, source: source})
	}
	return files
}

func fieldFiles(items []corev1.DownwardAPIVolumeFile, source string) (files []volumeFile) {
	for _, item := range items {
		files = append(files, volumeFile{path: item.Path, source: source})
	}
	return files
}

func (a *advice) onProjection(volume string, sources []corev1.VolumeProjection) {
	var files []volumeFile
	for _, source := range sources {
		switch {
		case source == corev1.VolumeProjection{}:
			*a = append(*a, fmt.Sprintf("volume %q (Projected) has no sources provided", volume))
		case source.ConfigMap != nil:
			files = append(files, keyFiles(source.ConfigMap.Items, fmt.Sprintf("ConfigMap %q", source.ConfigMap.Name))...)
		case source.Secret != nil:
			files = append(files, keyFiles(source.Secret.Items, fmt.Sprintf("Secret %q", source.Secret.Name))...)
		case source.DownwardAPI != nil:
			files = append(files, fieldFiles(source.DownwardAPI.Items, "DownwardAPI")...)
		case source.ServiceAccountToken != nil:
			files = append(files, volumeFile{path: source.ServiceAccountToken.Path, source: "ServiceAccountToken"})
		}
	}
	a.onOverlaps(volume, "Projected", files)
}

// onOverlaps warns of a volume that puts one file at or below another.
func (a *advice) onOverlaps(volume, description string, files []volumeFile) {
	for i, file := range files {
		for _, earlier := range files[:i] {
			if strings.HasPrefix(file.name()+"/", earlier.name()+"/") || strings.HasPrefix(earlier.name(), file.name()+"/") {
				*a = append(*a, fmt.Sprintf("volume %q (%s): overlapping paths: %s with %s", volume, description, file, earlier))
			}
		}
	}
}

// RetiredPlugins warns of a volume whose plug-in has been removed.
func RetiredPlugins[S corev1.VolumeSource | corev1.PersistentVolumeSource](at *field.Path, source *S) []string {
	var a advice
	for _, plugin := range [...]struct{ field, name, note string }{
		{"PhotonPersistentDisk", "photonPersistentDisk", "v1.11, non-functional in v1.16+"},
		{"GitRepo", "gitRepo", "v1.11, and disabled by default in v1.33+"},
		{"ScaleIO", "scaleIO", "v1.16, non-functional in v1.22+"},
		{"Flocker", "flocker", "v1.22, non-functional in v1.25+"},
		{"StorageOS", "storageOS", "v1.22, non-functional in v1.25+"},
		{"Quobyte", "quobyte", "v1.22, non-functional in v1.25+"},
		{"Glusterfs", "glusterfs", "v1.25, non-functional in v1.26+"},
		{"CephFS", "cephfs", "v1.28, non-functional in v1.31+"},
		{"RBD", "rbd", "v1.28, non-functional in v1.31+"},
	} {
		if value := reflect.ValueOf(source).Elem().FieldByName(plugin.field); value.IsValid() && !value.IsNil() {
			a.add(at.Child(plugin.name), "deprecated in %s", plugin.note)
		}
	}
	return a
}
