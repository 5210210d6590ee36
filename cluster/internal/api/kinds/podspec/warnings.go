package podspec

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/api/kinds/check"
)

// advice collects warnings about a pod or a template.
type advice []string

func (a *advice) add(at *field.Path, format string, args ...any) {
	*a = append(*a, at.String()+": "+fmt.Sprintf(format, args...))
}

// Warnings lists what is allowed in a pod but is probably a mistake. For a template, root says where it is.
func Warnings(root *field.Path, meta *metav1.ObjectMeta, spec *corev1.PodSpec) []string {
	var a advice
	at := root.Child("spec")
	a.onNodeLabels(at, spec)
	a.onRetiredAnnotations(root, meta.Annotations)
	a.onVolumes(at.Child("volumes"), spec.Volumes)
	var addresses, secrets check.Seen[string]
	for i, alias := range spec.HostAliases {
		if addresses.Again(alias.IP) {
			a.add(at.Child("hostAliases").Index(i).Child("ip"), "duplicate ip %q", alias.IP)
		}
	}
	for i, secret := range spec.ImagePullSecrets {
		if secrets.Again(secret.Name) {
			a.add(at.Child("imagePullSecrets").Index(i).Child("name"), "duplicate name %q", secret.Name)
		}
	}
	for i, secret := range spec.ImagePullSecrets {
		if secret.Name == "" {
			a.add(at.Child("imagePullSecrets").Index(i).Child("name"), `invalid empty name ""`)
		}
	}
	a = append(a, fractionalBytes(at.Child("overhead"), spec.Overhead, corev1.ResourceMemory, corev1.ResourceEphemeralStorage)...)
	if spec.SecurityContext == nil || spec.SecurityContext.SeccompProfile == nil {
		a.onAnnotation(root, meta.Annotations, corev1.SeccompPodAnnotationKey, seccompNote)
	}
	for c, where := range containersOf(spec) {
		a.onProfileAnnotations(root, meta.Annotations, spec, c)
		a.onContainer(at.Child(where.list).Index(where.index), c)
	}
	a.onPorts(at, spec)
	if grace := spec.TerminationGracePeriodSeconds; grace != nil && *grace < 0 {
		a.add(at.Child("terminationGracePeriodSeconds"), "must be >= 0; negative values are invalid and will be treated as 1")
	}
	if spec.Affinity != nil {
		a.onEmptySelectors(at.Child("affinity", "podAffinity"), spec.Affinity.PodAffinity)
		a.onEmptySelectors(at.Child("affinity", "podAntiAffinity"), (*corev1.PodAffinity)(spec.Affinity.PodAntiAffinity))
	}
	for i, server := range ptr.Deref(spec.DNSConfig, corev1.PodDNSConfig{}).Nameservers {
		a = append(a, check.IPWarnings(at.Child("dnsConfig", "nameservers").Index(i), server)...)
	}
	for i, alias := range spec.HostAliases {
		a = append(a, check.IPWarnings(at.Child("hostAliases").Index(i).Child("ip"), alias.IP)...)
	}
	return a
}

// LabelDeprecation says what replaces a node label, or nothing if it is current.
func LabelDeprecation(key string) string {
	switch key {
	case "beta.kubernetes.io/arch", "beta.kubernetes.io/os":
		return fmt.Sprintf("deprecated since v1.14; use %q instead", strings.TrimPrefix(key, "beta."))
	case "failure-domain.beta.kubernetes.io/region", "failure-domain.beta.kubernetes.io/zone":
		return fmt.Sprintf("deprecated since v1.17; use %q instead", strings.Replace(key, "failure-domain.beta", "topology", 1))
	case "beta.kubernetes.io/instance-type":
		return `deprecated since v1.17; use "node.kubernetes.io/instance-type" instead`
	case "node-role.kubernetes.io/master":
		return `use "node-role.kubernetes.io/control-plane" instead`
	}
	return ""
}

func (a *advice) onNodeLabel(at *field.Path, key string) {
	if note := LabelDeprecation(key); note != "" {
		a.add(at, "%s is %s", key, note)
	}
}

func (a *advice) onNodeTerm(at *field.Path, term corev1.NodeSelectorTerm) {
	for i, rule := range term.MatchExpressions {
		a.onNodeLabel(at.Child("matchExpressions").Index(i).Child("key"), rule.Key)
		// Only a preferred term gets past validation with such a value.
		for j, value := range rule.Values {
			for _, fault := range validation.IsValidLabelValue(value) {
				a.add(at.Child("matchExpressions").Index(i).Child("values").Index(j), "%s is invalid, %s", value, fault)
			}
		}
	}
}

