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

// worth is what speaks for keeping a pod. In each field, the lower value goes first.
type worth struct {
	pod          *corev1.Pod
	progress     int
	deletionCost int64
	solitude     int
	readySince   time.Time
	stability    int32
}

// leastValuable picks the pods to delete, in the order of a real cluster: unscheduled, pending, not ready, cheap to
// delete, on a node crowded with their own kind, ready for less long, often restarted, young.
func (c *controller[T]) leastValuable(set T, pods []*corev1.Pod, count int) []*corev1.Pod {
	if count == len(pods) {
		return pods
	}
	crowding, now := c.relativesByNode(set), c.clock.Now()
	ranked := make([]worth, len(pods))
	for i, pod := range pods {
		cost, _ := strconv.ParseInt(pod.Annotations[corev1.PodDeletionCost], 10, 32)
		ranked[i] = worth{pod, progress(pod), cost, -crowding[pod.Spec.NodeName], podstate.ReadySince(pod), -mostRestarts(pod)}
	}
	slices.SortStableFunc(ranked, func(a, b worth) int {
		return cmp.Or(
			cmp.Compare(a.progress, b.progress),
			cmp.Compare(a.deletionCost, b.deletionCost),
			cmp.Compare(a.solitude, b.solitude),
			compareAges(a.pod, b.pod, a.readySince, b.readySince, now),
			cmp.Compare(a.stability, b.stability),
			compareAges(a.pod, b.pod, a.pod.CreationTimestamp.Time, b.pod.CreationTimestamp.Time, now),
		)
	})
	victims := make([]*corev1.Pod, count)
	for i := range victims {
		victims[i] = ranked[i].pod
	}
	return victims
}

// relativesByNode counts the live pods of every set that has the same controller, such as one Deployment.
func (c *controller[T]) relativesByNode(set T) map[string]int {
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

func progress(pod *corev1.Pod) int {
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

func mostRestarts(pod *corev1.Pod) (most int32) {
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
