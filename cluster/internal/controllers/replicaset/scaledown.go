package replicaset

import (
	"cmp"
	"math/bits"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/starkube/starkube/cluster/internal/control/ownership"
	"github.com/starkube/starkube/cluster/internal/sim/clock"
	"github.com/starkube/starkube/internal/podstate"
)

// manyReplicas is the size beyond which only the first few pods of each node are ranked against the other nodes'.
const manyReplicas = 100

// deletionRank holds what decides which pods go first when a set scales down.
type deletionRank struct {
	pod                   *corev1.Pod
	stage                 int
	deletionCost          int64
	siblingsOnNode        int
	readySince, createdAt time.Time
	restarts              int32
}

// compareRanks puts the pod to delete first. Each line only breaks the ties of those above it.
func compareRanks(a, b *deletionRank, now time.Time) int {
	if order := cmp.Or(
		cmp.Compare(a.stage, b.stage),                   // has got less far
		cmp.Compare(a.deletionCost, b.deletionCost),     // has the lower pod-deletion-cost annotation
		cmp.Compare(b.siblingsOnNode, a.siblingsOnNode), // shares its node with more replicas
	); order != 0 {
		return order
	}
	return cmp.Or(
		compareAges(a.pod, b.pod, a.readySince, b.readySince, now), // has been ready for less long
		cmp.Compare(b.restarts, a.restarts),                        // has restarted more often
		compareAges(a.pod, b.pod, a.createdAt, b.createdAt, now),
	)
}

// ranking holds the active pods of a set by node, from the first time that it or a sibling scales down. So a rollout by
// ones does not sort all pods for each.
type ranking map[string]*nodeRanks

// nodeRanks are the pods on one node, by name.
type nodeRanks struct {
	ranks []*deletionRank
	// order has them by who goes first, or is nil if that is not known. Time cannot change it before orderExpires.
	order        []*deletionRank
	orderExpires time.Time
}

func (r ranking) add(pod *corev1.Pod) {
	cost, _ := strconv.ParseInt(cmp.Or(pod.Annotations[corev1.PodDeletionCost], "0"), 10, 32)
	node, i := r.find(pod)
	node.ranks = slices.Insert(node.ranks, i, &deletionRank{
		pod:          pod,
		stage:        startupStage(pod),
		deletionCost: cost,
		readySince:   podstate.ReadySince(pod),
		createdAt:    pod.CreationTimestamp.Time,
		restarts:     maxRestarts(pod),
	})
}

func (r ranking) remove(pod *corev1.Pod) {
	node, i := r.find(pod)
	node.ranks = slices.Delete(node.ranks, i, i+1)
	if len(node.ranks) == 0 {
		delete(r, pod.Spec.NodeName)
	}
}

// find returns the place of a pod that is about to be added or removed.
func (r ranking) find(pod *corev1.Pod) (*nodeRanks, int) {
	node := r[pod.Spec.NodeName]
	if node == nil {
		node = &nodeRanks{}
		r[pod.Spec.NodeName] = node
	}
	node.order = nil
	i, _ := slices.BinarySearchFunc(node.ranks, pod.Name, func(r *deletionRank, name string) int { return cmp.Compare(r.pod.Name, name) })
	return node, i
}

// inOrder returns the node's pods by who goes first.
func (n *nodeRanks) inOrder(now time.Time) []*deletionRank {
	if n.order != nil && now.Before(n.orderExpires) {
		return n.order
	}
	n.order = slices.Clone(n.ranks)
	n.orderExpires = time.Time{}
	for _, rank := range n.order {
		rank.siblingsOnNode = 0
		n.orderExpires = clock.Earlier(n.orderExpires, nextMagnitude(rank.createdAt, now))
		if !rank.readySince.IsZero() {
			n.orderExpires = clock.Earlier(n.orderExpires, nextMagnitude(rank.readySince, now))
		}
	}
	slices.SortStableFunc(n.order, func(a, b *deletionRank) int { return compareRanks(a, b, now) })
	return n.order
}

func (c *controller[T]) rankingOf(set types.UID) ranking {
	if c.rankings[set] == nil {
		c.rankings[set] = ranking{}
		for _, pod := range c.pods.OwnedBy(set) {
			if podstate.IsActive(pod) && ownership.ControllerUID(pod) == set {
				c.rankings[set].add(pod)
			}
		}
	}
	return c.rankings[set]
}

func (c *controller[T]) updateRankings(old, pod *corev1.Pod) {
	if len(c.rankings) == 0 {
		return
	}
	if old != nil && podstate.IsActive(old) && c.rankings[ownership.ControllerUID(old)] != nil {
		c.rankings[ownership.ControllerUID(old)].remove(old)
	}
	if pod != nil && podstate.IsActive(pod) && c.rankings[ownership.ControllerUID(pod)] != nil {
		c.rankings[ownership.ControllerUID(pod)].add(pod)
	}
}

// podsToDelete picks the n pods that a real cluster would delete.
func (c *controller[T]) podsToDelete(set T, n int) (victims []*corev1.Pod) {
	var siblings []ranking // those of every set that has the same controller, such as one Deployment
	if parent := ownership.ControllerUID(set); parent != "" {
		for _, sibling := range c.sets.OwnedBy(parent) {
			siblings = append(siblings, c.rankingOf(sibling.GetUID()))
		}
	}
	now := c.clock.Now()
	var ranked []*deletionRank
	remaining := *c.asSet(set).Spec.Replicas
	for name, node := range c.rankingOf(set.GetUID()) {
		onNode := 0
		for _, sibling := range siblings {
			if others := sibling[name]; others != nil {
				onNode += len(others.ranks)
			}
		}
		contenders := node.ranks
		if remaining > manyReplicas && n < len(contenders) {
			contenders = node.inOrder(now)[:n]
		}
		for _, rank := range contenders {
			rank.siblingsOnNode = onNode
		}
		ranked = append(ranked, contenders...)
	}
	slices.SortFunc(ranked, func(a, b *deletionRank) int { return cmp.Compare(a.pod.Name, b.pod.Name) })
	if remaining > 0 {
		slices.SortStableFunc(ranked, func(a, b *deletionRank) int { return compareRanks(a, b, now) })
	}
	for _, rank := range ranked[:min(n, len(ranked))] {
		victims = append(victims, rank.pod)
	}
	return victims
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
	return cmp.Or(cmp.Compare(magnitude(sinceA, now), magnitude(sinceB, now)), cmp.Compare(a.UID, b.UID))
}

func magnitude(since, now time.Time) int { return bits.Len64(uint64(max(now.Sub(since), 0))) }

// nextMagnitude is when an age will reach the next power of two.
func nextMagnitude(since, now time.Time) time.Time { return since.Add(1 << magnitude(since, now)) }
