package daemonset

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/starkube/starkube/internal/podstate"
)

// post is a node as one set sees it.
type post struct {
	node string
	// wanted says that the node should get a pod, and allowed that it may keep one.
	wanted, allowed bool
	// pods are those that are not being deleted, oldest first. vacating says that there are others.
	pods     []*corev1.Pod
	vacating bool
}

// survey returns a post for every node, and for every node that is gone but still has pods meant for it.
func (p *pass) survey(pods []*corev1.Pod) []post {
	posts, byNode := make([]post, 0, p.nodes.Table.Len()), make(map[string][]*corev1.Pod, len(pods))
	for _, pod := range pods {
		byNode[nodeOf(pod)] = append(byNode[nodeOf(pod)], pod)
	}
	add := func(node string, wanted, allowed bool) {
		all := len(byNode[node])
		staying := slices.DeleteFunc(byNode[node], func(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil })
		slices.SortStableFunc(staying, func(a, b *corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
		posts = append(posts, post{node, wanted, allowed, staying, len(staying) < all})
		delete(byNode, node)
	}
	spec := &p.set.Spec.Template.Spec
	affinity, tolerations := nodeaffinity.NewRequiredNodeAffinity(spec.NodeSelector, spec.Affinity), daemonTolerations(spec)
	for _, node := range p.nodes.List("") {
		selected, _ := affinity.Match(node)
		allowed := selected && (spec.NodeName == "" || spec.NodeName == node.Name) && tolerates(tolerations, node, corev1.TaintEffectNoExecute)
		add(node.Name, allowed && tolerates(tolerations, node, corev1.TaintEffectNoSchedule), allowed)
	}
	for _, gone := range slices.Sorted(maps.Keys(byNode)) {
		add(gone, false, false)
	}
	return posts
}

func tolerates(tolerations []corev1.Toleration, node *corev1.Node, effect corev1.TaintEffect) bool {
	return !slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
		return taint.Effect == effect && !podstate.Tolerates(tolerations, &taint)
	})
}

// daemonTolerations adds those that keep a daemon on a node that is in trouble or cordoned.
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
	tolerate(corev1.TaintEffectNoSchedule, corev1.TaintNodeDiskPressure, corev1.TaintNodeMemoryPressure, corev1.TaintNodePIDPressure, corev1.TaintNodeUnschedulable)
	if spec.HostNetwork {
		tolerate(corev1.TaintEffectNoSchedule, corev1.TaintNodeNetworkUnavailable)
	}
	return tolerations
}

// pin leaves the scheduler one node to choose from.
func pin(spec *corev1.PodSpec, node string) {
	if spec.Affinity == nil {
		spec.Affinity = &corev1.Affinity{}
	}
	if spec.Affinity.NodeAffinity == nil {
		spec.Affinity.NodeAffinity = &corev1.NodeAffinity{}
	}
	spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution = &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
		MatchFields: []corev1.NodeSelectorRequirement{{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{node}}},
	}}}
}

// nodeOf is the node that a pod is on, or is pinned to.
func nodeOf(pod *corev1.Pod) string {
	affinity := pod.Spec.Affinity
	if pod.Spec.NodeName != "" || affinity == nil || affinity.NodeAffinity == nil || affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return pod.Spec.NodeName
	}
	for _, term := range affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
		if len(term.MatchFields) > 0 && term.MatchFields[0].Operator == corev1.NodeSelectorOpIn {
			return term.MatchFields[0].Values[0]
		}
	}
	return ""
}
