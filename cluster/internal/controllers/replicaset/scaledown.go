package replicaset

import (
	"cmp"
	"math/bits"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/starkube/starkube/internal/podstate"
)

// deletionRank holds what decides which pods go first when a set scales down.
type deletionRank struct {
	pod            *corev1.Pod
	stage          int
	deletionCost   int64
	siblingsOnNode int
	readySince     time.Time
	restarts       int32
}

// compareRanks puts the pod to delete first. Each line only breaks the ties of those above it.
func compareRanks(a, b deletionRank, now time.Time) int {
	return cmp.Or(
		cmp.Compare(a.stage, b.stage),                              // has got less far
		cmp.Compare(a.deletionCost, b.deletionCost),                // has the lower pod-deletion-cost annotation
		cmp.Compare(b.siblingsOnNode, a.siblingsOnNode),            // shares its node with more replicas
		compareAges(a.pod, b.pod, a.readySince, b.readySince, now), // has been ready for less long
		cmp.Compare(b.restarts, a.restarts),                        // has restarted more often
		compareAges(a.pod, b.pod, a.pod.CreationTimestamp.Time, b.pod.CreationTimestamp.Time, now),
	)
}

// podsToDelete picks the n pods that a real cluster would delete.
func (c *controller[T]) podsToDelete(set T, pods []*corev1.Pod, n int) []*corev1.Pod {
	if n == len(pods) {
		return pods
	}
	siblings := c.siblingsByNode(set)
	ranked := make([]deletionRank, len(pods))
	for i, pod := range pods {
		cost, _ := strconv.ParseInt(pod.Annotations[corev1.PodDeletionCost], 10, 32)
		ranked[i] = deletionRank{
			pod:            pod,
			stage:          startupStage(pod),
			deletionCost:   cost,
			siblingsOnNode: siblings[pod.Spec.NodeName],
			readySince:     podstate.ReadySince(pod),
			restarts:       maxRestarts(pod),
		}
	}
	now := c.clock.Now()
	slices.SortStableFunc(ranked, func(a, b deletionRank) int { return compareRanks(a, b, now) })
	victims := make([]*corev1.Pod, n)
	for i := range victims {
		victims[i] = ranked[i].pod
	}
	return victims
}

// siblingsByNode counts the live pods of every set that has the same controller, such as one Deployment.
func (c *controller[T]) siblingsByNode(set T) map[string]int {
	counts := map[string]int{}
	if parent := metav1.GetControllerOfNoCopy(set); parent != nil {
		for _, sibling := range c.sets.OwnedBy(parent.UID) {
			for _, pod := range c.pods.OwnedBy(sibling.GetUID()) {
				if podstate.IsActive(pod) {
					counts[pod.Spec.NodeName]++
				}
			}
		}
	}
	return counts
}

// startupStage orders pods by how far they have got: unscheduled, pending, unknown, running, ready.
func startupStage(pod *corev1.Pod) int {
	switch {
	case pod.Spec.NodeName == "":
		return 0
	case pod.Status.Phase == corev1.PodPending:
		return 1
	case pod.Status.Phase != corev1.PodRunning:
		return 2
	case !podstate.IsReady(pod):
		return 3
	}
	return 4
}

func maxRestarts(pod *corev1.Pod) (most int32) {
	for i := range pod.Status.ContainerStatuses {
		most = max(most, pod.Status.ContainerStatuses[i].RestartCount)
	}
	return most
}

// compareAges puts the younger first. Ages within the same power of two count as alike, and the UID decides.
func compareAges(a, b *corev1.Pod, sinceA, sinceB, now time.Time) int {
	if sinceA.Equal(sinceB) {
		return 0
	}
	magnitude := func(since time.Time) int { return bits.Len64(uint64(max(now.Sub(since), 0))) }
	return cmp.Or(cmp.Compare(magnitude(sinceA), magnitude(sinceB)), cmp.Compare(a.UID, b.UID))
}
