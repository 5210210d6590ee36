// Package nodelifecycle follows the health of nodes. It notices those that fall silent, taints them by their conditions, and
// evicts the pods that do not tolerate the taints.
package nodelifecycle

import (
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/starkube/starkube/cluster/internal/api/events"
	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/node/kubelet"
	"github.com/starkube/starkube/internal/podstate"
)

// How long a node may be silent before its state counts as unknown: one that has reported before, and one that has not.
const (
	gracePeriod        = 50 * time.Second
	startupGracePeriod = time.Minute
)

// Controller is the node lifecycle controller. A running kubelet sends no heartbeats here: it is simply known to run.
type Controller struct {
	env      *control.Env
	kubelets *kubelet.Kubelets
	nodes    control.View[*corev1.Node]
	pods     control.View[*corev1.Pod]
	events   events.Source
	queue    *control.Queue
	memory
}

type memory struct {
	// Silent has an entry for each node that no running kubelet speaks for.
	Silent map[string]silence
	// Tainted is when a node of each zone was last given a NoExecute taint.
	Tainted map[string]time.Time
}

type silence struct {
	Since time.Time
	// Heartbeat is the one in the node's status at that time. Whoever changes it speaks for the node.
	Heartbeat time.Time
}

// Start runs the controllers.
func Start(env *control.Env, kubelets *kubelet.Kubelets) *Controller {
	l := &Controller{
		env: env, kubelets: kubelets, events: env.Events.From("node-controller"),
		nodes: control.ViewOf[*corev1.Node](env, kinds.Node), pods: control.ViewOf[*corev1.Pod](env, kinds.Pod),
		memory: memory{Silent: map[string]silence{}, Tainted: map[string]time.Time{}},
	}
	env.Memory["nodes"] = &l.memory
	l.queue = env.Loop.Register("node-controller", l.reconcile)
	l.queue.Watch(l.nodes.Table)
	l.pods.Observe(func(_, pod *corev1.Pod) {
		if pod == nil {
			return
		}
		if _, silent := l.Silent[pod.Spec.NodeName]; silent {
			l.queue.Add(store.Key{Name: pod.Spec.NodeName})
		}
	})
	l.startZones()
	l.reportCordons()
	startTaintEviction(env)
	return l
}

// reconcile takes one step at a time, since each write to the node brings another call.
func (l *Controller) reconcile(key store.Key) (control.Result, error) {
	node, ok := l.nodes.Get(key)
	if !ok {
		delete(l.Silent, key.Name)
		gone := &corev1.Node{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Node"}, ObjectMeta: metav1.ObjectMeta{Name: key.Name, UID: types.UID(key.Name)}}
		l.events.Normal(gone, "RemovingNode", fmt.Sprintf("Node %s event: Removing Node %[1]s from Controller", key.Name))
		return control.Result{}, nil
	}
	var again control.Result
	updated := *node
	if up, _ := l.kubelets.IsUp(node.Name); up {
		delete(l.Silent, node.Name)
		updated.Status = l.reportedStatus(node)
	} else if deadline := l.deadline(node); l.env.Clock.Now().Before(deadline) {
		again = control.RequeueAt(deadline)
	} else {
		updated.Status.Conditions = unknownConditions(node, l.env.Clock.Stamp())
	}
	if !kinds.Node.Status.Equal(node, &updated) {
		if readiness(node) == corev1.ConditionTrue && readiness(&updated) != corev1.ConditionTrue {
			l.events.Normal(node, "NodeNotReady", fmt.Sprintf("Node %s status is now: NodeNotReady", node.Name))
		}
		return again, l.nodes.UpdateStatus(&updated)
	}
	return again, errors.Join(l.setTaints(node, corev1.TaintEffectNoSchedule, conditionTaintKeys, conditionTaints(node)), l.giveUpOnPods(node))
}

// deadline is when a node without a running kubelet will have been silent for too long.
func (l *Controller) deadline(node *corev1.Node) time.Time {
	ready := condition(node.Status.Conditions, corev1.NodeReady)
	var heartbeat time.Time
	if ready != nil {
		heartbeat = ready.LastHeartbeatTime.Time
	}
	known, ok := l.Silent[node.Name]
	if _, simulated := l.kubelets.IsUp(node.Name); !ok && !simulated {
		l.events.Normal(node, "RegisteredNode", fmt.Sprintf("Node %s event: Registered Node %[1]s in Controller", node.Name))
	}
	if !ok || !known.Heartbeat.Equal(heartbeat) && readiness(node) != corev1.ConditionUnknown {
		known = silence{Since: l.env.Clock.Now(), Heartbeat: heartbeat}
		l.Silent[node.Name] = known
	}
	if ready == nil {
		return known.Since.Add(startupGracePeriod)
	}
	return known.Since.Add(gracePeriod)
}

// giveUpOnPods takes the pods of a node that is not ready out of their Services. Those that are being deleted stay,
// since they may still be running, unless somebody vouches that the node is out of service.
func (l *Controller) giveUpOnPods(node *corev1.Node) (err error) {
	if readiness(node) == corev1.ConditionTrue {
		return nil
	}
	outOfService := slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == corev1.TaintNodeOutOfService })
	for _, pod := range l.env.PodsOn(node.Name) {
		if outOfService && pod.DeletionTimestamp != nil {
			err = errors.Join(err, l.env.ForceDeletePod(pod))
		} else if podstate.IsReady(pod) {
			updated := *pod
			updated.Status.Conditions = podstate.WithCondition(pod.Status.Conditions,
				corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionFalse, ObservedGeneration: pod.Generation}, l.env.Clock.Stamp())
			err = errors.Join(err, l.pods.UpdateStatus(&updated))
			l.events.Warning(pod, "NodeNotReady", "Node is not ready")
		}
	}
	return err
}
