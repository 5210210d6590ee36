package kubelet

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/starkube/starkube/cluster/internal/guest/containers"
	"github.com/starkube/starkube/cluster/internal/guest/images"
	"github.com/starkube/starkube/cluster/internal/sim/memo"
)

// shared holds what replicas have in common, so that it is worked out and stored once. Its keys point into their spec.
type shared struct {
	wordings memo.Cache[*corev1.Container, *wording]
	pulled   memo.Cache[pullResult, string]
	// lists holds the latest lists of conditions. Pods that start in the same second have equal ones.
	lists    [16][]corev1.PodCondition
	nextList int
	resolved
}

// resolved is the part that depends on ConfigMaps, Secrets and Services, and is dropped when one is written.
type resolved struct {
	configs     memo.Cache[configKey, *containers.Config]
	projections memo.Cache[*corev1.Volume, []projectedFile]
	links       memo.Cache[linksKey, []string]
}

type configKey struct {
	spec  *corev1.Container
	model *images.Model
}

// wording is how events and the status speak of a container.
type wording struct {
	fieldPath, created, started, present, pulling string
	mounts                                        []corev1.VolumeMountStatus
}

func (s *shared) wordingOf(c container) *wording {
	return s.wordings.Get(c.Container, func() *wording {
		list := [...]string{mainRole: "containers", initRole: "initContainers", sidecarRole: "initContainers", ephemeralRole: "ephemeralContainers"}[c.role]
		return &wording{
			fieldPath: "spec." + list + "{" + c.Name + "}", created: "Created container: " + c.Name, started: "Started container " + c.Name,
			present: fmt.Sprintf("Container image %q already present on machine", c.Image), pulling: fmt.Sprintf("Pulling image %q", c.Image),
			mounts: mountStatuses(c),
		}
	})
}

// share returns a list equal to conditions that may be stored.
func (s *shared) share(conditions []corev1.PodCondition) []corev1.PodCondition {
	for _, list := range s.lists {
		if slices.Equal(list, conditions) {
			return list
		}
	}
	s.nextList = (s.nextList + 1) % len(s.lists)
	s.lists[s.nextList] = slices.Clip(slices.Clone(conditions))
	return s.lists[s.nextList]
}
