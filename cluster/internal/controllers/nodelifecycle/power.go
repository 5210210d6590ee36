package nodelifecycle

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
)

// SetPower switches a node's machine on or off. It does nothing to one that is so already.
func (c *Controller) SetPower(name string, on bool) error {
	node, exists := c.nodes.Named("", name)
	up, simulated := c.kubelets.IsUp(name)
	switch {
	case !exists:
		return apierrors.NewNotFound(kinds.Node.Resource(), name)
	case !simulated:
		return fmt.Errorf("node %s is only an object: it has no machine to stop or start", name)
	case up == on:
		return nil
	case !on && c.isLastControlPlane(name):
		return fmt.Errorf("node %s runs the only control plane, and a cluster without one is not simulated", name)
	}
	c.queue.Add(store.KeyOf(node))
	c.kubelets.SetUp(name, on)
	updated := *node
	if !on {
		updated.Status.Conditions = slices.Clone(node.Status.Conditions)
		for i := range updated.Status.Conditions {
			updated.Status.Conditions[i].LastHeartbeatTime = c.env.Clock.Stamp()
		}
		return c.nodes.UpdateStatus(&updated)
	}
	updated.Status.NodeInfo.BootID = string(c.env.Dice.Fixed("boot", node.Status.NodeInfo.BootID).UID())
	kubelet := c.env.Events.From("kubelet").On(name)
	kubelet.Normal(node, "Starting", "Starting kubelet.")
	kubelet.Warning(node, "Rebooted",
		fmt.Sprintf("Node %s has been rebooted, boot id: %s", name, updated.Status.NodeInfo.BootID))
	return c.nodes.UpdateStatus(&updated)
}

func (c *Controller) isLastControlPlane(name string) bool {
	return c.kubelets.IsControlPlane(name) && !slices.ContainsFunc(c.nodes.List(""), func(other *corev1.Node) bool {
		up, _ := c.kubelets.IsUp(other.Name)
		return other.Name != name && up && c.kubelets.IsControlPlane(other.Name)
	})
}

// recoveryReasons name the events with which a kubelet says that a condition is healthy again.
var recoveryReasons = map[corev1.NodeConditionType]string{
	corev1.NodeMemoryPressure: "NodeHasSufficientMemory",
	corev1.NodeDiskPressure:   "NodeHasNoDiskPressure",
	corev1.NodePIDPressure:    "NodeHasSufficientPID",
	corev1.NodeReady:          "NodeReady",
}

// reportedStatus is what a running kubelet makes of its node's status: it is healthy, and the extended resources that
// have been added to its capacity can be allocated.
func (c *Controller) reportedStatus(node *corev1.Node) corev1.NodeStatus {
	status := node.Status
	status.Conditions = slices.Clone(status.Conditions)
	for _, healthy := range HealthyConditions(c.env.Clock.Stamp()) {
		switch cond := findCondition(status.Conditions, healthy.Type); {
		case cond == nil:
			status.Conditions = append(status.Conditions, healthy)
		case cond.Status != healthy.Status:
			*cond = healthy
			c.recordKubeletEvent(node, recoveryReasons[cond.Type])
		}
	}
	status.Allocatable = corev1.ResourceList{}
	maps.Copy(status.Allocatable, status.Capacity)
	for name, amount := range node.Status.Allocatable {
		if extended := strings.Contains(string(name), "/"); !extended {
			status.Allocatable[name] = amount
		}
	}
	return status
}

// recordKubeletEvent reports a change of status as the node's kubelet.
func (c *Controller) recordKubeletEvent(node *corev1.Node, status string) {
	c.env.Events.From("kubelet").On(node.Name).Normal(node, status, fmt.Sprintf("Node %s status is now: %s", node.Name, status))
}
