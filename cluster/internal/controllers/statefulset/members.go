package statefulset

import (
	"cmp"
	"reflect"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/sim/clock"
	"github.com/starkube/starkube/internal/podstate"
	"github.com/starkube/starkube/internal/sorted"
)

// members is the running account of a set's pods, so that a change to one does not mean a look at all the others. It is
// made anew when the set's spec changes in more than its replicas and its update strategy.
type members struct {
	// replicas are the set's pods by ordinal. Those from startOrdinal up to, but without, endOrdinal are wanted.
	replicas                 map[int]*corev1.Pod
	startOrdinal, endOrdinal int

	ready int32
	// maturing holds the ordinals of the pods that are ready but not yet available, with the time at which they will be.
	maturing clock.Deadlines[int]
	// byRevision counts the pods of each revision, and liveByRevision those that are not being deleted.
	byRevision, liveByRevision map[string]int32

	// unchecked holds the ordinals that may need a pod or a repair, or that an ordered set waits for.
	unchecked *sorted.Set[int]
	// condemned holds those that have a pod and are not wanted.
	condemned *sorted.Set[int]
	// unrolled holds the wanted ones that lack an available pod of the revision rolledTo.
	unrolled *sorted.Set[int]
	rolledTo string
}

// loadMembers claims the set's pods, and brings the account of them up to date.
func (s *setSync) loadMembers() error {
	changes, err := s.refs.ClaimChanged(s.set, func(pod *corev1.Pod) bool { return s.ordinalOf(pod.Name) >= 0 })
	if err != nil {
		return err
	}
	if changes.IsAll {
		s.accounts[store.KeyOf(s.set)] = s.newMembers()
	}
	s.members = s.accounts[store.KeyOf(s.set)]
	s.moveEnd(s.startOrdinal + int(*s.set.Spec.Replicas))
	for _, name := range changes.Lost {
		if ordinal := s.ordinalOf(name); ordinal >= 0 {
			s.setReplica(ordinal, nil)
		}
	}
	for _, pod := range changes.Claimed {
		s.setReplica(s.ordinalOf(pod.Name), pod)
	}
	for _, ordinal := range s.maturing.TakeDue(s.clock.Now()) {
		s.setReplica(ordinal, s.replicas[ordinal])
	}
	return nil
}

func (c *controller) keepsMembers(old, set *appsv1.StatefulSet) bool {
	spec := old.Spec
	spec.Replicas = set.Spec.Replicas
	spec.UpdateStrategy = set.Spec.UpdateStrategy
	return c.pods.CheckRoom(int(max(*old.Spec.Replicas, *spec.Replicas))) == nil && reflect.DeepEqual(&spec, &set.Spec)
}

// moveEnd takes in the ordinals that have come to be wanted, or ceased to be.
func (s *setSync) moveEnd(end int) {
	from, to := min(s.endOrdinal, end), max(s.endOrdinal, end)
	s.endOrdinal = end
	for ordinal := from; ordinal < to; ordinal++ {
		s.setReplica(ordinal, s.replicas[ordinal])
	}
}

func (s *setSync) newMembers() *members {
	m := &members{
		replicas:       map[int]*corev1.Pod{},
		startOrdinal:   int(ptr.Deref(s.set.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start),
		byRevision:     map[string]int32{},
		liveByRevision: map[string]int32{},
		unchecked:      sorted.New(cmp.Compare[int]),
		condemned:      sorted.New(cmp.Compare[int]),
		unrolled:       sorted.New(cmp.Compare[int]),
	}
	m.endOrdinal = m.startOrdinal + int(*s.set.Spec.Replicas)
	if s.pods.CheckRoom(int(*s.set.Spec.Replicas)) == nil {
		for ordinal := m.startOrdinal; ordinal < m.endOrdinal; ordinal++ {
			m.unchecked.Put(ordinal)
		}
	}
	return m
}

// setReplica records an ordinal's pod, or with nil that it has none.
func (s *setSync) setReplica(ordinal int, pod *corev1.Pod) {
	s.count(s.replicas[ordinal], -1)
	s.count(pod, 1)
	delete(s.replicas, ordinal)
	var availableAt time.Time
	if pod != nil {
		s.replicas[ordinal] = pod
		_, availableAt = podstate.Availability(pod, s.set.Spec.MinReadySeconds, s.clock.Now())
	}
	s.maturing.Set(ordinal, availableAt)
	s.unchecked.Mark(ordinal, pod != nil || s.inRange(ordinal))
	s.condemned.Mark(ordinal, pod != nil && !s.inRange(ordinal))
	s.noteRollout(ordinal)
}

func (m *members) count(pod *corev1.Pod, sign int32) {
	if pod == nil {
		return
	}
	m.byRevision[revisionOf(pod)] += sign
	if pod.DeletionTimestamp == nil {
		m.liveByRevision[revisionOf(pod)] += sign
	}
	if podstate.IsReady(pod) {
		m.ready += sign
	}
}

func (s *setSync) noteRollout(ordinal int) {
	pod := s.replicas[ordinal]
	isRolled := s.isAvailable(pod) && revisionOf(pod) == s.rolledTo
	s.unrolled.Mark(ordinal, s.inRange(ordinal) && !isRolled)
}

// recheckUserOf has a claim's pod looked at in the next pass. The claim is named TEMPLATE-SET-ORDINAL.
func (c *controller) recheckUserOf(claim *claim) {
	for _, podName, ok := strings.Cut(claim.Name, "-"); ok; _, podName, ok = strings.Cut(podName, "-") {
		set, ordinal := splitPodName(podName)
		if m := c.accounts[store.Key{Namespace: claim.Namespace, Name: set}]; m != nil && m.replicas[ordinal] != nil {
			m.unchecked.Put(ordinal)
		}
	}
}
