package kubelet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/guest/containers"
	"github.com/starkube/starkube/cluster/internal/node/network"
)

const (
	initialSetUpRetry = 500 * time.Millisecond
	maxSetUpRetry     = 122 * time.Second
)

// ensureSandbox mounts the pod's volumes and, a moment later, creates its sandbox. It reports whether containers can run.
func (s *podSync) ensureSandbox() bool {
	state := s.state
	if state.Address.IsValid() {
		return true
	}
	if state.SandboxAt.IsZero() || state.SandboxLost {
		if !s.mountVolumes() {
			s.retrySetUp()
			return false
		}
		state.SandboxAt = s.now.Add(s.jitter(5, 15, "sandbox"))
		s.checkPullSecrets()
		s.resetAfterReboot()
	}
	if !s.reached(state.SandboxAt, busy) {
		return false
	}
	if err := s.createSandbox(); err != nil {
		s.events.Warning(s.pod, "FailedCreatePodSandBox", "Failed to create pod sandbox: "+err.Error())
		s.retrySetUp()
		return false
	}
	return true
}

// createSandbox gives the pod an IP, which with hostNetwork is the node's, and connects it.
func (s *podSync) createSandbox() error {
	if err := s.checkSandbox(); err != nil {
		return err
	}
	address := s.machine.Address
	if !s.pod.Spec.HostNetwork {
		var err error
		address, err = s.machine.allocate(s.Network)
		if err != nil {
			return err
		}
	}
	s.state.Address = address
	s.openSandbox()
	return nil
}

// checkSandbox returns the error with which a container runtime would refuse to create the sandbox.
func (s *podSync) checkSandbox() error {
	const longestHostname = 64
	if name := hostnameOf(s.pod); len(name) > longestHostname && !s.pod.Spec.HostNetwork {
		return fmt.Errorf("failed to construct FQDN from pod hostname and cluster domain, "+
			"FQDN %s is too long (%d characters is the max, %d characters requested)",
			name, longestHostname, len(name))
	}
	if security := s.pod.Spec.SecurityContext; security != nil {
		if err := checkSELinuxLevel(security.SELinuxOptions); err != nil {
			o := security.SELinuxOptions
			return fmt.Errorf("rpc error: code = Unknown desc = failed to generate sandbox container spec: "+
				"failed to init selinux options &SELinuxOption{User:%s,Role:%s,Type:%s,Level:%s,}: %w", o.User, o.Role, o.Type, o.Level, err)
		}
	}
	if s.pod.Spec.RuntimeClassName == nil {
		return nil
	}
	// The handlers are those that kind configures.
	class, exists := control.ViewOf[*nodev1.RuntimeClass](s.env, kinds.RuntimeClass).Named("", *s.pod.Spec.RuntimeClassName)
	if exists && class.Handler != "runc" && class.Handler != "test-handler" {
		return fmt.Errorf("rpc error: code = Unknown desc = failed to get sandbox runtime: no runtime for %q is configured",
			class.Handler)
	}
	return nil
}

// retrySetUp has the pod synced again after a delay that grows with each failure.
func (s *podSync) retrySetUp() {
	s.requeueAt(s.now.Add(control.Backoff(initialSetUpRetry, maxSetUpRetry, s.state.SetUpFailures)), idle)
	s.state.SetUpFailures++
}

// resetAfterReboot readies a pod to start over, init containers first, after its node has come back.
func (s *podSync) resetAfterReboot() {
	if !s.state.SandboxLost {
		return
	}
	s.state.SandboxLost = false
	s.events.Normal(s.pod, "SandboxChanged", "Pod sandbox changed, it will be killed and re-created.")
	for _, cs := range s.state.Containers {
		cs.StartAttempted = false
	}
	for i := range s.pod.Spec.InitContainers {
		if c := s.initContainer(i); c.Current != nil && s.pod.Spec.RestartPolicy != corev1.RestartPolicyNever {
			c.MustRestart = true
		}
	}
}

// openSandbox creates the runtime's side of the sandbox, and connects it to the network.
func (s *podSync) openSandbox() {
	state := s.state
	state.sandbox = &containers.Sandbox{
		Keeper:          runtimeView{podState: state},
		Tasks:           s.env.Tasks,
		Clock:           s.env.Clock,
		Lookups:         &s.lookups,
		Pod:             s.pod.Name,
		Hostname:        hostnameOf(s.pod),
		SharedProcesses: ptr.Deref(s.pod.Spec.ShareProcessNamespace, false),
	}
	s.openVolumes()
	if state.Address.IsValid() && state.TerminatedAt.IsZero() {
		state.host = s.machine.host.AddPod(state.Key, state.Address)
		state.host.Changed = runtimeView{podState: state}.Changed
		state.sandbox.Host = state.host
	}
}

