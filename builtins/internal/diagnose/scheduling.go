package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	resourcehelpers "k8s.io/component-helpers/resource"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/component-helpers/storage/volume"
	"k8s.io/klog/v2"

	"github.com/starkube/starkube/internal/podstate"
)

func (d *diagnosis) unscheduled(pod *corev1.Pod) {
	i := slices.IndexFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodScheduled })
	if i < 0 {
		isDefault := pod.Spec.SchedulerName == corev1.DefaultSchedulerName
		if isDefault && d.finds(func() { d.claims(pod); d.resourceClaims(pod) }) {
			return
		}
		d.say(pod, " has not been looked at by its scheduler, %q", pod.Spec.SchedulerName)
		if !isDefault {
			d.blame(pod, "spec.schedulerName", "run that scheduler, or leave the field out to use the default one")
		}
		return
	}
	verdict, _, _ := strings.Cut(pod.Status.Conditions[i].Message, " preemption:")
	verdict, _, _ = strings.Cut(verdict, " no new claims")
	verdict, _, _ = strings.Cut(verdict, " still not schedulable")
	if d.say(pod, ": %s: %s", pod.Status.Conditions[i].Reason, verdict); len(pod.Spec.SchedulingGates) > 0 {
		d.blame(pod, "spec.schedulingGates", "remove the gates")
		return
	}
	if d.finds(func() { d.claims(pod) }) {
		return
	}
	if strings.Contains(verdict, "cannot allocate all claims") || strings.Contains(verdict, ": device class ") {
		d.blame(pod, "spec.resourceClaims", "install the devices' driver, which makes their DeviceClass and ResourceSlices, or claim none")
		return
	}
	nodes := list[corev1.Node](d, "")
	wanted := slices.DeleteFunc(slices.Clone(nodes), func(node *corev1.Node) bool { return !isWanted(node, pod) })
	selector := labels.SelectorFromSet(pod.Spec.NodeSelector)
	switch {
	case len(nodes) == 0: // or they may not be read
		d.blameKnown(pod, verdict, []cause{{"no nodes available", "", "add a node"}})
	case !slices.ContainsFunc(nodes, func(node *corev1.Node) bool { return selector.Matches(labels.Set(node.Labels)) }):
		d.say(pod, " wants a node with %s; %s", selector, nearest(pod.Spec.NodeSelector, "nodes", nodes))
		d.blame(pod, "spec.nodeSelector", "label a node, or correct the selector")
	case len(wanted) == 0:
		d.unmatchedAffinity(pod, nodes)
		d.blame(pod, "spec.affinity.nodeAffinity", "label a node, or relax the affinity")
	case !slices.ContainsFunc(wanted, func(node *corev1.Node) bool { return repels(node, pod) == nil }):
		d.tainted(pod, wanted)
	default:
		d.crowded(pod, verdict, slices.DeleteFunc(wanted, func(node *corev1.Node) bool { return repels(node, pod) != nil }))
	}
}

// resourceClaims names the ResourceClaims and templates that a pod waits for.
func (d *diagnosis) resourceClaims(pod *corev1.Pod) {
	for i, wanted := range pod.Spec.ResourceClaims {
		path := indexed("spec.resourceClaims", i)
		if name := podstate.ResourceClaimName(pod, wanted); name != "" {
			needs[resourcev1.ResourceClaim](d, pod, path+".resourceClaimName", name)
		} else if wanted.ResourceClaimTemplateName != nil {
			needs[resourcev1.ResourceClaimTemplate](d, pod, path+".resourceClaimTemplateName", *wanted.ResourceClaimTemplateName)
		}
	}
}

func isWanted(node *corev1.Node, pod *corev1.Pod) bool {
	matches, _ := nodeaffinity.GetRequiredNodeAffinity(pod).Match(node)
	return matches
}

func (d *diagnosis) unmatchedAffinity(pod *corev1.Pod, nodes []*corev1.Node) {
	for _, term := range pod.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
		for _, e := range term.MatchExpressions {
			wanted := map[string]string{e.Key: strings.Join(e.Values, "")}
			d.say(pod, " wants a node where %s %s %v; %s", e.Key, e.Operator, e.Values, nearest(wanted, "nodes", nodes))
		}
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
	node := nodes[max(0, slices.IndexFunc(nodes, func(node *corev1.Node) bool {
		return !strings.HasPrefix(repels(node, pod).Key, "node-role.")
	}))]
	if taint := repels(node, pod); taint.Key == corev1.TaintNodeUnschedulable {
		d.say(node, " is cordoned")
		d.try("kubectl uncordon %s", node.Name)
	} else if !strings.HasPrefix(taint.Key, "node.kubernetes.io/") || !d.finds(func() { d.nodeHealth(node) }) {
		d.say(node, " has the taint %s, which the pod does not tolerate", taint.ToString())
		d.blame(pod, "spec.tolerations", "tolerate the taint with its key, value and effect, or remove it from the node")
	}
}

