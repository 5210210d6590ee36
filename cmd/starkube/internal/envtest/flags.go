package envtest

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
)

// settings is what kube-apiserver's flags ask for.
type settings struct {
	// values holds the last value of each flag.
	values map[string]string
	// disabledPlugins gathers the admission plug-ins of every use of its flag.
	disabledPlugins []string
	// warnings name the flags that would change behaviour, and are ignored.
	warnings []string
}

// The flags that are followed, and those that change nothing which a client can see.
var (
	followedFlags = strings.Fields(`anonymous-auth bind-address cert-dir client-ca-file secure-port service-cluster-ip-range
		tls-cert-file tls-private-key-file token-auth-file`)
	harmlessFlags = strings.Fields(`advertise-address etcd-prefix etcd-servers insecure-bind-address logging-format
		max-mutating-requests-inflight max-requests-inflight profiling service-account-issuer service-account-key-file
		service-account-signing-key-file shutdown-delay-duration v vmodule`)
)

// usualPlugins are the admission plug-ins that always run here.
var usualPlugins = strings.Fields(`CertificateApproval CertificateSigning CertificateSubjectRestriction DefaultIngressClass
	DefaultStorageClass DefaultTolerationSeconds LimitRanger MutatingAdmissionWebhook NamespaceLifecycle PersistentVolumeClaimResize
	PodSecurity Priority ResourceQuota RuntimeClass ServiceAccount StorageObjectInUseProtection TaintNodesByCondition
	ValidatingAdmissionPolicy ValidatingAdmissionWebhook`)

// readFlags takes --name=value, --name value and --name. The flags are too many to declare, and differ between versions.
func readFlags(args []string) settings {
	s := settings{values: map[string]string{}}
	args = slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "" })
	for len(args) > 0 {
		name, value, isAttached := strings.Cut(strings.TrimLeft(args[0], "-"), "=")
		args = args[1:]
		switch {
		case isAttached:
		case len(args) > 0 && !strings.HasPrefix(args[0], "-"):
			value, args = args[0], args[1:]
		default:
			value = "true"
		}
		s.values[name] = value
		if name == "disable-admission-plugins" {
			s.disabledPlugins = append(s.disabledPlugins, strings.Split(value, ",")...)
		}
		if !isSimulated(name, value) {
			s.warnings = append(s.warnings, fmt.Sprintf("starkube ignores kube-apiserver's --%s=%s", name, value))
		}
	}
	return s
}

func isSimulated(name, value string) bool {
	isAmong := func(allowed ...string) bool {
		return !slices.ContainsFunc(strings.Split(value, ","), func(item string) bool { return item != "" && !slices.Contains(allowed, item) })
	}
	switch name {
	case "allow-privileged":
		return value == "true"
	case "insecure-port":
		return value == "0"
	case "authorization-mode":
		return isAmong("RBAC")
	case "enable-admission-plugins":
		return isAmong(usualPlugins...)
	case "disable-admission-plugins":
		return isAmong("ServiceAccount")
	case "service-cluster-ip-range":
		_, isIPv4 := parseServiceRange(value)
		return isIPv4
	}
	return slices.Contains(followedFlags, name) || slices.Contains(harmlessFlags, name)
}

// parseServiceRange returns kube-apiserver's default for anything but one IPv4 range.
func parseServiceRange(text string) (_ netip.Prefix, ok bool) {
	prefix, err := netip.ParsePrefix(text)
	if err != nil || !prefix.Addr().Is4() || prefix.Bits() < 12 || prefix.Bits() > 29 {
		return netip.MustParsePrefix("10.0.0.0/24"), false
	}
	return prefix.Masked(), true
}
