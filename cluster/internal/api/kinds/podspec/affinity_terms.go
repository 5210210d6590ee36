package podspec

import (
	"iter"

	corev1 "k8s.io/api/core/v1"
)

// AffinityTerms visits every term of pod affinity and anti-affinity, required or preferred.
func AffinityTerms(affinity *corev1.Affinity) iter.Seq[corev1.PodAffinityTerm] {
	return func(yield func(corev1.PodAffinityTerm) bool) {
		if affinity == nil {
			return
		}
		for _, rules := range []*corev1.PodAffinity{affinity.PodAffinity, (*corev1.PodAffinity)(affinity.PodAntiAffinity)} {
			if rules == nil {
				continue
			}
			for _, term := range rules.RequiredDuringSchedulingIgnoredDuringExecution {
				if !yield(term) {
					return
				}
			}
			for _, weighted := range rules.PreferredDuringSchedulingIgnoredDuringExecution {
				if !yield(weighted.PodAffinityTerm) {
					return
				}
			}
		}
	}
}
