package nodelifecycle

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/starkube/starkube/cluster/internal/api/events"
	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/sim/clock"
	"github.com/starkube/starkube/internal/podstate"
)

// maxTolerationSeconds, over a century, keeps a number of seconds from overflowing a duration.
const maxTolerationSeconds = 1 << 32

// taintEviction deletes the pods that do not tolerate their node's NoExecute taints, or no longer do.
type taintEviction struct {
	env    *control.Env
	nodes  control.View[*corev1.Node]
	pods   control.View[*corev1.Pod]
	events events.Source
	// deadlines is keyed by the pod's "namespace/name". One that is set is kept even if the taints change.
	deadlines map[string]time.Time
}

func startTaintEviction(env *control.Env) {
	e := &taintEviction{
		env:       env,
		events:    env.Events.From("taint-eviction-controller"),
		deadlines: map[string]time.Time{},
		nodes:     control.ViewOf[*corev1.Node](env, kinds.Node),
		pods:      control.ViewOf[*corev1.Pod](env, kinds.Pod),
	}
	env.Memory["taintEvictions"] = &e.deadlines
	queue := env.Loop.Register("taint-eviction-controller", e.reconcile)
	e.nodes.Observe(func(old, node *corev1.Node) {
		if !equality.Semantic.DeepEqual(noExecuteTaints(old), noExecuteTaints(node)) {
			for _, pod := range env.PodsOn(control.LastKnown(old, node).Name) {
				queue.Add(store.KeyOf(pod))
			}
		}
	})
	e.pods.Observe(func(old, pod *corev1.Pod) {
		if old != nil && pod != nil && old.Generation == pod.Generation && old.Spec.NodeName == pod.Spec.NodeName {
			return
		}
		subject := control.LastKnown(old, pod)
		if node, _ := e.nodes.Named("", subject.Spec.NodeName); noExecuteTaints(node) != nil {
			queue.Add(store.KeyOf(subject))
		}
		if pod == nil && len(e.deadlines) > 0 {
			delete(e.deadlines, store.KeyOf(old).String())
		}
	})
}

func noExecuteTaints(node *corev1.Node) (taints []corev1.Taint) {
	if node == nil {
		return nil
	}
	for _, taint := range node.Spec.Taints {
		if taint.Effect == corev1.TaintEffectNoExecute {
			taints = append(taints, taint)
		}
	}
	return taints
}

// reconcile deletes a pod whose toleration has run out, or sets or cancels the timer for that.
func (e *taintEviction) reconcile(key store.Key) (control.Result, error) {
	id := key.String()
	now := e.env.Clock.Now()
	pod, ok := e.pods.Get(key)
	if !ok || pod.DeletionTimestamp != nil {
		delete(e.deadlines, id)
		return control.Result{}, nil
	}
	node, _ := e.nodes.Named("", pod.Spec.NodeName)
	deadline, pending := e.deadlines[id]
	end := toleratedUntil(pod, noExecuteTaints(node), now)
	switch {
	case end.IsZero():
		delete(e.deadlines, id)
		if pending {
			e.events.Normal(pod, "TaintManagerEviction", "Cancelling deletion of Pod "+id)
		}
		return control.Result{}, nil
	case !pending || !end.After(now):
		deadline = end
		e.deadlines[id] = end
	}
	if now.Before(deadline) {
		return control.RequeueAt(deadline), nil
	}
	e.events.Normal(pod, "TaintManagerEviction", "Marking for deletion Pod "+id)
	return control.Result{}, e.env.DisruptPod(pod, "DeletionByTaintManager", "Taint manager: deleting due to NoExecute taint")
}

// toleratedUntil is how long the pod may stay if the taints are new now, or the zero time if for good.
// For each taint, the first toleration that matches decides.
func toleratedUntil(pod *corev1.Pod, taints []corev1.Taint, now time.Time) (end time.Time) {
	for _, taint := range taints {
		i := slices.IndexFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool {
			return podstate.Tolerates([]corev1.Toleration{t}, &taint)
		})
		if i < 0 {
			return now
		}
		if seconds := pod.Spec.Tolerations[i].TolerationSeconds; seconds != nil {
			end = clock.Earlier(end, now.Add(time.Duration(min(max(*seconds, 0), maxTolerationSeconds))*time.Second))
		}
	}
	return end
}
