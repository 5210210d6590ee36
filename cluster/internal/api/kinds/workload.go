package kinds

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/starkube/starkube/cluster/internal/api/kinds/check"
	"github.com/starkube/starkube/cluster/internal/api/kinds/podspec"
)

// checkReplicated checks the selector and template of a Deployment or ReplicaSet.
func checkReplicated(spec check.At, selector *metav1.LabelSelector, template *corev1.PodTemplateSpec) {
	checkWorkloadSelector(spec.In("selector"), selector, "deployment")
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		spec.In("selector").Invalid(selector, "invalid label selector")
		return
	}
	checkSelected(spec.In("template"), parsed, template)
	podspec.CheckTemplate(spec.In("template"), template)
	checkLongRunning(spec.In("template"), template, "ReplicaSet")
}

func checkWorkloadSelector(at check.At, selector *metav1.LabelSelector, workload string) {
	if selector == nil {
		at.Required("")
		return
	}
	at.Selector(selector)
	if len(selector.MatchLabels)+len(selector.MatchExpressions) == 0 {
		at.Invalid(selector, "empty selector is invalid for "+workload)
	}
}

// checkSelected requires that a workload would own the pods that it makes.
func checkSelected(at check.At, selector labels.Selector, template *corev1.PodTemplateSpec) {
	if !selector.Matches(labels.Set(template.Labels)) {
		at.In("metadata", "labels").Invalid(template.Labels, "`selector` does not match template `labels`")
	}
}

// checkLongRunning requires pods that never finish.
func checkLongRunning(at check.At, template *corev1.PodTemplateSpec, kind string) {
	check.OneOf(at.In("spec", "restartPolicy"), template.Spec.RestartPolicy, corev1.RestartPolicyAlways)
	if template.Spec.ActiveDeadlineSeconds != nil {
		at.In("spec", "activeDeadlineSeconds").Forbidden("activeDeadlineSeconds in " + kind + " is not Supported")
	}
}

// workloadWarnings warns about a new workload's name, and about its spec whenever that is written.
func workloadWarnings[P Object](ofSpec func(P) []string) func(obj, old P) []string {
	return func(obj, old P) []string {
		var absent P
		if any(old) == any(absent) {
			return append(nameWarning(obj.GetName(), "Pod names and hostnames"), ofSpec(obj)...)
		}
		if obj.GetGeneration() == old.GetGeneration() {
			return nil
		}
		return ofSpec(obj)
	}
}

func templateWarnings(template *corev1.PodTemplateSpec, root string, path ...string) []string {
	return podspec.Warnings(field.NewPath(root, path...), &template.ObjectMeta, &template.Spec)
}

func nameWarning(name, use string) []string {
	faults := validation.IsDNS1123Label(name)
	if len(faults) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("metadata.name: this is used in %s, which can result in surprising behavior; a DNS label is recommended: %v", use, faults)}
}
