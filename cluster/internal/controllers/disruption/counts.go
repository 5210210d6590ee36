package disruption

import (
	"iter"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/internal/labelselector"
	"github.com/starkube/starkube/internal/podstate"
)

// podCounts are running counts of the pods that a budget selects, so that a change to one costs no look at the others.
type podCounts struct {
	total int32
	// healthy counts those that are ready and not being deleted.
	healthy int32
	// byController has the pods without one under the zero reference.
	byController map[controllerRef]int32
}

type controllerRef struct {
	apiVersion, kind, name string
	uid                    types.UID
}

func controllerRefOf(obj kinds.Object) controllerRef {
	if ref := metav1.GetControllerOfNoCopy(obj); ref != nil {
		return controllerRef{apiVersion: ref.APIVersion, kind: ref.Kind, name: ref.Name, uid: ref.UID}
	}
	return controllerRef{}
}

func (c *podCounts) add(pod *corev1.Pod, sign int32) {
	c.total += sign
	if pod.DeletionTimestamp == nil && podstate.IsReady(pod) {
		c.healthy += sign
	}
	ref := controllerRefOf(pod)
	c.byController[ref] += sign
	if c.byController[ref] == 0 {
		delete(c.byController, ref)
	}
}

func (c *controller) countsOf(pdb *budget) *podCounts {
	if c.counts[pdb.UID] == nil {
		counts := &podCounts{byController: map[controllerRef]int32{}}
		for pod := range c.podsOf(pdb) {
			counts.add(pod, 1)
		}
		c.counts[pdb.UID] = counts
	}
	return c.counts[pdb.UID]
}

func (c *controller) podsOf(pdb *budget) iter.Seq[*corev1.Pod] {
	return c.pods.Scan(pdb.Namespace, labelselector.Of(pdb.Spec.Selector))
}

// count adds a pod to the counts of the budgets that select it, or with a sign of -1 takes it out. It returns their keys.
func (c *controller) count(pod *corev1.Pod, sign int32) (budgets []store.Key) {
	if pod == nil {
		return nil
	}
	for _, pdb := range c.env.API.BudgetsOf(pod.Namespace, pod.Labels) {
		if counts := c.counts[pdb.GetUID()]; counts != nil {
			counts.add(pod, sign)
		}
		budgets = append(budgets, store.KeyOf(pdb))
	}
	return budgets
}
