package scheduler

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/starkube/starkube/internal/labelselector"
)

// affinityTerm is one term of a pod's affinity or anti-affinity to other pods, required or preferred.
type affinityTerm struct {
	topologyKey string
	selector    labels.Selector
	// The other pods are in one of namespaces, or in one that namespaceSelector picks if that is not nil.
	namespaces        []string
	namespaceSelector labels.Selector
	required          bool
	// weight is negative for anti-affinity. That of a required term is 1 or -1.
	weight int
	podsID string
}

func termsOf(pod *corev1.Pod) (terms []affinityTerm) {
	affinity := pod.Spec.Affinity
	if affinity == nil {
		return nil
	}
	add := func(rules *corev1.PodAffinity, sign int) {
		if rules == nil {
			return
		}
		for _, required := range rules.RequiredDuringSchedulingIgnoredDuringExecution {
			terms = append(terms, newTerm(pod, required, true, sign))
		}
		for _, preferred := range rules.PreferredDuringSchedulingIgnoredDuringExecution {
			terms = append(terms, newTerm(pod, preferred.PodAffinityTerm, false, sign*int(preferred.Weight)))
		}
	}
	add(affinity.PodAffinity, 1)
	add((*corev1.PodAffinity)(affinity.PodAntiAffinity), -1)
	return terms
}

func newTerm(pod *corev1.Pod, spec corev1.PodAffinityTerm, required bool, weight int) affinityTerm {
	t := affinityTerm{
		topologyKey: spec.TopologyKey,
		selector:    labelselector.Of(spec.LabelSelector),
		namespaces:  spec.Namespaces,
		required:    required,
		weight:      weight,
	}
	if spec.NamespaceSelector != nil {
		t.namespaceSelector = labelselector.Of(spec.NamespaceSelector)
	} else if len(t.namespaces) == 0 {
		t.namespaces = []string{pod.Namespace}
	}
	t.podsID = podsID(&t)
	return t
}

func (t *affinityTerm) isRequiredAntiAffinity() bool { return t.required && t.weight < 0 }

// termID is the same for terms that mean the same.
type termID struct {
	topologyKey, pods string
	required          bool
	weight            int
}

func (t *affinityTerm) id() termID {
	return termID{topologyKey: t.topologyKey, pods: t.podsID, required: t.required, weight: t.weight}
}

// onlyNamespace is empty for a term that may cover several.
func (t *affinityTerm) onlyNamespace() string {
	if len(t.namespaces) == 1 && t.namespaceSelector == nil {
		return t.namespaces[0]
	}
	return metav1.NamespaceAll
}

func (s *Scheduler) matches(t *affinityTerm, pod *corev1.Pod) bool {
	return t.selector.Matches(labels.Set(pod.Labels)) && s.coversNamespace(t, pod.Namespace)
}

func (s *Scheduler) coversNamespace(t *affinityTerm, namespace string) bool {
	if listed := slices.Contains(t.namespaces, namespace); listed || t.namespaceSelector == nil {
		return listed
	}
	obj, ok := s.namespaces.Named(metav1.NamespaceNone, namespace)
	return ok && t.namespaceSelector.Matches(labels.Set(obj.Labels))
}

// forEachMatchingPod visits the pods on nodes that a term is about. It finds them by their labels.
func (s *Scheduler) forEachMatchingPod(t *affinityTerm, visit func(*corev1.Pod, *nodeInfo)) {
	namespaces := slices.Clone(t.namespaces)
	if t.namespaceSelector != nil {
		for _, namespace := range s.namespaces.Select(metav1.NamespaceNone, t.namespaceSelector) {
			namespaces = append(namespaces, namespace.Name)
		}
	}
	slices.Sort(namespaces)
	for _, namespace := range slices.Compact(namespaces) {
		for _, pod := range s.pods.Select(namespace, t.selector) {
			if n := s.byName[pod.Spec.NodeName]; occupiesNode(pod) && n.Node != nil {
				visit(pod, n)
			}
		}
	}
}

// topologyPair names a topology domain: the nodes that have one value of a label, such as one zone.
type topologyPair struct{ key, value string }

// topologyCounts is a number for each domain. It holds no zeros.
type topologyCounts map[topologyPair]int

// add changes the number of the node's domain, if it has the label.
func (t *topologyCounts) add(n *nodeInfo, key string, amount int) {
	value, ok := n.Labels[key]
	if !ok {
		return
	}
	if *t == nil {
		*t = topologyCounts{}
	}
	adjust(*t, topologyPair{key: key, value: value}, amount)
}

// sumFor is the sum over all the domains that the node is in.
func (t topologyCounts) sumFor(n *nodeInfo) (sum int) {
	if len(t) > 0 {
		for key, value := range n.Labels {
			sum += t[topologyPair{key: key, value: value}]
		}
	}
	return sum
}
