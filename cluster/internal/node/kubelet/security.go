package kubelet

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/guest/files"
)

// confine works out the container's capabilities: ALL is added, then dropped, and then the named ones likewise.
func (s *sync) confine(own *corev1.SecurityContext, user *files.User) {
	user.NoNewPrivileges = !ptr.Deref(own.AllowPrivilegeEscalation, true)
	if ptr.Deref(own.Privileged, false) {
		user.SetBounding(files.AllCapabilities)
		return
	}
	profile := s.seccompProfile(own)
	user.Filtered = profile != nil && profile.Type != corev1.SeccompProfileTypeUnconfined
	if own.Capabilities == nil {
		return
	}
	set := user.Bounding()
	for _, all := range []bool{true, false} {
		set = (set | capabilitiesNamed(own.Capabilities.Add, all)) &^ capabilitiesNamed(own.Capabilities.Drop, all)
	}
	user.SetBounding(set)
}

func capabilitiesNamed(names []corev1.Capability, all bool) (set files.Capabilities) {
	for _, name := range names {
		if named := files.CapabilityNamed(string(name)); (named == files.AllCapabilities) == all {
			set |= named
		}
	}
	return set
}

func (s *sync) seccompProfile(own *corev1.SecurityContext) (profile *corev1.SeccompProfile) {
	if s.pod.Spec.SecurityContext != nil {
		profile = s.pod.Spec.SecurityContext.SeccompProfile
	}
	if own == nil {
		return profile
	}
	return cmp.Or(own.SeccompProfile, profile)
}

// checkSeccompProfile fails if the container names a profile that is not on its node's disk.
func (s *sync) checkSeccompProfile(c container) error {
	profile := s.seccompProfile(c.SecurityContext)
	if profile == nil || profile.LocalhostProfile == nil {
		return nil
	}
	file := path.Join("/var/lib/kubelet/seccomp", *profile.LocalhostProfile)
	if s.machine.Disk.Root().Find(file) != nil {
		return nil
	}
	return fmt.Errorf("failed to create containerd container: cannot load seccomp profile %q: open %[1]s: no such file or directory", file)
}

// safeSysctls are those that a kubelet allows without being told to.
var safeSysctls = strings.Fields(`kernel.shm_rmid_forced net.ipv4.ip_local_port_range net.ipv4.tcp_syncookies net.ipv4.ping_group_range
	net.ipv4.ip_unprivileged_port_start net.ipv4.ip_local_reserved_ports net.ipv4.tcp_keepalive_time net.ipv4.tcp_fin_timeout
	net.ipv4.tcp_keepalive_intvl net.ipv4.tcp_keepalive_probes net.ipv4.tcp_rmem net.ipv4.tcp_wmem`)

func admitSysctls(pod *corev1.Pod) (reason, message string) {
	if pod.Spec.SecurityContext == nil {
		return "", ""
	}
	for _, sysctl := range pod.Spec.SecurityContext.Sysctls {
		if !slices.Contains(safeSysctls, strings.ReplaceAll(sysctl.Name, "/", ".")) {
			return "SysctlForbidden", fmt.Sprintf("forbidden sysctl: %q not allowlisted", sysctl.Name)
		}
	}
	return "", ""
}