// resume rebuilds what a saved state does not hold. Probes and hooks that were under way start again.
func (s *podSync) resume() error {
	if !s.state.Address.IsValid() && !s.state.SandboxLost && s.state.SandboxAt.IsZero() {
		return nil
	}
	s.openSandbox()
	for _, cs := range s.state.Containers {
		for _, c := range []*containers.Container{cs.Previous, cs.Current} {
			if c == nil {
				continue
			}
			ref, err := s.Images.Parse(c.Image)
			if err != nil {
				return err
			}
			s.state.sandbox.Resume(c, s.Images.Model(ref))
		}
		if cs.Current.IsRunning() {
			s.queue.Add(s.state.Key)
		}
	}
	return nil
}

// hostnameOf returns the host name that the pod's containers see.
func hostnameOf(pod *corev1.Pod) string {
	name := strings.TrimRight(pod.Name[:min(len(pod.Name), 63)], "-.")
	switch {
	case pod.Spec.HostNetwork:
		return pod.Spec.NodeName
	case pod.Spec.HostnameOverride != nil:
		return *pod.Spec.HostnameOverride
	case pod.Spec.Subdomain != "" && ptr.Deref(pod.Spec.SetHostnameAsFQDN, false):
		return fullName(pod, cmp.Or(pod.Spec.Hostname, name))
	}
	return cmp.Or(pod.Spec.Hostname, name)
}

func fullName(pod *corev1.Pod, hostname string) string {
	return fmt.Sprintf("%s.%s.%s.svc.%s", hostname, pod.Spec.Subdomain, pod.Namespace, network.Domain)
}

const hostsHeader = "# Kubernetes-managed hosts file.\n" +
	"127.0.0.1\tlocalhost\n" +
	"::1\tlocalhost ip6-localhost ip6-loopback\n" +
	"fe00::0\tip6-localnet\n" +
	"fe00::0\tip6-mcastprefix\n" +
	"fe00::1\tip6-allnodes\n" +
	"fe00::2\tip6-allrouters\n"

// hostsFile returns the pod's /etc/hosts.
func hostsFile(pod *corev1.Pod, address string) string {
	names, _, _ := strings.Cut(hostnameOf(pod), "."+pod.Spec.Subdomain+"."+pod.Namespace)
	if pod.Spec.Subdomain != "" {
		names = fullName(pod, names) + "\t" + names
	}
	text := hostsHeader + address + "\t" + names + "\n"
	if pod.Spec.HostNetwork {
		text = strings.Replace(text, "file.", "file (host network).", 1)
	}
	if len(pod.Spec.HostAliases) > 0 {
		text += "\n# Entries added by HostAliases.\n"
	}
	for _, alias := range pod.Spec.HostAliases {
		text += alias.IP + "\t" + strings.Join(alias.Hostnames, "\t") + "\n"
	}
	return text
}

// resolvConf returns the pod's /etc/resolv.conf, as its dnsPolicy and dnsConfig say.
func resolvConf(pod *corev1.Pod) string {
	var servers, search, options []string
	switch policy := pod.Spec.DNSPolicy; {
	case policy == corev1.DNSClusterFirst && !pod.Spec.HostNetwork || policy == corev1.DNSClusterFirstWithHostNet:
		servers = []string{network.NameServer}
		options = []string{"ndots:5"}
		search = []string{pod.Namespace + ".svc." + network.Domain, "svc." + network.Domain, network.Domain}
	case policy != corev1.DNSNone:
		servers = []string{network.Gateway}
	}
	if extra := pod.Spec.DNSConfig; extra != nil {
		servers = append(servers, extra.Nameservers...)
		search = append(search, extra.Searches...)
		for _, option := range extra.Options {
			options = slices.DeleteFunc(options, func(old string) bool { return strings.HasPrefix(old, option.Name+":") })
			options = append(options, strings.TrimSuffix(option.Name+":"+ptr.Deref(option.Value, ""), ":"))
		}
	}
	var text strings.Builder
	line := func(keyword string, values ...string) {
		if len(values) > 0 {
			fmt.Fprintln(&text, keyword, strings.Join(values, " "))
		}
	}
	line("search", search...)
	for _, server := range servers {
		line("nameserver", server)
	}
	line("options", options...)
	return text.String()
}
