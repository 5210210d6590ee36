package diagnose

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	resourcehelpers "k8s.io/component-helpers/resource"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"
)

func (d *diagnosis) unscheduled(pod *corev1.Pod) {
	i := slices.IndexFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodScheduled })
	if i < 0 {
		if pod.Spec.SchedulerName == corev1.DefaultSchedulerName && d.finds(func() { d.claims(pod) }) {
			return
		}
		d.say(pod, " has not been looked at by its scheduler, %q", pod.Spec.SchedulerName)
		d.blame(pod, "spec.schedulerName", "leave it out, to use the default scheduler")
		return
	}
	verdict, _, _ := strings.Cut(pod.Status.Conditions[i].Message, " preemption:")
	verdict, _, _ = strings.Cut(verdict, " no new claims")
	if d.say(pod, ": %s: %s", pod.Status.Conditions[i].Reason, verdict); len(pod.Spec.SchedulingGates) > 0 {
		d.blame(pod, "spec.schedulingGates", "remove the gates")
		return
	}
	if d.finds(func() { d.claims(pod) }) {
		return
	}
	nodes := list[corev1.Node](d, "")
	wanted := slices.DeleteFunc(slices.Clone(nodes), func(node *corev1.Node) bool {
		matches, _ := nodeaffinity.GetRequiredNodeAffinity(pod).Match(node)
		return !matches
	})
	selector := labels.SelectorFromSet(pod.Spec.NodeSelector)
	switch {
	case !slices.ContainsFunc(nodes, func(node *corev1.Node) bool { return selector.Matches(labels.Set(node.Labels)) }):
		d.say(pod, " wants a node with %s; %s", selector, nearest(pod.Spec.NodeSelector, "nodes", nodes))
		d.blame(pod, "spec.nodeSelector", "label a node, or correct the selector")
	case len(wanted) == 0:
		d.blame(pod, "spec.affinity.nodeAffinity", "label a node, or relax the affinity")
	case !slices.ContainsFunc(wanted, func(node *corev1.Node) bool { return repels(node, pod) == nil }):
		d.tainted(pod, wanted)
	default:
		d.crowded(pod, verdict, wanted)
	}
}

// repels returns a taint that keeps a pod off a node, or nil.
func repels(node *corev1.Node, pod *corev1.Pod) *corev1.Taint {
	for _, taint := range node.Spec.Taints {
		tolerates := func(t corev1.Toleration) bool { return t.ToleratesTaint(klog.Background(), &taint, false) }
		if taint.Effect != corev1.TaintEffectPreferNoSchedule && !slices.ContainsFunc(pod.Spec.Tolerations, tolerates) {
			return &taint
		}
	}
	return nil
}

func (d *diagnosis) tainted(pod *corev1.Pod, nodes []*corev1.Node) {
	// The control plane is meant to repel pods, so a worker says more.
	node := nodes[max(0, slices.IndexFunc(nodes, func(node *corev1.Node) bool { return !strings.HasPrefix(repels(node, pod).Key, "node-role.") }))]
	if taint := repels(node, pod); taint.Key == corev1.TaintNodeUnschedulable {
		d.say(node, " is cordoned")
		d.try("kubectl uncordon %s", node.Name)
	} else if !d.finds(func() { d.nodeHealth(node) }) {
		d.say(node, " has the taint %s, which the pod does not tolerate", taint.ToString())
		d.blame(pod, "spec.tolerations", "tolerate the taint with its key, value and effect, or remove it from the node")
	}
}

// crowded explains why the nodes that would do have no place for a pod.
func (d *diagnosis) crowded(pod *corev1.Pod, verdict string, nodes []*corev1.Node) {
	if _, rest, short := strings.Cut(verdict, "Insufficient "); short {
		name := corev1.ResourceName(strings.TrimRight(strings.Fields(rest)[0], ".,"))
		asked := resourcehelpers.PodRequests(pod, resourcehelpers.PodResourcesOptions{})[name]
		largest := slices.MaxFunc(nodes, func(a, b *corev1.Node) int {
			size := a.Status.Allocatable[name]
			return size.Cmp(b.Status.Allocatable[name])
		}).Status.Allocatable[name]
		d.say(pod, " requests %s=%s; the largest node has %s for all of its pods", name, &asked, &largest)
		greedy := slices.IndexFunc(pod.Spec.Containers, func(c corev1.Container) bool { return !c.Resources.Requests.Name(name, "").IsZero() })
		d.blame(pod, fmt.Sprintf("spec.containers[%d].resources.requests[%s]", max(greedy, 0), name), "request less, free some, or add a node")
		return
	}
	for _, cause := range [][3]string{
		{"anti-affinity", "spec.affinity.podAntiAffinity", "make the rule a preferred one, run fewer pods, or add a node"},
		{"pod affinity", "spec.affinity.podAffinity", "start the pods that it must be near, or correct the rule"},
		{"topology spread", "spec.topologySpreadConstraints", "label the nodes with the topologyKey, or use whenUnsatisfiable: ScheduleAnyway"},
		{"free ports", "spec.containers[0].ports", "use a Service instead of a hostPort, or run one pod a node"},
		{"olume", "spec.volumes", "let the pod run where its volume is, or provide a volume that it can use"},
		{"", "spec", "add a node, or run fewer pods"},
	} {
		if strings.Contains(verdict, cause[0]) {
			d.blame(pod, cause[1], "%s", cause[2])
			return
		}
	}
}
