package daemonset

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/starkube/starkube/internal/podstate"
)

// nodePlacement says whether a node should run the DaemonSet's pod, and lists the pods that it has.
type nodePlacement struct {
	node   string
	isGone bool
	// shouldRun says that the node should get a pod, and shouldContinueRunning that it may keep one.
	// They differ on a node with a NoSchedule taint that the pod does not tolerate.
	shouldRun, shouldContinueRunning bool
	// pods are those that are not being deleted, oldest first. hasTerminating says that others have yet to stop.
	pods           []*corev1.Pod
	hasTerminating bool
	// oldest is the pod that the status goes by, or nil.
	oldest *corev1.Pod
	step   rolloutStep
	counts counts
}

// place judges a node, which may be gone.
func (s *setSync) place(name string) *nodePlacement {
	node, exists := s.nodes.Named("", name)
	p := &nodePlacement{node: name, isGone: !exists}
	p.pods = slices.DeleteFunc(slices.Clone(s.podsOn[name]), func(pod *corev1.Pod) bool {
		return pod.DeletionTimestamp != nil && podstate.IsFinished(pod)
	})
	slices.SortFunc(p.pods, func(a, b *corev1.Pod) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	if len(p.pods) > 0 {
		p.oldest = p.pods[0]
	}
	isTerminating := func(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil }
	p.hasTerminating = slices.ContainsFunc(p.pods, isTerminating)
	p.pods = slices.DeleteFunc(p.pods, isTerminating)
	if exists {
		selected, _ := s.affinity.Match(node)
		only := s.set.Spec.Template.Spec.NodeName
		p.shouldContinueRunning = selected && (only == "" || only == name) && toleratesAll(s.tolerations, node, corev1.TaintEffectNoExecute)
		p.shouldRun = p.shouldContinueRunning && toleratesAll(s.tolerations, node, corev1.TaintEffectNoSchedule)
	}
	p.step = s.stepOf(p)
	p.counts = s.countsOf(p)
	return p
}

func toleratesAll(tolerations []corev1.Toleration, node *corev1.Node, effect corev1.TaintEffect) bool {
	return !slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
		return taint.Effect == effect && !podstate.Tolerates(tolerations, &taint)
	})
}

// daemonTolerations returns the pod's tolerations with those that every daemon pod gets, which keep it on a node that
// is in trouble or cordoned.
func daemonTolerations(spec *corev1.PodSpec) []corev1.Toleration {
	tolerations := slices.Clone(spec.Tolerations)
	tolerate := func(effect corev1.TaintEffect, keys ...string) {
		for _, key := range keys {
			added := corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: effect}
			if i := slices.IndexFunc(tolerations, func(t corev1.Toleration) bool { return t.MatchToleration(&added) }); i >= 0 {
				tolerations[i] = added
			} else {
				tolerations = append(tolerations, added)
			}
		}
	}
	tolerate(corev1.TaintEffectNoExecute, corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable)
	tolerate(corev1.TaintEffectNoSchedule, corev1.TaintNodeDiskPressure, corev1.TaintNodeMemoryPressure,
		corev1.TaintNodePIDPressure, corev1.TaintNodeUnschedulable)
	if spec.HostNetwork {
		tolerate(corev1.TaintEffectNoSchedule, corev1.TaintNodeNetworkUnavailable)
	}
	return tolerations
}

// setNodeAffinity replaces the pod's required node affinity with one that only the node meets.
func setNodeAffinity(spec *corev1.PodSpec, node string) {
	if spec.Affinity == nil {
		spec.Affinity = &corev1.Affinity{}
	}
	if spec.Affinity.NodeAffinity == nil {
		spec.Affinity.NodeAffinity = &corev1.NodeAffinity{}
	}
	byName := corev1.NodeSelectorRequirement{
		Key:      metav1.ObjectNameField,
		Operator: corev1.NodeSelectorOpIn,
		Values:   []string{node},
	}
	spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution = &corev1.NodeSelector{
		NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchFields: []corev1.NodeSelectorRequirement{byName}}},
	}
}

// targetNode is the node that a pod is on or, before it is scheduled, the one that setNodeAffinity named.
func targetNode(pod *corev1.Pod) string {
	affinity := pod.Spec.Affinity
	if pod.Spec.NodeName != "" || affinity == nil || affinity.NodeAffinity == nil ||
		affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return pod.Spec.NodeName
	}
	for _, term := range affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
		if len(term.MatchFields) > 0 && term.MatchFields[0].Operator == corev1.NodeSelectorOpIn {
			return term.MatchFields[0].Values[0]
		}
	}
	return ""
}