// crowded explains why the nodes that would do have no place for a pod.
func (d *diagnosis) crowded(pod *corev1.Pod, verdict string, nodes []*corev1.Node) {
	has := func(text string) bool { return strings.Contains(verdict, text) }
	switch {
	case has("PersistentVolume's node affinity") || has("volume node affinity conflict"):
		if d.finds(func() { d.pinned(pod, nodes) }) {
			return
		}
	case has("ReadWriteOncePod"):
		if d.surge(pod, "the claim, which is for one pod at a time, cannot take") {
			return
		}
	case has("anti-affinity") || has("free ports"):
		if d.surge(pod, "no node can take") {
			return
		}
	}
	if _, rest, short := strings.Cut(verdict, "Insufficient "); short {
		d.short(pod, corev1.ResourceName(strings.TrimRight(strings.Fields(rest)[0], ".,")), nodes)
		return
	}
	if has("pod affinity") {
		d.unmatchedPodAffinity(pod, nodes)
	}
	d.blameKnown(pod, verdict, []cause{
		{"existing pods anti-affinity", "metadata.labels",
			"change the labels that other pods' anti-affinity keeps away, relax their rule, or add a node"},
		{"anti-affinity", "spec.affinity.podAntiAffinity", "make the rule a preferred one, run fewer pods, or add a node"},
		{"pod affinity", "spec.affinity.podAffinity", "start the pods that it must be near, or correct the rule"},
		{"missing required label", "spec.topologySpreadConstraints",
			"label the nodes with the topologyKey, or use whenUnsatisfiable: ScheduleAnyway"},
		{"topology spread", "spec.topologySpreadConstraints",
			"raise maxSkew, use whenUnsatisfiable: ScheduleAnyway, or set nodeTaintsPolicy: Honor so that tainted nodes do not count"},
		{"free ports", "spec.containers[0].ports", "use a Service instead of a hostPort, or run one pod a node"},
		{"ReadWriteOncePod", "spec.volumes", "stop the pod that has the claim, or give each pod a claim of its own"},
		{"available persistent volumes", "spec.volumes", "create a PersistentVolume that fits the claim, on a node where the pod may run"},
		{"volume zone", "spec.volumes", "let the pod run in the zone of its volume"},
		{"Too many pods", "", "add a node, or run fewer pods"},
	})
}

func (d *diagnosis) unmatchedPodAffinity(pod *corev1.Pod, nodes []*corev1.Node) {
	if pod.Spec.Affinity == nil || pod.Spec.Affinity.PodAffinity == nil {
		return
	}
	for _, term := range pod.Spec.Affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
		others := slices.DeleteFunc(list[corev1.Pod](d, pod.Namespace), func(other *corev1.Pod) bool { return other.Spec.NodeName == "" })
		isHere := len(term.Namespaces) == 0 && term.NamespaceSelector == nil && term.LabelSelector != nil
		if !slices.ContainsFunc(nodes, func(node *corev1.Node) bool { return node.Labels[term.TopologyKey] != "" }) {
			d.say(pod, " has the topologyKey %s, which no node has as a label", term.TopologyKey)
		} else if isHere && !slices.ContainsFunc(others, func(other *corev1.Pod) bool { return selects(term.LabelSelector, other) }) {
			d.say(pod, " must be near pods with %s; %s", metav1.FormatLabelSelector(term.LabelSelector),
				nearest(term.LabelSelector.MatchLabels, "pods", others))
		}
	}
}

// pinned finds a volume that is only on nodes which a pod cannot go to.
func (d *diagnosis) pinned(pod *corev1.Pod, usable []*corev1.Node) {
	for _, name := range podstate.Claims(pod) {
		claim := cmp.Or(get[corev1.PersistentVolumeClaim](d, pod.Namespace, name), &corev1.PersistentVolumeClaim{})
		bound := get[corev1.PersistentVolume](d, "", claim.Spec.VolumeName)
		if bound == nil {
			continue
		}
		homes := slices.DeleteFunc(list[corev1.Node](d, ""), func(node *corev1.Node) bool {
			return volume.CheckNodeAffinity(bound, node.Labels) != nil
		})
		switch {
		case slices.ContainsFunc(homes, func(node *corev1.Node) bool { return slices.Contains(usable, node) }):
		case len(homes) == 0:
			d.say(bound, " has a node affinity that no node matches")
			d.blame(bound, "spec.nodeAffinity", "bring its node back, or create the volume and the claim again for a node that exists")
		case repels(homes[0], pod) != nil:
			d.say(bound, " is on node/%s", homes[0].Name)
			d.tainted(pod, homes[:1])
		default:
			d.say(bound, " is on node/%s, which the pod does not select", homes[0].Name)
			d.blame(pod, "spec.nodeSelector", "let the pod run where its volume is")
		}
	}
}

// short explains a resource that no node has enough of.
func (d *diagnosis) short(pod *corev1.Pod, name corev1.ResourceName, nodes []*corev1.Node) {
	asked := resourcehelpers.PodRequests(pod, resourcehelpers.PodResourcesOptions{})[name]
	largest := slices.MaxFunc(nodes, func(a, b *corev1.Node) int {
		return a.Status.Allocatable.Name(name, "").Cmp(b.Status.Allocatable[name])
	}).Status.Allocatable[name]
	greediest := slices.MaxFunc(containersOf(pod), func(a, b container) int {
		return a.Resources.Requests.Name(name, "").Cmp(b.Resources.Requests[name])
	})
	path := fmt.Sprintf("%s.resources.requests[%s]", greediest.path, name)
	if largest.IsZero() {
		d.say(pod, " requests %s=%s, which no node offers", name, &asked)
		d.blame(pod, path, "add a node that has it, with its device plug-in, or leave it out")
		return
	}
	d.say(pod, " requests %s=%s; the largest node has %s for all of its pods", name, &asked, &largest)
	if asked.Cmp(largest) > 0 {
		d.blame(pod, path, "request less, or add a larger node; without a request, the limit is the request")
	} else if !d.surge(pod, "no node has room for") {
		d.blame(pod, path, "request less, free some, or add a node")
	}
}
