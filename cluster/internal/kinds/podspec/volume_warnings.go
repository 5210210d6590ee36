package podspec

import (
	"fmt"
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// onOverlaps warns of a ConfigMap or Secret volume that puts one key's file at or below another's.
func (a *advice) onOverlaps(volumes []corev1.Volume) {
	for _, volume := range volumes {
		var source string
		var items []corev1.KeyToPath
		if volume.ConfigMap != nil {
			source, items = fmt.Sprintf("ConfigMap %q", volume.ConfigMap.Name), volume.ConfigMap.Items
		} else if volume.Secret != nil {
			source, items = fmt.Sprintf("Secret %q", volume.Secret.SecretName), volume.Secret.Items
		}
		for i, item := range items {
			for _, earlier := range items[:i] {
				if strings.HasPrefix(item.Path+"/", earlier.Path+"/") || strings.HasPrefix(earlier.Path, item.Path+"/") {
					*a = append(*a, fmt.Sprintf("volume %q (%s): overlapping paths: %q with %q", volume.Name, source, earlier.Path, item.Path))
				}
			}
		}
	}
}

// RetiredPlugins warns of a volume whose plug-in has been removed.
func RetiredPlugins[S corev1.VolumeSource | corev1.PersistentVolumeSource](at *field.Path, source *S) []string {
	var a advice
	for _, plugin := range [...]struct{ field, name, note string }{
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
