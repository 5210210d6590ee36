package check

import (
	"slices"
	"strings"
)

// The private twin of a pod's spec orders its fields differently, and keeps these in the security context.
const (
	podSpecLayout = `Volumes InitContainers Containers EphemeralContainers RestartPolicy TerminationGracePeriodSeconds
		ActiveDeadlineSeconds DNSPolicy NodeSelector ServiceAccountName AutomountServiceAccountToken NodeName SecurityContext
		ImagePullSecrets Hostname Subdomain SetHostnameAsFQDN Affinity SchedulerName Tolerations HostAliases PriorityClassName
		Priority PreemptionPolicy DNSConfig ReadinessGates RuntimeClassName Overhead EnableServiceLinks
		TopologySpreadConstraints OS SchedulingGates ResourceClaims Resources HostnameOverride`
	podSecurityLayout = `HostNetwork HostPID HostIPC ShareProcessNamespace HostUsers SELinuxOptions WindowsOptions RunAsUser
		RunAsGroup RunAsNonRoot SupplementalGroups SupplementalGroupsPolicy FSGroup FSGroupChangePolicy Sysctls SeccompProfile
		AppArmorProfile SELinuxChangePolicy`
)

// newerFields are in the libraries' types, but not in Kubernetes 1.34.
var newerFields = []string{
	"EmptyDirVolumeSource.Mode", "VolumeMount.BindMountOptions", "HTTPGetAction.Protocol", "GRPCAction.Mode",
	"ConfigMapVolumeSource.DefaultUser", "SecretVolumeSource.DefaultUser", "ProjectedVolumeSource.DefaultUser",
	"DownwardAPIVolumeSource.DefaultUser", "ServiceAccountTokenProjection.User", "KeyToPath.User", "DownwardAPIVolumeFile.User",
}

// asPodSpec rearranges the members of a pod's spec into those of its twin.
func (list members) asPodSpec() members {
	context := &list[list.find("SecurityContext")]
	own, _ := context.value.(members)
	context.value = slices.Concat(own, list).pick(podSecurityLayout)
	return list.pick(podSpecLayout)
}

func (list members) find(name string) int {
	return slices.IndexFunc(list, func(m member) bool { return m.name == name })
}

func (list members) pick(layout string) (picked members) {
	for name := range strings.FieldsSeq(layout) {
		if i := list.find(name); i >= 0 {
			picked = append(picked, list[i])
		}
	}
	return picked
}
