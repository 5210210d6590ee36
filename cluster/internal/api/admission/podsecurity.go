package admission

import (
	"fmt"
	"slices"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
)

// standards are the Pod Security Standards as Kubernetes 1.34 knows them.
var standards = sync.OnceValue(func() policy.Evaluator {
	evaluator, err := policy.NewEvaluator(policy.DefaultChecks(), new(api.MajorMinorVersion(1, 34)))
	if err != nil {
		panic(err) // the checks are the library's own
	}
	return evaluator
})

func securityLevelsOf(namespace kinds.Object) (api.Policy, field.ErrorList) {
	open := api.LevelVersion{Level: api.LevelPrivileged, Version: api.LatestVersion()}
	return api.PolicyToEvaluate(namespace.GetLabels(), api.Policy{Enforce: open, Audit: open, Warn: open})
}

func evaluatePod(level api.LevelVersion, meta *metav1.ObjectMeta, spec *corev1.PodSpec) policy.AggregateCheckResult {
	if level.Level == api.LevelPrivileged {
		return policy.AggregateCheckResult{Allowed: true}
	}
	return policy.AggregateCheckResults(standards().EvaluatePod(level, meta, spec))
}

// enforcePodSecurity refuses a pod below its namespace's enforced level, and warns of pods and templates below the
// level to warn at.
func (c *Chain) enforcePodSecurity(r *Request) error {
	if r.Subresource != "" && r.Subresource != "ephemeralcontainers" {
		return nil
	}
	if r.Kind == kinds.Namespace {
		return c.checkSecurityLabels(r)
	}
	meta, spec := podSpecOf(r.Object)
	if spec == nil || r.Kind == kinds.Pod && r.Old != nil && sameImages(spec, &r.Old.(*corev1.Pod).Spec) {
		return nil
	}
	namespace, ok := get[*corev1.Namespace](c, kinds.Namespace, "", r.Object.GetNamespace())
	if !ok {
		return nil
	}
	levels, _ := securityLevelsOf(namespace)
	if r.Kind == kinds.Pod {
		if result := evaluatePod(levels.Enforce, meta, spec); !result.Allowed {
			return r.forbid(fmt.Errorf("violates PodSecurity %q: %s", levels.Enforce, result.ForbiddenDetail()))
		}
	}
	if r.Warn != nil {
		if result := evaluatePod(levels.Warn, meta, spec); !result.Allowed {
			r.Warn(fmt.Sprintf("would violate PodSecurity %q: %s", levels.Warn, result.ForbiddenDetail()))
		}
	}
	return nil
}

func sameImages(a, b *corev1.PodSpec) bool {
	same := func(a, b corev1.Container) bool { return a.Image == b.Image }
	return len(a.EphemeralContainers) == len(b.EphemeralContainers) &&
		slices.EqualFunc(a.Containers, b.Containers, same) && slices.EqualFunc(a.InitContainers, b.InitContainers, same)
}

// podSpecOf finds the pod, or the template of one, in an object.
func podSpecOf(obj kinds.Object) (*metav1.ObjectMeta, *corev1.PodSpec) {
	var template *corev1.PodTemplateSpec
	switch obj := obj.(type) {
	case *corev1.Pod:
		return &obj.ObjectMeta, &obj.Spec
	case *corev1.PodTemplate:
		template = &obj.Template
	case *corev1.ReplicationController:
		template = obj.Spec.Template
	case *appsv1.ReplicaSet:
		template = &obj.Spec.Template
	case *appsv1.Deployment:
		template = &obj.Spec.Template
	case *appsv1.StatefulSet:
		template = &obj.Spec.Template
	case *appsv1.DaemonSet:
		template = &obj.Spec.Template
	case *batchv1.Job:
		template = &obj.Spec.Template
	case *batchv1.CronJob:
		template = &obj.Spec.JobTemplate.Spec.Template
	default:
		return nil, nil
	}
	return &template.ObjectMeta, &template.Spec
}

// checkSecurityLabels refuses an unknown level, and warns of the pods that a stricter one would not admit again.
func (c *Chain) checkSecurityLabels(r *Request) error {
	name := r.Object.GetName()
	levels, errs := securityLevelsOf(r.Object)
	if len(errs) > 0 {
		return apierrors.NewInvalid(r.Kind.GroupKind(), name, errs)
	}
	if r.Old == nil || r.Warn == nil {
		return nil
	}
	was, _ := securityLevelsOf(r.Old)
	noStricter := levels.Enforce.Version == was.Enforce.Version &&
		api.CompareLevels(levels.Enforce.Level, was.Enforce.Level) <= 0
	if noStricter || levels.Enforce == was.Enforce {
		return nil
	}
	offenders := map[string][]string{}
	for _, pod := range list[*corev1.Pod](c, kinds.Pod, name) {
		if result := evaluatePod(levels.Enforce, &pod.ObjectMeta, &pod.Spec); !result.Allowed {
			offenders[result.ForbiddenReason()] = append(offenders[result.ForbiddenReason()], pod.Name)
		}
	}
	var warnings []string
	for reason, pods := range offenders {
		others := map[int]string{1: "", 2: " (and 1 other pod)"}
		more, few := others[len(pods)]
		if !few {
			more = fmt.Sprintf(" (and %d other pods)", len(pods)-1)
		}
		warnings = append(warnings, pods[0]+more+": "+reason)
	}
	if len(warnings) > 0 {
		r.Warn(fmt.Sprintf("existing pods in namespace %q violate the new PodSecurity enforce level %q", name, levels.Enforce))
	}
	for _, warning := range slices.Sorted(slices.Values(warnings)) {
		r.Warn(warning)
	}
	return nil
}
