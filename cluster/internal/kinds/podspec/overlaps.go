package podspec

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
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
