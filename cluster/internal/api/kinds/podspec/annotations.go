package podspec

import (
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/api/kinds/check"
)

const (
	appArmorPrefix = corev1.DeprecatedAppArmorBetaContainerAnnotationKeyPrefix

	appArmorNote = `deprecated since v1.30; use the "appArmorProfile" field instead`
	seccompNote  = `non-functional in v1.27+; use the "seccompProfile" field instead`
	sysctlsNote  = `non-functional in v1.11+; use the "sysctls" field instead`
)

// AdoptAppArmorAnnotations gives each container the profile that the older annotation names for it.
func AdoptAppArmorAnnotations(pod *corev1.Pod) {
	for c := range containersOf(&pod.Spec) {
		if profile := annotatedProfile(pod.Annotations, &pod.Spec, c); profile != nil {
			check.Default(&c.SecurityContext, corev1.SecurityContext{})
			check.Default(&c.SecurityContext.AppArmorProfile, *profile)
		}
	}
}

// AdoptionWarnings names the annotations that AdoptAppArmorAnnotations is about to act on.
func AdoptionWarnings(pod *corev1.Pod) []string {
	var a advice
	for c := range containersOf(&pod.Spec) {
		a.onAppArmorAnnotation(nil, pod.Annotations, &pod.Spec, c)
	}
	return a
}

// annotatedProfile is the AppArmor profile that an annotation gives a container, unless the pod has that one anyway.
func annotatedProfile(annotations map[string]string, spec *corev1.PodSpec, c *corev1.Container) *corev1.AppArmorProfile {
	profile := &corev1.AppArmorProfile{}
	name := annotations[appArmorPrefix+c.Name]
	switch file, local := strings.CutPrefix(name, "localhost/"); {
	case local:
		profile = &corev1.AppArmorProfile{Type: corev1.AppArmorProfileTypeLocalhost, LocalhostProfile: &file}
	case name == "runtime/default":
		profile.Type = corev1.AppArmorProfileTypeRuntimeDefault
	case name == "unconfined":
		profile.Type = corev1.AppArmorProfileTypeUnconfined
	default:
		return nil
	}
	if spec.SecurityContext != nil && reflect.DeepEqual(profile, spec.SecurityContext.AppArmorProfile) {
		return nil
	}
	return profile
}

func (a *advice) onAnnotation(root *field.Path, annotations map[string]string, key, note string) {
	if _, set := annotations[key]; set {
		a.add(root.Child("metadata", "annotations").Key(key), "%s", note)
	}
}

func (a *advice) onRetiredAnnotations(root *field.Path, annotations map[string]string) {
	a.onAnnotation(root, annotations, "scheduler.alpha.kubernetes.io/critical-pod",
		`non-functional in v1.16+; use the "priorityClassName" field instead`)
	a.onAnnotation(root, annotations, "security.alpha.kubernetes.io/sysctls", sysctlsNote)
	a.onAnnotation(root, annotations, "security.alpha.kubernetes.io/unsafe-sysctls", sysctlsNote)
}

// onProfileAnnotations warns of a container's annotations that no field stands beside.
func (a *advice) onProfileAnnotations(root *field.Path, annotations map[string]string, spec *corev1.PodSpec, c *corev1.Container) {
	own := ptr.Deref(c.SecurityContext, corev1.SecurityContext{})
	if own.SeccompProfile == nil {
		a.onAnnotation(root, annotations, corev1.SeccompContainerAnnotationKeyPrefix+c.Name, seccompNote)
	}
	if root != nil { // a pod has had its AdoptionWarnings
		a.onAppArmorAnnotation(root, annotations, spec, c)
	}
}

func (a *advice) onAppArmorAnnotation(root *field.Path, annotations map[string]string, spec *corev1.PodSpec, c *corev1.Container) {
	own := ptr.Deref(c.SecurityContext, corev1.SecurityContext{})
	if own.AppArmorProfile == nil && annotatedProfile(annotations, spec, c) != nil {
		a.onAnnotation(root, annotations, appArmorPrefix+c.Name, appArmorNote)
	}
}
