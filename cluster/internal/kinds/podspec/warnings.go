package podspec

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/starkube/starkube/cluster/internal/kinds/check"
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
	for i := range spec.Volumes {
		a = append(a, RetiredPlugins(at.Child("volumes").Index(i), &spec.Volumes[i].VolumeSource)...)
	}
	a.onOverlaps(spec.Volumes)
	var addresses, secrets check.Seen[string]
	for i, alias := range spec.HostAliases {
		if addresses.Again(alias.IP) {
			a.add(at.Child("hostAliases").Index(i).Child("ip"), "duplicate ip %q", alias.IP)
		}
	}
	for i, secret := range spec.ImagePullSecrets {
		name := at.Child("imagePullSecrets").Index(i).Child("name")
		if secret.Name == "" {
			a.add(name, `invalid empty name ""`)
		}
		if secrets.Again(secret.Name) {
			a.add(name, "duplicate name %q", secret.Name)
		}
	}
	a.onAnnotations(root, meta.Annotations)
	for c, where := range containersOf(spec) {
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
	}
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

func (a *advice) onAnnotations(root *field.Path, annotations map[string]string) {
	for _, key := range check.Keys(annotations) {
		note := ""
		switch {
		case key == "scheduler.alpha.kubernetes.io/critical-pod":
			note = `non-functional in v1.16+; use the "priorityClassName" field instead`
		case key == corev1.SeccompPodAnnotationKey, strings.HasPrefix(key, corev1.SeccompContainerAnnotationKeyPrefix):
			note = `non-functional in v1.27+; use the "seccompProfile" field instead`
		case strings.HasPrefix(key, corev1.DeprecatedAppArmorBetaContainerAnnotationKeyPrefix):
			note = `deprecated since v1.30; use the "appArmorProfile" field instead`
		default:
			continue
		}
		a.add(root.Child("metadata", "annotations").Key(key), "%s", note)
	}
}

// FractionalBytes warns of an amount such as 128m, which was probably meant as 128M.
func FractionalBytes(at *field.Path, list corev1.ResourceList, names ...corev1.ResourceName) []string {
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
		*a = append(*a, FractionalBytes(at.Child("resources", "limits"), c.Resources.Limits, name)...)
		*a = append(*a, FractionalBytes(at.Child("resources", "requests"), c.Resources.Requests, name)...)
	}
	var names check.Seen[string]
	for i, variable := range c.Env {
		// A variable that builds on its earlier value, or is used in between, is repeated on purpose.
		if names.Again(variable.Name) && !usedSinceDefined(c.Env[:i+1]) {
			a.add(at.Child("env").Index(i), "hides previous definition of %q, which may be dropped when using apply", variable.Name)
		}
	}
}

// usedSinceDefined reports whether the last variable's previous definition was referred to.
func usedSinceDefined(env []corev1.EnvVar) bool {
	last := len(env) - 1
	name := env[last].Name
	for i := last; i == last || env[i].Name != name; i-- {
		if strings.Contains(env[i].Value, "$("+name+")") {
			return true
		}
	}
	return false
}

func (a *advice) onPorts(spec *field.Path, pod *corev1.PodSpec) {
	type use struct {
		at   *field.Path
		port corev1.ContainerPort
	}
	var earlier []use
	for c, where := range containersOf(pod) {
		for i, port := range c.Ports {
			at := spec.Child(where.list).Index(where.index).Child("ports").Index(i)
			if port.HostIP != "" && port.HostPort == 0 {
				a.add(at, "hostIP set without hostPort: %+v", port)
			}
			for _, other := range earlier {
				if other.port.ContainerPort == port.ContainerPort && other.port.Protocol == port.Protocol &&
					other.port.HostIP == port.HostIP && other.port.HostPort == port.HostPort {
					a.add(at, "duplicate port definition with %s", other.at)
				}
			}
			for _, other := range earlier {
				if port.Name != "" && other.port.Name == port.Name {
					a.add(at, "duplicate port name %q with %s, services and probes that select ports by name will use %[2]s", port.Name, other.at)
					break
				}
			}
			earlier = append(earlier, use{at, port})
		}
	}
}
