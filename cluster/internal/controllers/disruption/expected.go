package disruption

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
)

// expectedPodCount returns how many pods there should be, and how many of them must stay healthy.
func (c *controller) expectedPodCount(pdb *budget, pods []*corev1.Pod) (expected, healthy int32, err error) {
	minimum := pdb.Spec.MinAvailable
	maximum := pdb.Spec.MaxUnavailable
	switch {
	case maximum != nil:
		expected, err = c.expectedScale(pdb, pods)
		return expected, max(0, expected-scaledValue(maximum, expected)), err
	case minimum == nil:
		return 0, 0, nil
	case minimum.Type == intstr.Int:
		return int32(len(pods)), minimum.IntVal, nil
	default:
		expected, err = c.expectedScale(pdb, pods)
		return expected, scaledValue(minimum, expected), err
	}
}

// scaledValue resolves a number or a percentage of total, rounding up.
func scaledValue(amount *intstr.IntOrString, total int32) int32 {
	scaled, _ := intstr.GetScaledValueFromIntOrPercent(amount, int(total), true) // validation has accepted it
	return int32(scaled)
}

// expectedScale adds up the replicas that the pods' workloads ask for.
func (c *controller) expectedScale(pdb *budget, pods []*corev1.Pod) (total int32, err error) {
	counted := map[types.UID]bool{}
	unmanaged := false
	for _, pod := range pods {
		if metav1.GetControllerOfNoCopy(pod) == nil {
			unmanaged = true
			continue
		}
		kind, workload := c.controllerOf(pod)
		if kind == kinds.ReplicaSet { // during a rollout, only the Deployment knows the total
			if ownerKind, deployment := c.controllerOf(workload); ownerKind == kinds.Deployment {
				kind = ownerKind
				workload = deployment
			}
		}
		switch {
		case kind == nil:
			return 0, fmt.Errorf("found no controllers for pod %q", pod.Name)
		case kind.Scale == nil:
			return 0, fmt.Errorf("%s does not implement the scale subresource", kind.Resource())
		case counted[workload.GetUID()]:
			continue
		}
		replicas, _, _, err := kind.Scale.Get(workload)
		if err != nil {
			return 0, err
		}
		counted[workload.GetUID()] = true
		total += replicas
	}
	if unmanaged {
		c.events.Warning(pdb, "UnmanagedPods",
			fmt.Sprintf("Pods selected by this PodDisruptionBudget (selector: %v) were found to be unmanaged. "+
				"As a result, the status of the PDB cannot be calculated correctly, which may result in undefined behavior. "+
				`To account for these pods please set ".spec.minAvailable" field of the PDB to an integer value.`,
				pdb.Spec.Selector))
	}
	return total, nil
}

// controllerOf returns the controller of obj and its kind, or nil if it has none or that is gone.
func (c *controller) controllerOf(obj kinds.Object) (*kinds.Kind, kinds.Object) {
	ref := metav1.GetControllerOfNoCopy(obj)
	if ref == nil {
		return nil, nil
	}
	kind := c.env.API.Catalog.ByKind(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind))
	if kind == nil {
		return nil, nil
	}
	owner, err := c.env.API.Get(kind, store.Key{Namespace: obj.GetNamespace(), Name: ref.Name})
	if err != nil || owner.GetUID() != ref.UID {
		return nil, nil
	}
	return kind, owner
}
