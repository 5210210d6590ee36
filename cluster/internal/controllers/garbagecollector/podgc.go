package garbagecollector

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/internal/podstate"
)

// nodeQuarantine is how long a missing node has to come back before its pods are removed.
const nodeQuarantine = 50 * time.Second

// unscheduledDelay is half the period of the real collector.
const unscheduledDelay = 10 * time.Second

// startPodGC removes the pods of nodes that do not exist, since no kubelet will. For the same reason it fails a deleted pod
// that has no node, and is kept by a finalizer.
func startPodGC(env *control.Env) {
	pods := control.ViewOf[*corev1.Pod](env, kinds.Pod)
	nodes := control.ViewOf[*corev1.Node](env, kinds.Node)
	missingSince := map[string]time.Time{}
	env.Memory["missing-nodes"] = &missingSince
	queue := env.Loop.Register("pod-garbage-collector", func(node store.Key) (control.Result, error) {
		if _, ok := nodes.Get(node); !ok {
			if missingSince[node.Name].IsZero() {
				missingSince[node.Name] = env.Clock.Now()
			}
			if end := missingSince[node.Name].Add(nodeQuarantine); env.Clock.Now().Before(end) {
				return control.RequeueAt(end), nil
			}
			for _, pod := range env.PodsOn(node.Name) {
				if err := env.ForceDeletePod(pod); err != nil {
					return control.Result{}, err
				}
			}
		}
		delete(missingSince, node.Name)
		return control.Result{}, nil
	})
	queue.Watch(nodes.Table)
	pods.Observe(func(old, pod *corev1.Pod) {
		if pod != nil && pod.Spec.NodeName != "" && (old == nil || old.Spec.NodeName == "") {
			if _, ok := nodes.Named("", pod.Spec.NodeName); !ok {
				queue.Add(store.Key{Name: pod.Spec.NodeName})
			}
		}
	})
	unscheduled := env.Loop.Register("unscheduled-pod-collector", func(key store.Key) (control.Result, error) {
		pod, ok := pods.Get(key)
		if !ok || !isStranded(pod) {
			return control.Result{}, nil
		}
		if due := pod.DeletionTimestamp.Add(unscheduledDelay); env.Clock.Now().Before(due) {
			return control.RequeueAt(due), nil
		}
		return control.Result{}, env.ForceDeletePod(pod)
	})
	pods.Observe(func(_, pod *corev1.Pod) {
		if pod != nil && isStranded(pod) {
			unscheduled.Add(store.KeyOf(pod))
		}
	})
}

func isStranded(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp != nil && pod.Spec.NodeName == "" && !podstate.IsFinished(pod)
}
