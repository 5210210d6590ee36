package daemonset

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/sim/clock"
	"github.com/starkube/starkube/internal/podstate"
	"github.com/starkube/starkube/internal/sorted"
)

// account is the running account of a set's nodes and pods, so that a change to one does not mean a look at all the
// others. It is made anew when the set's spec changes.
type account struct {
	affinity    nodeaffinity.RequiredNodeAffinity
	tolerations []corev1.Toleration
	// hash is that of the template that the placements were judged by.
	hash string

	// nodeOf holds the node of each pod by name, and podsOn the pods of each node.
	nodeOf map[string]string
	podsOn map[string][]*corev1.Pod
	// byHash counts the pods of each revision.
	byHash map[string]int
	// placements has every node, and every node that is gone but still has pods meant for it.
	placements map[string]*nodePlacement
	// unsettled names the nodes that the next pass has to look at: they have changed, or need something done.
	unsettled map[string]bool
	// maturing names the nodes with a pod that is ready but not yet available, with the time at which it will be.
	maturing clock.Deadlines[string]

	// totals is the sum of the placements' counts.
	totals counts
	// candidates are the nodes whose only pod is old and available.
	candidates *sorted.Set[*nodePlacement]
}

// counts are the numbers in a status, and of the nodes that use up maxUnavailable or maxSurge.
type counts struct {
	desired, current, misscheduled, ready, available, updated, updating int32
}

func (c *counts) add(other counts, sign int32) {
	c.desired += sign * other.desired
	c.current += sign * other.current
	c.misscheduled += sign * other.misscheduled
	c.ready += sign * other.ready
	c.available += sign * other.available
	c.updated += sign * other.updated
	c.updating += sign * other.updating
}

// loadAccount claims the set's pods, and notes which nodes have to be looked at.
func (s *setSync) loadAccount(hash string) error {
	changes, err := s.refs.ClaimChanged(s.set, nil)
	if err != nil {
		return err
	}
	if changes.IsAll {
		spec := &s.set.Spec.Template.Spec
		s.accounts[store.KeyOf(s.set)] = &account{
			affinity:    nodeaffinity.NewRequiredNodeAffinity(spec.NodeSelector, spec.Affinity),
			tolerations: daemonTolerations(spec),
			byHash:      map[string]int{},
			nodeOf:      map[string]string{},
			podsOn:      map[string][]*corev1.Pod{},
			placements:  map[string]*nodePlacement{},
			unsettled:   map[string]bool{},
			candidates:  sorted.New(comparePlacements),
		}
	}
	s.account = s.accounts[store.KeyOf(s.set)]
	if changes.IsAll || s.hash != hash {
		s.hash = hash
		for _, node := range s.nodes.List("") {
			s.unsettled[node.Name] = true
		}
	}
	for _, node := range s.maturing.TakeDue(s.clock.Now()) {
		s.unsettled[node] = true
	}
	for _, name := range changes.Lost {
		s.forgetPod(name)
	}
	for _, pod := range changes.Claimed {
		s.forgetPod(pod.Name)
		node := targetNode(pod)
		s.nodeOf[pod.Name] = node
		s.byHash[pod.Labels[hashLabel]]++
		s.podsOn[node] = append(s.podsOn[node], pod)
		s.unsettled[node] = true
	}
	return nil
}

func (a *account) forgetPod(name string) {
	if node, ok := a.nodeOf[name]; ok {
		delete(a.nodeOf, name)
		i := slices.IndexFunc(a.podsOn[node], func(pod *corev1.Pod) bool { return pod.Name == name })
		a.byHash[a.podsOn[node][i].Labels[hashLabel]]--
		a.podsOn[node] = slices.Delete(a.podsOn[node], i, i+1)
		a.unsettled[node] = true
	}
}

// placeUnsettled judges the unsettled nodes anew, and returns those of them that need something done.
func (s *setSync) placeUnsettled() (busy []*nodePlacement) {
	names := s.unsettled
	s.unsettled = map[string]bool{}
	for name := range names {
		if old := s.placements[name]; old != nil {
			s.totals.add(old.counts, -1)
			s.candidates.Delete(old)
		}
		placement := s.place(name)
		s.maturing.Set(name, s.nextAvailable(name))
		if placement.isGone && len(s.podsOn[name]) == 0 {
			delete(s.placements, name)
			delete(s.podsOn, name)
			continue
		}
		s.placements[name] = placement
		s.totals.add(placement.counts, 1)
		if placement.step == mayUpdate {
			s.candidates.Put(placement)
		}
		if !s.isSettled(placement) {
			s.unsettled[name] = true
			busy = append(busy, placement)
		}
	}
	slices.SortFunc(busy, comparePlacements)
	return busy
}

// isSettled reports whether a node needs nothing until it or its pods change, apart from its turn in a rollout.
func (s *setSync) isSettled(placement *nodePlacement) bool {
	if len(placement.pods) == 0 {
		return !s.lacksPod(placement)
	}
	isSurging := len(placement.pods) == 2 && placement.step == isUpdating && s.allowsSurge()
	hasRightPods := isSurging || len(placement.pods) == 1 && placement.step != mustUpdate
	return hasRightPods && placement.shouldContinueRunning && !slices.ContainsFunc(placement.pods, podstate.IsFinished)
}

// nextAvailable is when the next of a node's ready pods will become available, or the zero time.
func (s *setSync) nextAvailable(node string) (next time.Time) {
	for _, pod := range s.podsOn[node] {
		_, at := podstate.Availability(pod, s.set.Spec.MinReadySeconds, s.clock.Now())
		next = clock.Earlier(next, at)
	}
	return next
}

// comparePlacements orders nodes by name, and puts those that are gone last.
func comparePlacements(a, b *nodePlacement) int {
	switch {
	case a.isGone == b.isGone:
		return cmp.Compare(a.node, b.node)
	case a.isGone:
		return 1
	}
	return -1
}
