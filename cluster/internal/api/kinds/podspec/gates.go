package podspec

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// dropGated removes what Kubernetes 1.34 keeps behind feature gates that are off.
func dropGated(spec *corev1.PodSpec) {
	spec.HostnameOverride = nil
	for c, where := range containersOf(spec) {
		if c.RestartPolicy != nil && (where.list != "initContainers" || *c.RestartPolicy != corev1.ContainerRestartPolicyAlways) {
			c.RestartPolicy = nil
		}
		c.RestartPolicyRules = nil
		if hooks := c.Lifecycle; hooks != nil && hooks.StopSignal != nil {
			if hooks.StopSignal = nil; *hooks == (corev1.Lifecycle{}) {
				c.Lifecycle = nil
			}
		}
		for _, variable := range c.Env {
			if variable.ValueFrom != nil {
				variable.ValueFrom.FileKeyRef = nil
			}
		}
		c.VolumeMounts = slices.DeleteFunc(c.VolumeMounts, func(mount corev1.VolumeMount) bool {
			return slices.ContainsFunc(spec.Volumes, func(v corev1.Volume) bool { return v.Image != nil && v.Name == mount.Name })
		})
	}
	spec.Volumes = slices.DeleteFunc(spec.Volumes, func(v corev1.Volume) bool { return v.Image != nil })
}
