package job

import (
	"errors"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/control/ownership"
	"github.com/starkube/starkube/internal/podstate"
)

// isTracked reports whether a pod's end has yet to be counted. The finalizer keeps the pod until it is.
func isTracked(pod *corev1.Pod) bool {
	return slices.Contains(pod.Finalizers, batchv1.JobTrackingFinalizer)
}

// isLeaving holds for a deleted pod until it is gone, or has stopped and is kept by a finalizer. A real controller
// looks a second after a pod stops, by which time the kubelet has removed it.
func isLeaving(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp != nil && (!podstate.IsFinished(pod) || len(pod.Finalizers) == 0)
}

func (c *controller) untrack(pod *corev1.Pod) error {
	return c.pods.RemoveFinalizer(pod, batchv1.JobTrackingFinalizer)
}

// count sorts the pods, and adds those that have ended to the status. Nothing can come between releasing a pod and
// counting it, so status.uncountedTerminatedPods stays empty.
func (p *pass) count(pods []*corev1.Pod) (errs error) {
	for _, pod := range pods {
		switch {
		case podstate.IsActive(pod):
			p.active = append(p.active, pod)
		case isLeaving(pod):
			p.leaving = append(p.leaving, pod)
		}
		ended := podstate.IsFinished(pod) || pod.DeletionTimestamp != nil && (!p.waitsForLeavers() || p.job.DeletionTimestamp != nil)
		if !ended || !isTracked(pod) {
			continue
		}
		switch err := p.untrack(pod); {
		case err != nil:
			errs = errors.Join(errs, err)
		case pod.Status.Phase == corev1.PodSucceeded:
			p.countSuccess(pod)
		default:
			p.countFailure(pod)
		}
	}
	if p.isIndexed() {
		p.completed = p.completed.below(int(*p.job.Spec.Completions))
		p.status.Succeeded = int32(p.completed.count())
	}
	return errs
}

// waitsForLeavers holds if a pod that is being deleted is replaced only once it has stopped.
func (p *pass) waitsForLeavers() bool { return *p.job.Spec.PodReplacementPolicy == batchv1.Failed }

func (p *pass) countSuccess(pod *corev1.Pod) {
	p.forgiveFailures(pod)
	if index, ok := p.indexOf(pod); ok {
		p.completed = p.completed.with(index)
	} else if !p.isIndexed() {
		p.status.Succeeded++
	}
}

func (p *pass) countFailure(pod *corev1.Pod) {
	action, message := judgeFailure(p.job.Spec.PodFailurePolicy, pod)
	ignored := action == batchv1.PodFailurePolicyActionIgnore
	streak := p.noteFailure(pod, ignored)
	if ignored {
		return
	}
	p.status.Failed++
	if action == batchv1.PodFailurePolicyActionFailJob && p.fatal == "" {
		p.fatal = message
	}
	index, ok := p.indexOf(pod)
	if limit := p.job.Spec.BackoffLimitPerIndex; ok && limit != nil && !p.completed.has(index) &&
		(streak.Counted > int(*limit) || action == batchv1.PodFailurePolicyActionFailIndex) {
		p.abandoned = p.abandoned.with(index)
	}
}

// releaseStrays takes the finalizer from pods that no job will ever count.
func (c *controller) releaseStrays(loop *control.Loop) {
	queue := loop.Register("job-strays", func(key store.Key) (control.Result, error) {
		pod, ok := c.pods.Get(key)
		if !ok {
			return control.Result{}, nil
		}
		// Another kind of workload may have adopted it since it was queued.
		if _, hasJob := ownership.ControllerKey(pod, kinds.Job); !hasJob || c.isStray(pod) {
			return control.Result{}, c.untrack(pod)
		}
		return control.Result{}, nil
	})
	c.pods.Observe(func(_, pod *corev1.Pod) {
		if pod != nil && c.isStray(pod) {
			queue.Add(store.KeyOf(pod))
		}
	})
	c.jobs.Observe(func(old, job *batchv1.Job) {
		if old == nil || job != nil && Outcome(job) == nil {
			return
		}
		delete(c.failures, old.UID)
		for _, pod := range c.open(string(old.UID)) {
			queue.Add(store.KeyOf(pod))
		}
	})
}

func (c *controller) isStray(pod *corev1.Pod) bool {
	if !isTracked(pod) {
		return false
	}
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil || owner.Kind != kinds.Job.Kind {
		return owner == nil
	}
	job, ok := c.jobs.Named(pod.Namespace, owner.Name)
	return !ok || job.UID != owner.UID || isOurs(job) && Outcome(job) != nil
}
