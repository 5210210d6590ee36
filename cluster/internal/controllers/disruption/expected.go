package disruption

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
)

// expectedPodCount returns how many pods there should be, and how many of them must stay healthy.
func (c *controller) expectedPodCount(pdb *budget, pods *podCounts) (expected, healthy int32, err error) {
	minimum := pdb.Spec.MinAvailable
	maximum := pdb.Spec.MaxUnavailable
	switch {
	case maximum != nil:
		expected, err = c.expectedScale(pdb, pods)
		return expected, max(0, expected-scaledValue(maximum, expected)), err
	case minimum == nil:
		return 0, 0, nil
	case minimum.Type == intstr.Int:
		return pods.total, minimum.IntVal, nil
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
func (c *controller) expectedScale(pdb *budget, pods *podCounts) (total int32, err error) {
	byWorkload := map[types.UID]int32{}
	for ref := range pods.byController {
		workload, replicas, err := c.scaleOf(pdb.Namespace, ref)
		if err != nil {
			return 0, c.firstScaleError(pdb)
		}
		byWorkload[workload] = replicas
	}
	for _, replicas := range byWorkload {
		total += replicas
	}
	if pods.byController[controllerRef{}] > 0 {
		c.events.Warning(pdb, "UnmanagedPods",
			fmt.Sprintf("Pods selected by this PodDisruptionBudget (selector: %v) were found to be unmanaged. "+
				"As a result, the status of the PDB cannot be calculated correctly, which may result in undefined behavior. "+
				`To account for these pods please set ".spec.minAvailable" field of the PDB to an integer value.`,
				pdb.Spec.Selector))
	}
	return total, nil
}

var errNoController = errors.New("found no controllers")

// scaleOf returns the workload behind the controller of some pods, and its replicas. Both are zero for pods without one.
func (c *controller) scaleOf(namespace string, ref controllerRef) (types.UID, int32, error) {
	if ref == (controllerRef{}) {
		return "", 0, nil
	}
	kind, workload := c.resolve(namespace, ref)
	if kind == kinds.ReplicaSet { // during a rollout, only the Deployment knows the total
		if ownerKind, deployment := c.resolve(namespace, controllerRefOf(workload)); ownerKind == kinds.Deployment {
			kind = ownerKind
			workload = deployment
		}
	}
	switch {
	case kind == nil:
		return "", 0, errNoController
	case kind.Scale == nil:
		return "", 0, fmt.Errorf("%s does not implement the scale subresource", kind.Resource())
	}
	replicas, _, _, err := kind.Scale.Get(workload)
	return workload.GetUID(), replicas, err
}

// firstScaleError returns the error of scaleOf for the first pod that has one.
func (c *controller) firstScaleError(pdb *budget) error {
	for pod := range c.podsOf(pdb) {
		_, _, err := c.scaleOf(pod.Namespace, controllerRefOf(pod))
		if errors.Is(err, errNoController) {
			return fmt.Errorf("%w for pod %q", err, pod.Name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// resolve returns a controller and its kind, or nil if there is none or it is gone.
func (c *controller) resolve(namespace string, ref controllerRef) (*kinds.Kind, kinds.Object) {
	kind := c.env.API.Catalog.ByKind(schema.FromAPIVersionAndKind(ref.apiVersion, ref.kind))
	if kind == nil {
		return nil, nil
	}
	owner, err := c.env.API.Get(kind, store.Key{Namespace: namespace, Name: ref.name})
	if err != nil || owner.GetUID() != ref.uid {
		return nil, nil
	}
	return kind, owner
}
