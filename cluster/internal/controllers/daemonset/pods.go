package daemonset

import (
	"errors"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/control/ownership"
	"github.com/starkube/starkube/internal/podstate"
)

const (
	firstBackoff   = time.Second
	longestBackoff = 15 * time.Minute
)

// failure slows the replacement of pods that a node keeps refusing.
type failure struct {
	Count int
	Last  time.Time
}

// staff leaves a node with one live pod, or during a surge with one of each generation, or with none.
func (p *pass) staff(post post) {
	if post.wanted && len(post.pods) == 0 && (!post.vacating || p.surges()) {
		p.create(post.node)
	}
	var hasOld, hasNew bool
	for _, pod := range post.pods {
		has := &hasOld
		if p.surges() && p.isCurrent(pod) {
			has = &hasNew
		}
		switch {
		case post.allowed && podstate.IsFinished(pod):
			p.bury(pod, post.node)
		case !post.allowed || *has:
			p.delete(pod)
		default:
			*has = true
		}
	}
}

// bury deletes a pod that has ended, to make room for another.
func (p *pass) bury(pod *corev1.Pod, node string) {
	if pod.Status.Phase == corev1.PodSucceeded {
		p.events.Normal(p.set, "SucceededDaemonPod", fmt.Sprintf("Found succeeded daemon pod %s/%s on node %s, will try to delete it", pod.Namespace, pod.Name, node))
		p.delete(pod)
		return
	}
	now, past := p.clock.Now(), p.failures[p.set.UID][node]
	if now.Sub(past.Last) > 2*longestBackoff {
		past.Count = 0
	} else if at := past.Last.Add(control.Backoff(firstBackoff, longestBackoff, past.Count-1)); at.After(now) {
		p.again = p.again.Merge(control.RequeueAt(at))
		return
	}
	if p.failures[p.set.UID] == nil {
		p.failures[p.set.UID] = map[string]failure{}
	}
	p.failures[p.set.UID][node] = failure{past.Count + 1, now}
	p.events.Warning(p.set, "FailedDaemonPod", fmt.Sprintf("Found failed daemon pod %s/%s on node %s, will try to kill it", pod.Namespace, pod.Name, node))
	p.delete(pod)
}

// create makes no second attempt in a pass, since whatever refused one pod would refuse the next.
func (p *pass) create(node string) {
	if p.wrote = true; p.errs != nil {
		return
	}
	pod := ownership.NewPod(p.set, &p.set.Spec.Template)
	pod.Labels = labels.Merge(pod.Labels, labels.Set{hashLabel: p.hash, "pod-template-generation": p.set.Annotations[appsv1.DeprecatedTemplateGeneration]})
	pod.Spec.Tolerations = daemonTolerations(&pod.Spec)
	pin(&pod.Spec, node)
	switch pod, err := p.pods.Create(pod); {
	case err == nil:
		p.events.Normal(p.set, "SuccessfulCreate", "Created pod: "+pod.Name)
	case !apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		p.events.Warning(p.set, "FailedCreate", fmt.Sprintf("Error creating: %v", err))
		p.errs = err
	}
}

func (p *pass) delete(pod *corev1.Pod) {
	p.wrote = true
	if err := p.pods.Delete(pod); err != nil {
		p.events.Warning(p.set, "FailedDelete", fmt.Sprintf("Error deleting: %v", err))
		p.errs = errors.Join(p.errs, err)
		return
	}
	p.events.Normal(p.set, "SuccessfulDelete", "Deleted pod: "+pod.Name)
}
