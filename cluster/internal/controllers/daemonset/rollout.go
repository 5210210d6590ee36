package daemonset

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// surges reports whether a node gets its new pod before it loses the old one.
func (p *pass) surges() bool {
	strategy := p.set.Spec.UpdateStrategy
	return strategy.Type == appsv1.RollingUpdateDaemonSetStrategyType && share(strategy.RollingUpdate.MaxSurge, 1) > 0
}

func share(amount *intstr.IntOrString, total int) int {
	scaled, _ := intstr.GetScaledValueFromIntOrPercent(amount, total, true) // validation has accepted it
	return scaled
}

// roll replaces old pods: at once where they are not available anyway, and elsewhere as the strategy's limit allows.
func (p *pass) roll() {
	limit, step := p.set.Spec.UpdateStrategy.RollingUpdate.MaxUnavailable, func(post post) { p.delete(post.pods[0]) }
	if p.surges() {
		limit, step = p.set.Spec.UpdateStrategy.RollingUpdate.MaxSurge, func(post post) { p.create(post.node) }
	}
	var waiting []post
	wanted, underWay := 0, 0
	for _, post := range p.posts {
		if post.wanted {
			wanted++
		}
		switch old, updated := p.generations(post); {
		case old != nil && updated != nil && (p.isAvailable(updated) || !p.isAvailable(old)):
			p.delete(old)
		case old != nil && updated != nil:
			underWay++
		case !post.wanted && (old == nil || p.surges()):
		case old == nil:
			if !p.surges() && (updated == nil || !p.isAvailable(updated)) {
				underWay++
			}
		case p.isAvailable(old):
			waiting = append(waiting, post)
		default:
			step(post)
			underWay++
		}
	}
	for _, post := range waiting[:min(len(waiting), max(0, share(limit, wanted)-underWay))] {
		step(post)
	}
}

func (p *pass) generations(post post) (old, updated *corev1.Pod) {
	for _, pod := range post.pods {
		if p.isCurrent(pod) {
			updated = pod
		} else {
			old = pod
		}
	}
	return old, updated
}
