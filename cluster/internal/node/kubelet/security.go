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
	"github.com/starkube/starkube/internal/lazy"
)

// applyPrivileges sets the container's capabilities, seccomp filter and no_new_privs. ALL is added and dropped first,
// and then the capabilities that are named.
func (s *podSync) applyPrivileges(own *corev1.SecurityContext, user *files.User) {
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
	addAll, addNamed := splitCapabilities(own.Capabilities.Add)
	dropAll, dropNamed := splitCapabilities(own.Capabilities.Drop)
	set = (set | addAll) &^ dropAll
	set = (set | addNamed) &^ dropNamed
	user.SetBounding(set)
}

// splitCapabilities returns what ALL stands for if it is in the list, and the capabilities that are named one by one.
func splitCapabilities(names []corev1.Capability) (all, named files.Capabilities) {
	for _, name := range names {
		if set := files.CapabilityNamed(string(name)); set == files.AllCapabilities {
			all = set
		} else {
			named |= set
		}
	}
	return all, named
}

func (s *podSync) seccompProfile(own *corev1.SecurityContext) (profile *corev1.SeccompProfile) {
	if s.pod.Spec.SecurityContext != nil {
		profile = s.pod.Spec.SecurityContext.SeccompProfile
	}
	if own == nil {
		return profile
	}
	return cmp.Or(own.SeccompProfile, profile)
}

// checkSeccompProfile fails if the container names a profile that is not on its node's disk.
func (s *podSync) checkSeccompProfile(c container) error {
	profile := s.seccompProfile(c.SecurityContext)
	if profile == nil || profile.LocalhostProfile == nil {
		return nil
	}
	file := path.Join("/var/lib/kubelet/seccomp", *profile.LocalhostProfile)
	if s.machine.Disk.Root().Find(file) != nil {
		return nil
	}
	return fmt.Errorf("failed to create containerd container: cannot load seccomp profile %q: "+
		"open %[1]s: no such file or directory", file)
}

var seLinuxLevel = lazy.Regexp(`^s\d(-s\d)?(:c\d{1,4}(\.c\d{1,4})?(,c\d{1,4}(\.c\d{1,4})?)*)?$`)

// checkSELinuxLevel is the runtime's check, which it makes even on a node without SELinux.
func checkSELinuxLevel(options *corev1.SELinuxOptions) error {
	if options == nil || options.Level == "" || seLinuxLevel().MatchString(options.Level) {
		return nil
	}
	return fmt.Errorf("the format of 'level' %q is not correct", options.Level)
}

// checkSecurityOptions fails if the runtime could not apply the container's SELinux level or seccomp profile.
func (s *podSync) checkSecurityOptions(c container) error {
	if c.SecurityContext != nil {
		if err := checkSELinuxLevel(c.SecurityContext.SELinuxOptions); err != nil {
			return s.specError(c.Name, err)
		}
	}
	return s.checkSeccompProfile(c)
}

// safeSysctls are those that a kubelet allows without being told to.
var safeSysctls = []string{
	"kernel.shm_rmid_forced",
	"net.ipv4.ip_local_port_range",
	"net.ipv4.ip_local_reserved_ports",
	"net.ipv4.ip_unprivileged_port_start",
	"net.ipv4.ping_group_range",
	"net.ipv4.tcp_fin_timeout",
	"net.ipv4.tcp_keepalive_intvl",
	"net.ipv4.tcp_keepalive_probes",
	"net.ipv4.tcp_keepalive_time",
	"net.ipv4.tcp_rmem",
	"net.ipv4.tcp_syncookies",
	"net.ipv4.tcp_wmem",
}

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
