package kubelet

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/starkube/starkube/cluster/internal/guest/containers"
	"github.com/starkube/starkube/cluster/internal/guest/images"
	"github.com/starkube/starkube/cluster/internal/sim/memo"
)

// replicaCache holds what the replicas of a workload have in common, so that it is worked out and stored once. Its keys
// point into the spec that they share.
type replicaCache struct {
	messages       memo.Cache[*corev1.Container, *containerMessages]
	pulledMessages memo.Cache[pullResult, string]
	// conditionLists holds the latest lists of conditions, newest first. Pods that start in the same second have equal ones.
	conditionLists [16][]corev1.PodCondition
	lookups        containers.Lookups
	configCache
}

// configCache is the part that depends on ConfigMaps, Secrets and Services, and is dropped when one is written.
type configCache struct {
	configs     memo.Cache[configKey, *containers.Config]
	projections memo.Cache[*corev1.Volume, []projectedFile]
}

type configKey struct {
	spec  *corev1.Container
	model *images.Model
}

// containerMessages holds the texts of a container's events, and the mounts in its status.
type containerMessages struct {
	fieldPath, created, started, present, pulling string
	mounts                                        []corev1.VolumeMountStatus
}

func (s *replicaCache) messagesOf(c container) *containerMessages {
	return s.messages.Get(c.Container, func() *containerMessages {
		return &containerMessages{
			fieldPath: "spec." + c.role.specField() + "{" + c.Name + "}",
			created:   "Created container: " + c.Name,
			started:   "Started container " + c.Name,
			present:   fmt.Sprintf("Container image %q already present on machine", c.Image),
			pulling:   fmt.Sprintf("Pulling image %q", c.Image),
			mounts:    mountStatuses(c),
		}
	})
}

// internConditions returns a list that equals conditions and may be stored, reusing a recent one if it can.
func (s *replicaCache) internConditions(conditions []corev1.PodCondition) []corev1.PodCondition {
	for _, list := range s.conditionLists {
		if slices.Equal(list, conditions) {
			return list
		}
	}
	copy(s.conditionLists[1:], s.conditionLists[:])
	s.conditionLists[0] = slices.Clip(slices.Clone(conditions))
	return s.conditionLists[0]
}
