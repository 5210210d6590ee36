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
	firstSetUpRetry  = 500 * time.Millisecond
	latestSetUpRetry = 122 * time.Second
)

// setUp mounts the pod's volumes and gives it an address. It reports whether containers can run.
func (s *sync) setUp() bool {
	run := s.run
	if run.Address.IsValid() {
		return true
	}
	if run.SandboxAt.IsZero() || run.Interrupted {
		if !s.mountVolumes() {
			return s.retrySetUp()
		}
		run.SandboxAt = s.now.Add(s.jitter(5, 15, "sandbox"))
		s.checkPullSecrets()
		s.recover()
	}
	if !s.reached(run.SandboxAt, true) {
		return false
	}
	if err := s.checkSandbox(); err != nil {
		s.events.Warning(s.pod, "FailedCreatePodSandBox", "Failed to create pod sandbox: "+err.Error())
		return s.retrySetUp()
	}
	if run.Address = s.machine.Address; !s.pod.Spec.HostNetwork {
		var err error
		if run.Address, err = s.machine.allocate(s.Network); err != nil {
			s.events.Warning(s.pod, "FailedCreatePodSandBox", "Failed to create pod sandbox: "+err.Error())
			return s.retrySetUp()
		}
	}
	s.openSandbox()
	return true
}

func (s *sync) checkSandbox() error {
	const longestHostname = 64
	if name := hostnameOf(s.pod); len(name) > longestHostname && !s.pod.Spec.HostNetwork {
		return fmt.Errorf("failed to construct FQDN from pod hostname and cluster domain, FQDN %s is too long (%d characters is the max, %d characters requested)",
			name, longestHostname, len(name))
	}
	if s.pod.Spec.RuntimeClassName == nil {
		return nil
	}
	// The handlers are those that kind configures.
	class, exists := control.ViewOf[*nodev1.RuntimeClass](s.env, kinds.RuntimeClass).Named("", *s.pod.Spec.RuntimeClassName)
	if exists && class.Handler != "runc" && class.Handler != "test-handler" {
		return fmt.Errorf("rpc error: code = Unknown desc = failed to get sandbox runtime: no runtime for %q is configured", class.Handler)
	}
	return nil
}

func (s *sync) retrySetUp() bool {
	s.reached(s.now.Add(control.Backoff(firstSetUpRetry, latestSetUpRetry, s.run.SetUpFailures)), false)
	s.run.SetUpFailures++
	return false
}

// recover readies a pod to start over, init containers first, after its node has come back.
func (s *sync) recover() {
	if !s.run.Interrupted {
		return
	}
	s.run.Interrupted = false
	s.events.Normal(s.pod, "SandboxChanged", "Pod sandbox changed, it will be killed and re-created.")
	for _, slot := range s.run.Slots {
		slot.Tried = false
	}
	for i := range s.pod.Spec.InitContainers {
		if c := s.initContainer(i); c.Current != nil && s.pod.Spec.RestartPolicy != corev1.RestartPolicyNever {
			c.Outdated = true
		}
	}
}

func (s *sync) openSandbox() {
	run := s.run
	run.sandbox = &containers.Sandbox{
		Keeper: keeper{run}, Tasks: s.env.Tasks, Clock: s.env.Clock, Pod: s.pod.Name, Hostname: hostnameOf(s.pod),
		SharedProcesses: ptr.Deref(s.pod.Spec.ShareProcessNamespace, false),
	}
	s.openVolumes()
	if run.Address.IsValid() && run.Ended.IsZero() {
		run.host = s.machine.host.AddPod(run.Key, run.Address)
		run.host.Changed, run.sandbox.Host = keeper{run}.Changed, run.host
	}
}

// resume rebuilds what a saved state does not hold. Probes and hooks that were under way start again.
func (s *sync) resume() error {
	if !s.run.Address.IsValid() && !s.run.Interrupted && s.run.SandboxAt.IsZero() {
		return nil
	}
	s.openSandbox()
	for _, slot := range s.run.Slots {
		for _, c := range []*containers.Container{slot.Previous, slot.Current} {
			if c == nil {
				continue
			}
			ref, err := s.Images.Parse(c.Image)
			if err != nil {
				return err
			}
			s.run.sandbox.Resume(c, s.Images.Model(ref))
		}
		if slot.Current.IsRunning() {
			s.queue.Add(s.run.Key)
		}
	}
	return nil
}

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

func hostsFile(pod *corev1.Pod, address string) string {
	names, _, _ := strings.Cut(hostnameOf(pod), "."+pod.Spec.Subdomain+"."+pod.Namespace)
	if pod.Spec.Subdomain != "" {
		names = fullName(pod, names) + "\t" + names
	}
	text := "# Kubernetes-managed hosts file.\n127.0.0.1\tlocalhost\n::1\tlocalhost ip6-localhost ip6-loopback\nfe00::0\tip6-localnet\n" +
		"fe00::0\tip6-mcastprefix\nfe00::1\tip6-allnodes\nfe00::2\tip6-allrouters\n" + address + "\t" + names + "\n"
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

func resolverFile(pod *corev1.Pod) string {
	var servers, search, options []string
	switch policy := pod.Spec.DNSPolicy; {
	case policy == corev1.DNSClusterFirst && !pod.Spec.HostNetwork || policy == corev1.DNSClusterFirstWithHostNet:
		servers, options = []string{network.NameServer}, []string{"ndots:5"}
		search = []string{pod.Namespace + ".svc." + network.Domain, "svc." + network.Domain, network.Domain}
	case policy != corev1.DNSNone:
		servers = []string{network.Gateway}
	}
	if extra := pod.Spec.DNSConfig; extra != nil {
		servers, search = append(servers, extra.Nameservers...), append(search, extra.Searches...)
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
