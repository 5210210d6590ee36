package diagnose

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/starkube/starkube/cluster"
)

func (d *diagnosis) node(node *corev1.Node) {
	if d.nodeHealth(node); !node.Spec.Unschedulable {
		return
	}
	d.say(node, " is cordoned")
	blocked := d.finds(func() {
		for _, pod := range list[corev1.Pod](d, metav1.NamespaceAll, "spec.nodeName="+node.Name) {
			for _, budget := range list[policyv1.PodDisruptionBudget](d, pod.Namespace) {
				if selects(budget.Spec.Selector, pod) {
					d.through(pod, " cannot be evicted", func() { d.budget(budget) })
				}
			}
		}
	})
	if !blocked {
		d.try("kubectl uncordon %s, once its maintenance is done", node.Name)
	}
}

func (d *diagnosis) nodeHealth(node *corev1.Node) {
	for _, condition := range node.Status.Conditions {
		if (condition.Type == corev1.NodeReady) != (condition.Status == corev1.ConditionTrue) {
			d.say(node, " has %s=%s: %s", condition.Type, condition.Status, condition.Message)
			d.try("bring the node %s back, or delete it", node.Name)
			return
		}
	}
}

func (d *diagnosis) budget(budget *policyv1.PodDisruptionBudget) {
	all := list[corev1.Pod](d, budget.Namespace)
	pods := slices.DeleteFunc(slices.Clone(all), func(pod *corev1.Pod) bool { return !selects(budget.Spec.Selector, pod) })
	if selector := budget.Spec.Selector; len(pods) == 0 && selector != nil {
		d.say(budget, " selects %s; %s", metav1.FormatLabelSelector(selector), nearest(selector.MatchLabels, "pods", all))
		d.blame(budget, "spec.selector", "select the labels of the pods that it is to protect")
	} else if status := budget.Status; status.DisruptionsAllowed == 0 {
		d.say(budget, " allows no disruption: it needs %d healthy pods, and has %d", status.DesiredHealthy, status.CurrentHealthy)
		path := "spec.minAvailable"
		if budget.Spec.MaxUnavailable != nil {
			path = "spec.maxUnavailable"
		}
		if !d.finds(func() { d.pods(pods) }) {
			d.blame(budget, path, "run more replicas, or loosen the budget")
		}
	}
}

// namespace examines what the user has put in one.
func (d *diagnosis) namespace(namespace *corev1.Namespace) {
	d.webhooksOver(namespace)
	examineAll(d, list[appsv1.Deployment](d, namespace.Name))
	examineAll(d, list[appsv1.ReplicaSet](d, namespace.Name))
	examineAll(d, list[appsv1.StatefulSet](d, namespace.Name))
	examineAll(d, list[appsv1.DaemonSet](d, namespace.Name))
	examineAll(d, list[batchv1.CronJob](d, namespace.Name))
	examineAll(d, list[batchv1.Job](d, namespace.Name))
	examineAll(d, list[corev1.Pod](d, namespace.Name))
	examineAll(d, list[corev1.PersistentVolumeClaim](d, namespace.Name))
	examineAll(d, list[corev1.Service](d, namespace.Name))
	examineAll(d, list[networkingv1.Ingress](d, namespace.Name))
	d.gatewaysIn(namespace.Name)
}

func examineAll[T cluster.Object](d *diagnosis, objects []T) {
	for _, obj := range objects {
		if metav1.GetControllerOf(obj) == nil {
			d.examine(obj)
		}
	}
}
