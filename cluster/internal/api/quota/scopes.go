package quota

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/api/kinds/podspec"
	"github.com/starkube/starkube/cluster/internal/api/store"
)

// InScope reports whether an object meets every scope of a quota.
func InScope(quota *corev1.ResourceQuota, obj store.Object) bool {
	for _, scope := range quota.Spec.Scopes {
		if _, has := scopeOf(obj, scope); !has {
			return false
		}
	}
	return !slices.ContainsFunc(ptr.Deref(quota.Spec.ScopeSelector, corev1.ScopeSelector{}).MatchExpressions, func(rule corev1.ScopedResourceSelectorRequirement) bool {
		_, isClaim := obj.(*corev1.PersistentVolumeClaim)
		_, isPod := obj.(*corev1.Pod)
		if ofClaims := rule.ScopeName == corev1.ResourceQuotaScopeVolumeAttributesClass; ofClaims && !isClaim || !ofClaims && !isPod {
			return true
		}
		switch value, has := scopeOf(obj, rule.ScopeName); rule.Operator {
		case corev1.ScopeSelectorOpIn:
			return !slices.Contains(rule.Values, value)
		case corev1.ScopeSelectorOpNotIn:
			return slices.Contains(rule.Values, value)
		default:
			return has != (rule.Operator == corev1.ScopeSelectorOpExists)
		}
	})
}

// scopeOf reports whether an object is in a scope and, if the scope is a class, in which.
func scopeOf(obj store.Object, scope corev1.ResourceQuotaScope) (class string, has bool) {
	if claim, ok := obj.(*corev1.PersistentVolumeClaim); ok && scope == corev1.ResourceQuotaScopeVolumeAttributesClass {
		class = ptr.Deref(claim.Spec.VolumeAttributesClassName, "")
		return class, class != ""
	}
	pod, ok := obj.(*corev1.Pod)
	if !ok {
		return "", false
	}
	switch scope {
	case corev1.ResourceQuotaScopeTerminating, corev1.ResourceQuotaScopeNotTerminating:
		return "", (pod.Spec.ActiveDeadlineSeconds != nil) == (scope == corev1.ResourceQuotaScopeTerminating)
	case corev1.ResourceQuotaScopeBestEffort, corev1.ResourceQuotaScopeNotBestEffort:
		return "", (podspec.QOSClass(&pod.Spec) == corev1.PodQOSBestEffort) == (scope == corev1.ResourceQuotaScopeBestEffort)
	case corev1.ResourceQuotaScopePriorityClass:
		return pod.Spec.PriorityClassName, pod.Spec.PriorityClassName != ""
	case corev1.ResourceQuotaScopeCrossNamespacePodAffinity:
		for term := range podspec.AffinityTerms(pod.Spec.Affinity) {
			has = has || len(term.Namespaces) > 0 || term.NamespaceSelector != nil
		}
	}
	return "", has
}