// TopologyWarnings lists the outdated labels that a selector of nodes names.
func TopologyWarnings(at *field.Path, selector *metav1.LabelSelector) []string {
	if selector == nil {
		return nil
	}
	var a advice
	for i, rule := range selector.MatchExpressions {
		a.onNodeLabel(at.Child("matchExpressions").Index(i).Child("key"), rule.Key)
	}
	for _, key := range check.Keys(selector.MatchLabels) {
		if note := LabelDeprecation(key); note != "" {
			a.add(at.Child("matchLabels", key), "%s", note)
		}
	}
	return a
}

// NodeSelectorWarnings lists the outdated labels that a selector names.
func NodeSelectorWarnings(at *field.Path, selector *corev1.NodeSelector) []string {
	var a advice
	if selector != nil {
		for i, term := range selector.NodeSelectorTerms {
			a.onNodeTerm(at.Child("nodeSelectorTerms").Index(i), term)
		}
	}
	return a
}

const matchesNoPod = "a null labelSelector results in matching no pod"

func (a *advice) onNodeLabels(at *field.Path, spec *corev1.PodSpec) {
	for _, key := range check.Keys(spec.NodeSelector) {
		if note := LabelDeprecation(key); note != "" {
			a.add(at.Child("nodeSelector").Key(key), "%s", note)
		}
	}
	if spec.Affinity != nil && spec.Affinity.NodeAffinity != nil {
		nodes, at := spec.Affinity.NodeAffinity, at.Child("affinity", "nodeAffinity")
		*a = append(*a, NodeSelectorWarnings(at.Child(requiredTerms), nodes.RequiredDuringSchedulingIgnoredDuringExecution)...)
		for i, term := range nodes.PreferredDuringSchedulingIgnoredDuringExecution {
			a.onNodeTerm(at.Child(preferredTerms).Index(i).Child("preference"), term.Preference)
		}
	}
	for i, rule := range spec.TopologySpreadConstraints {
		at := at.Child("topologySpreadConstraints").Index(i)
		a.onNodeLabel(at.Child("topologyKey"), rule.TopologyKey)
		if rule.LabelSelector == nil {
			a.add(at.Child("labelSelector"), matchesNoPod)
		}
	}
}

func (a *advice) onEmptySelectors(at *field.Path, rules *corev1.PodAffinity) {
	if rules == nil {
		return
	}
	for i, term := range rules.RequiredDuringSchedulingIgnoredDuringExecution {
		if term.LabelSelector == nil {
			a.add(at.Child(requiredTerms).Index(i).Child("labelSelector"), matchesNoPod)
		}
	}
	for i, term := range rules.PreferredDuringSchedulingIgnoredDuringExecution {
		if term.PodAffinityTerm.LabelSelector == nil {
			a.add(at.Child(preferredTerms).Index(i).Child("podAffinityTerm", "labelSelector"), matchesNoPod)
		}
	}
}

// fractionalBytes warns of an amount such as 128m, which was probably meant as 128M.
func fractionalBytes(at *field.Path, list corev1.ResourceList, names ...corev1.ResourceName) []string {
	var a advice
	for _, name := range names {
		if amount := list[name]; amount.MilliValue()%1000 != 0 {
			a.add(at.Key(string(name)), "fractional byte value %q is invalid, must be an integer", amount.String())
		}
	}
	return a
}

func (a *advice) onContainer(at *field.Path, c *corev1.Container) {
	for _, name := range [...]corev1.ResourceName{corev1.ResourceMemory, corev1.ResourceEphemeralStorage} {
		*a = append(*a, fractionalBytes(at.Child("resources", "limits"), c.Resources.Limits, name)...)
		*a = append(*a, fractionalBytes(at.Child("resources", "requests"), c.Resources.Requests, name)...)
	}
	var names check.Seen[string]
	for i, variable := range c.Env {
		// A variable that adds to its earlier value is repeated on purpose.
		reference := "$(" + variable.Name + ")"
		extends := variable.Value != reference && strings.Contains(variable.Value, reference)
		if names.Again(variable.Name) && !extends {
			a.add(at.Child("env").Index(i), "hides previous definition of %q, which may be dropped when using apply", variable.Name)
		}
	}
}
