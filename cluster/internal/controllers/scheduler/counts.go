package scheduler

import (
	"fmt"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/starkube/starkube/cluster/internal/api/store"
)

// maxTallies bounds the tallies that are kept for workloads which may be gone.
const maxTallies = 8192

// domainCounts counts pods by topology domain: the nodes that have one value of a label, such as one zone. No map holds a zero.
type domainCounts struct {
	key    string
	byNode map[*nodeInfo]int
	// byDomain follows from byNode, and is nil until it is first needed.
	byDomain map[string]int
}

func newDomainCounts(key string) domainCounts {
	return domainCounts{key: key, byNode: map[*nodeInfo]int{}}
}

func (d *domainCounts) add(n *nodeInfo, amount int) {
	adjust(d.byNode, n, amount)
	if n.lastAsked == d {
		n.lastCount += amount
	}
	if d.byDomain == nil {
		return
	}
	if value, ok := n.label(d.key); ok {
		adjust(d.byDomain, value, amount)
	}
}

// on is the count of one node. Replicas are mostly placed one after another, so the node remembers the answer.
func (d *domainCounts) on(n *nodeInfo) int {
	if n.lastAsked != d {
		n.lastAsked, n.lastCount = d, d.byNode[n]
	}
	return n.lastCount
}

// domains returns the counts by the label's value. They follow add from then on.
func (d *domainCounts) domains() map[string]int {
	if d.byDomain == nil {
		d.byDomain = map[string]int{}
		for n, count := range d.byNode {
			if value, ok := n.label(d.key); ok {
				d.byDomain[value] += count
			}
		}
	}
	return d.byDomain
}

// at is the count of the node's domain, after a call of domains.
func (d *domainCounts) at(n *nodeInfo) int {
	if len(d.byDomain) == 0 {
		return 0
	}
	if value, ok := n.label(d.key); ok {
		return d.byDomain[value]
	}
	return 0
}

// tally is a running count of the pods on nodes that match some terms. It is made when a pod first asks for it, and
// serves that pod's replicas too.
type tally struct {
	domainCounts
	terms []affinityTerm
	// eligible is set for a spread constraint, which counts only on those nodes, and leaves out terminating pods.
	eligible *eligibleNodes
	// domainsWith counts the domains that have each number of pods above zero, for a spread constraint.
	domainsWith map[int]int
	// lowest is the lowest of those numbers.
	lowest int
}

// tallies are dropped when the labels of a namespace change.
type tallies struct {
	byID       map[tallyID]*tally
	bySelector store.Selectors[*tally]
	eligible   map[string]*eligibleNodes
}

type tallyID struct {
	key, terms string
	eligible   *eligibleNodes
}

// tallyOf returns the count, by the domains of a label, of the pods that match all of the terms.
func (s *Scheduler) tallyOf(key string, eligible *eligibleNodes, terms ...affinityTerm) *tally {
	id := tallyID{key: key, eligible: eligible}
	for _, term := range terms {
		id.terms += term.podsID
	}
	if known := s.tallies.byID[id]; known != nil {
		return known
	}
	t := &tally{domainCounts: newDomainCounts(key), terms: terms, eligible: eligible, domainsWith: map[int]int{}}
	t.domains()
	s.forEachMatchingPod(&terms[0], func(pod *corev1.Pod, n *nodeInfo) { s.countIn(t, pod, n, 1) })
	if s.tallies.byID == nil {
		s.tallies.byID = map[tallyID]*tally{}
	}
	s.tallies.byID[id] = t
	s.tallies.bySelector.Put(t, terms[0].onlyNamespace(), terms[0].selector)
	return t
}

func (s *Scheduler) countIn(t *tally, pod *corev1.Pod, n *nodeInfo, sign int) {
	if slices.ContainsFunc(t.terms, func(term affinityTerm) bool { return !s.matches(&term, pod) }) {
		return
	}
	if t.eligible == nil {
		t.add(n, sign)
		return
	}
	if t.eligible.nodes[n] && pod.DeletionTimestamp == nil {
		adjust(t.domainsWith, t.at(n), -1)
		t.add(n, sign)
		adjust(t.domainsWith, t.at(n), 1)
		delete(t.domainsWith, 0)
		t.lowest = math.MaxInt
		for count := range t.domainsWith {
			t.lowest = min(t.lowest, count)
		}
	}
}

// countInTallies adds a pod to those that it matches, or with a sign of -1 takes it out.
func (s *Scheduler) countInTallies(pod *corev1.Pod, n *nodeInfo, sign int) {
	if len(s.tallies.byID) == 0 || n.Node == nil {
		return
	}
	for _, t := range selecting(&s.tallies.bySelector, pod) {
		s.countIn(t, pod, n, sign)
	}
}

func (s *Scheduler) trackTallies(old, pod *corev1.Pod) {
	was := occupiesNode(old)
	is := occupiesNode(pod)
	if len(s.tallies.byID) == 0 ||
		was && is && old.DeletionTimestamp.IsZero() == pod.DeletionTimestamp.IsZero() && store.SameLabels(old, pod) {
		return
	}
	if was {
		s.countInTallies(old, s.node(old.Spec.NodeName), -1)
	}
	if is {
		s.countInTallies(pod, s.node(pod.Spec.NodeName), 1)
	}
}

// selecting returns the items whose selectors match a pod: those filed under its namespace, and those filed under all.
func selecting[T comparable](index *store.Selectors[T], pod *corev1.Pod) []T {
	return append(index.Matching(pod.Namespace, pod.Labels), index.Matching(metav1.NamespaceAll, pod.Labels)...)
}

// podsID is the same for terms that are about the same pods, as those of a workload's replicas are.
func podsID(t *affinityTerm) string {
	return fmt.Sprintf("%q %t %q %v;", t.selector, t.selector.Empty(), t.namespaces, t.namespaceSelector)
}
