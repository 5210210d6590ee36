package scheduler

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"

	"github.com/starkube/starkube/cluster/internal/api/kinds/podspec"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/internal/podstate"
	"github.com/starkube/starkube/internal/sorted"
)

// signature is equal for pods that the filters and preemption cannot tell apart. If one of them fits nowhere, neither do
// the others, and for the same reasons.
type signature struct {
	spec, identity string
}

// alikePods are the unschedulable pods that have one signature.
type alikePods struct {
	signature signature
	pods      *sorted.Set[*corev1.Pod]
	// messages counts the pods by what their PodScheduled condition says.
	messages map[string]int
	// shortage, if set, is what they all say.
	shortage *shortage
	awaited  []*awaitedPods
}

// unschedulablePods holds the pods that have been tried in vain.
type unschedulablePods struct {
	// groups holds them by retry group and signature.
	groups  map[string]map[signature]*alikePods
	byKey   map[store.Key]*alikePods
	awaited store.Selectors[*awaitedPods]
	// selectedKeys are the labels that any pod's terms have asked about. Only these can matter to scheduling. The empty key
	// stands for the namespace.
	selectedKeys map[string]bool
	// failures holds why each signature fits nowhere, until anything changes on a node.
	failures map[signature]string
}

func (s *Scheduler) signatureOf(pod *corev1.Pod) signature {
	identity := podstate.ClaimKeys(pod)
	if pod.Status.NominatedNodeName != "" || len(pod.Spec.ResourceClaims) > 0 {
		identity = append(identity, string(pod.UID))
	}
	return s.signatureWith(pod, identity)
}

// signatureWith adds a pod's spec, and the labels that matter, to what sets it apart otherwise.
func (s *Scheduler) signatureWith(pod *corev1.Pod, identity []string) signature {
	info := s.podInfoOf(pod)
	if info.specSignature == "" {
		spec := &pod.Spec
		encoded, _ := json.Marshal([]any{ // none of these can fail
			info.requested.cpu, info.requested.memory, info.requested.scalar, info.hostPorts, spec.Priority, spec.PreemptionPolicy,
			spec.NodeSelector, spec.Affinity, spec.Tolerations, spec.TopologySpreadConstraints,
		})
		info.specSignature = string(encoded)
	}
	if len(s.selectedKeys) > 0 {
		own := len(identity)
		identity = append(identity, pod.Namespace)
		for key, value := range pod.Labels {
			if s.selectedKeys[key] {
				identity = append(identity, key+"="+value)
			}
		}
		slices.Sort(identity[own:])
	}
	return signature{spec: info.specSignature, identity: strings.Join(identity, ",")}
}

// noteSelectedKeys takes in the labels that a new pod's terms ask about. One that is new changes the signatures.
func (s *Scheduler) noteSelectedKeys(pod *corev1.Pod) {
	known := len(s.selectedKeys)
	note := func(selector *metav1.LabelSelector) {
		if selector == nil {
			return
		}
		s.selectedKeys[""] = true
		for key := range selector.MatchLabels {
			s.selectedKeys[key] = true
		}
		for _, expression := range selector.MatchExpressions {
			s.selectedKeys[expression.Key] = true
		}
	}
	for term := range podspec.AffinityTerms(pod.Spec.Affinity) {
		note(term.LabelSelector)
	}
	for i := range pod.Spec.TopologySpreadConstraints {
		note(pod.Spec.TopologySpreadConstraints[i].LabelSelector)
	}
	if len(s.selectedKeys) == known {
		return
	}
	s.failures = nil
	var waiting []*corev1.Pod
	for _, alike := range s.groups[allUnschedulable] {
		waiting = slices.AppendSeq(waiting, alike.pods.All())
	}
	for _, other := range waiting {
		s.trackUnschedulable(other, other)
	}
}

// failureOf returns the condition of a pod that has been tried in vain, or nil.
func failureOf(pod *corev1.Pod) *corev1.PodCondition {
	if pod == nil || !needsScheduling(pod) {
		return nil
	}
	return podstate.Condition(pod.Status.Conditions, corev1.PodScheduled)
}

func (s *Scheduler) trackUnschedulable(old, pod *corev1.Pod) {
	if failure := failureOf(old); failure != nil {
		alike := s.byKey[store.KeyOf(old)]
		delete(s.byKey, store.KeyOf(old))
		alike.pods.Delete(old)
		adjust(alike.messages, failure.Message, -1)
		if alike.pods.Len() == 0 {
			for _, group := range s.groups {
				delete(group, alike.signature)
			}
			for _, term := range alike.awaited {
				s.awaited.Delete(term)
			}
		}
	}
	failure := failureOf(pod)
	if failure == nil {
		return
	}
	signature := s.signatureOf(pod)
	alike := s.groups[allUnschedulable][signature]
	if alike == nil {
		alike = &alikePods{signature: signature, pods: sorted.New(comparePriority), messages: map[string]int{}}
		s.groups[allUnschedulable][signature] = alike
		s.noteAwaitedPods(alike, pod)
	}
	// A pod that waits for its own claim to be made or bound is queued when that is written.
	if mentionsVolumes(failure.Message) && !strings.HasSuffix(failure.Message, preFilterEnding) {
		s.groups[waitingForVolumes][signature] = alike
	}
	s.byKey[store.KeyOf(pod)] = alike
	alike.pods.Put(pod)
	alike.messages[failure.Message]++
	if len(alike.messages) > 1 {
		alike.shortage = nil
	}
}

// comparePriority puts the most important pod first, and then the oldest.
func comparePriority(a, b *corev1.Pod) int {
	if order := cmp.Compare(corehelpers.PodPriority(b), corehelpers.PodPriority(a)); order != 0 {
		return order
	}
	if order := a.CreationTimestamp.Compare(b.CreationTimestamp.Time); order != 0 {
		return order
	}
	return store.CompareKeys(store.Key{Namespace: a.Namespace, Name: a.Name}, store.Key{Namespace: b.Namespace, Name: b.Name})
}
