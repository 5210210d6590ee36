package scheduler

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/starkube/starkube/cluster/internal/sim/memo"
	"github.com/starkube/starkube/internal/podstate"
)

// fleet keeps running totals of what is on each node, so that placing a pod never lists pods.
type fleet struct {
	byName map[string]*node
	sorted []*node // the nodes that exist, or nil when one came or went
	// heldTerms is keyed by the term's id.
	heldTerms map[string]*heldTerm
	// replicas counts the pods of each controller that are not being deleted.
	replicas   map[types.UID]map[*node]int
	footprints memo.Cache[podstate.Blueprint, *footprint]
}

type node struct {
	*corev1.Node // nil while pods name a node that does not exist
	// These repeat parts of the Node, so that a search reads little memory.
	zone        string
	cordoned    bool
	taints      []corev1.Taint
	podLimit    int64
	allocatable amounts
	requested   amounts
	// presumed is what scoring takes the pods to use: a container without requests is not free.
	presumed  amounts
	pods      int64
	hostPorts []corev1.ContainerPort
	// priorities counts the pods of each priority.
	priorities map[int32]int
}

func (f *fleet) node(name string) *node {
	if f.byName[name] == nil {
		f.byName[name] = &node{priorities: map[int32]int{}}
	}
	return f.byName[name]
}

func (f *fleet) nodes() []*node {
	if f.sorted == nil {
		for _, n := range f.byName {
			if n.Node != nil {
				f.sorted = append(f.sorted, n)
			}
		}
		slices.SortFunc(f.sorted, func(a, b *node) int { return cmp.Compare(a.Name, b.Name) })
	}
	return f.sorted
}

func (f *fleet) trackNode(name string, obj *corev1.Node) {
	n := f.node(name)
	if n.Node == nil || obj == nil {
		f.sorted = nil
	}
	if n.Node = obj; obj != nil {
		n.allocatable, n.zone = amountsOf(obj.Status.Allocatable), obj.Labels[corev1.LabelTopologyZone]
		n.cordoned, n.taints, n.podLimit = obj.Spec.Unschedulable, obj.Spec.Taints, n.allocatable.others[corev1.ResourcePods]
	}
}

func (f *fleet) trackPod(old, pod *corev1.Pod) {
	was, is := occupiesNode(old), occupiesNode(pod)
	if was && is && old.Generation == pod.Generation && controllerOf(old) == controllerOf(pod) && isOversized(old) == isOversized(pod) {
		return
	}
	if was {
		f.count(f.node(old.Spec.NodeName), old, -1)
		f.holdTerms(old, f.node(old.Spec.NodeName), -1)
	}
	if is {
		f.count(f.node(pod.Spec.NodeName), pod, 1)
		f.holdTerms(pod, f.node(pod.Spec.NodeName), 1)
	}
}

func occupiesNode(pod *corev1.Pod) bool {
	return pod != nil && pod.Spec.NodeName != "" && !podstate.IsFinished(pod)
}

// count adds a pod to the node's totals, or with a sign of -1 takes it out.
func (f *fleet) count(n *node, pod *corev1.Pod, sign int) {
	n.use(f.footprintOf(pod), int64(sign))
	adjust(n.priorities, corehelpers.PodPriority(pod), sign)
	if owner := controllerOf(pod); owner != "" {
		if f.replicas[owner] == nil {
			f.replicas[owner] = map[*node]int{}
		}
		if adjust(f.replicas[owner], n, sign); len(f.replicas[owner]) == 0 {
			delete(f.replicas, owner)
		}
	}
}

// footprint is what a pod asks of a node.
type footprint struct {
	requested, presumed amounts
	hostPorts           []corev1.ContainerPort
	affinity            nodeaffinity.RequiredNodeAffinity
}

// isOversized reports whether a pod was resized beyond its node, and so takes only what it had.
func isOversized(pod *corev1.Pod) bool {
	return podstate.PendingResize(pod) == corev1.PodReasonInfeasible
}

func (f *fleet) footprintOf(pod *corev1.Pod) *footprint {
	if isOversized(pod) {
		pod = podstate.AsAllotted(pod)
	}
	return f.footprints.Get(podstate.BlueprintOf(pod), func() *footprint {
		requested, presumed := requestsOf(pod)
		return &footprint{requested, presumed, hostPortsOf(pod), nodeaffinity.GetRequiredNodeAffinity(pod)}
	})
}

func (n *node) use(pod *footprint, sign int64) {
	n.requested.add(pod.requested, sign)
	n.presumed.add(pod.presumed, sign)
	n.pods += sign
	for _, port := range pod.hostPorts {
		if sign > 0 {
			n.hostPorts = append(n.hostPorts, port)
		} else if i := slices.Index(n.hostPorts, port); i >= 0 {
			n.hostPorts = slices.Delete(n.hostPorts, i, i+1)
		}
	}
}

// adjust changes a count in a map that holds no zeros.
func adjust[K comparable](counts map[K]int, key K, amount int) {
	if counts[key] += amount; counts[key] == 0 {
		delete(counts, key)
	}
}

func (n *node) hasPodBelow(priority int32) bool {
	for other := range n.priorities {
		if other < priority {
			return true
		}
	}
	return false
}

// controllerOf is empty for a pod that is being deleted, which no longer counts as a replica.
func controllerOf(pod *corev1.Pod) types.UID {
	if ref := metav1.GetControllerOfNoCopy(pod); ref != nil && pod.DeletionTimestamp == nil {
		return ref.UID
	}
	return ""
}

func hostPortsOf(pod *corev1.Pod) (ports []corev1.ContainerPort) {
	for container := range podstate.Containers(&pod.Spec) {
		for _, port := range container.Ports {
			if port.HostPort > 0 {
				ports = append(ports, port)
			}
		}
	}
	return ports
}
