package podspec

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/api/kinds/check"
)

// checkWindows refuses the common settings that only Linux has.
func checkWindows(at check.At, spec *corev1.PodSpec) {
	forbid := func(at check.At, set map[string]bool) {
		for _, name := range check.Keys(set) {
			if set[name] {
				at.In(name).Forbidden("cannot be set for a windows pod")
			}
		}
	}
	pod := spec.SecurityContext
	forbid(at, map[string]bool{"hostPID": spec.HostPID, "hostIPC": spec.HostIPC, "shareProcessNamespace": spec.ShareProcessNamespace != nil})
	forbid(at.In("securityContext"), map[string]bool{
		"seLinuxOptions": pod.SELinuxOptions != nil, "seccompProfile": pod.SeccompProfile != nil, "fsGroup": pod.FSGroup != nil,
		"sysctls": len(pod.Sysctls) > 0, "runAsUser": pod.RunAsUser != nil, "runAsGroup": pod.RunAsGroup != nil,
		"supplementalGroups": pod.SupplementalGroups != nil,
	})
	for c, where := range containersOf(spec) {
		own := ptr.Deref(c.SecurityContext, corev1.SecurityContext{})
		forbid(where.in(at).In("securityContext"), map[string]bool{
			"seLinuxOptions": own.SELinuxOptions != nil, "seccompProfile": own.SeccompProfile != nil, "capabilities": own.Capabilities != nil,
			"readOnlyRootFilesystem": own.ReadOnlyRootFilesystem != nil, "privileged": own.Privileged != nil,
			"allowPrivilegeEscalation": own.AllowPrivilegeEscalation != nil, "runAsUser": own.RunAsUser != nil, "runAsGroup": own.RunAsGroup != nil,
		})
	}
}
