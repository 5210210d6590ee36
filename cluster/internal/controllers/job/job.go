// Package job is the Job controller. It runs pods until enough have succeeded, or too many have failed.
//
// A pass has three steps:
//
//  1. Count the pods that have ended (tracking.go). Each carries a finalizer until it is counted, so none is missed or
//     counted twice. A failure goes through the podFailurePolicy (policy.go) and lengthens the back-off (backoff.go).
//  2. Decide whether the Job has succeeded or failed (conditions.go). If so, it gets the SuccessCriteriaMet or
//     FailureTarget condition and its pods are deleted. Complete or Failed follows once they have stopped.
//  3. Otherwise, create or delete pods until as many are active as parallelism and completions ask for (pods.go).
//
// The real controller needs several writes to count a pod, and lists it in status.uncountedTerminatedPods in between.
// Here one pass removes the finalizer and counts the pod, so that list stays empty.
// Kubernetes has a separate controller for
// ttlSecondsAfterFinished, whose work is done here too.
package job

import (
	"errors"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/api/events"
	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/control/ownership"
	"github.com/starkube/starkube/cluster/internal/sim/clock"
	"github.com/starkube/starkube/internal/labelselector"
)

type controller struct {
	clock    *clock.Clock
	events   events.Source
	jobs     control.View[*batchv1.Job]
	pods     control.View[*corev1.Pod]
	refs     *ownership.RefManager[*batchv1.Job, *corev1.Pod]
	accounts map[store.Key]*account
	backoffs map[types.UID]backoffs
}

// jobSync is the state of one pass over one Job.
type jobSync struct {
	*controller
	job    *batchv1.Job
	status *batchv1.JobStatus
	*account
	// completedIndexes and failedIndexes are the indexes that succeeded, and that failed for good.
	completedIndexes, failedIndexes intervals
	// failJobMessage says why a rule of the failure policy ends the job.
	failJobMessage string
	result         control.Result
}

// Start runs the controller.
func Start(env *control.Env) {
	c := &controller{
		clock:    env.Clock,
		events:   env.Events.From("job-controller"),
		accounts: map[store.Key]*account{},
		backoffs: map[types.UID]backoffs{},
		jobs:     control.ViewOf[*batchv1.Job](env, kinds.Job),
		pods:     control.ViewOf[*corev1.Pod](env, kinds.Pod),
	}
	env.Memory["jobFailures"] = &c.backoffs
	queue := env.Loop.Register("job-controller", c.reconcile)
	queue.FirstRetry = time.Second
	queue.LongestRetry = time.Minute
	c.refs = ownership.NewRefManager(queue, c.jobs, c.pods, func(job *batchv1.Job) labels.Selector {
		return labelselector.Of(job.Spec.Selector)
	})
	c.refs.KeepsAccount = isOnlyScaled
	c.startOrphanCleanup(env.Loop)
}

// Outcome returns the Complete or Failed condition of a job that has finished, or nil.
func Outcome(job *batchv1.Job) *batchv1.JobCondition {
	return findTrueCondition(job.Status.Conditions, batchv1.JobComplete, batchv1.JobFailed)
}

// isManagedHere is false for a Job whose spec.managedBy hands it to another controller.
func isManagedHere(job *batchv1.Job) bool {
	return ptr.Deref(job.Spec.ManagedBy, batchv1.JobControllerName) == batchv1.JobControllerName
}

// reconcile counts the pods that have ended, decides whether the job is over, and otherwise keeps enough pods running.
func (c *controller) reconcile(key store.Key) (control.Result, error) {
	job, ok := c.jobs.Get(key)
	if !ok || Outcome(job) != nil {
		delete(c.accounts, key)
		c.refs.Forget(key)
	}
	switch {
	case ok && Outcome(job) != nil:
		return c.deleteAfterTTL(job)
	case !ok || !isManagedHere(job):
		return control.Result{}, nil
	}
	s := &jobSync{controller: c, job: job, status: job.Status.DeepCopy()}
	pods, err := s.loadAccount()
	if err != nil {
		return control.Result{}, err
	}
	s.completedIndexes = parseIndexes(s.status.CompletedIndexes)
	s.failedIndexes = parseIndexes(ptr.Deref(s.status.FailedIndexes, ""))
	err = s.countEndedPods(pods)
	if err != nil {
		c.refs.Forget(key) // so that the next pass comes to the same pods
	}
	s.syncSuspension()
	if interim := s.interimCondition(); interim != nil {
		err = errors.Join(err, s.finish(*interim))
	} else if job.DeletionTimestamp == nil {
		err = errors.Join(err, s.managePods())
	}
	if statusErr := s.updateStatus(); statusErr != nil {
		c.refs.Forget(key) // the account may have passed over indexes that the status does not have
		err = errors.Join(err, statusErr)
	}
	return s.result, err
}

func (s *jobSync) updateStatus() error {
	status := s.status
	status.Active = int32(s.active.len())
	status.Ready = new(s.ready)
	status.Terminating = new(int32(s.terminating.len()))
	status.UncountedTerminatedPods = &batchv1.UncountedTerminatedPods{}
	status.CompletedIndexes = s.completedIndexes.String()
	if s.job.Spec.BackoffLimitPerIndex != nil {
		status.FailedIndexes = new(s.failedIndexes.String())
	}
	return s.jobs.UpdateStatus(&batchv1.Job{ObjectMeta: s.job.ObjectMeta, Status: *status})
}

// deleteAfterTTL deletes a finished job once its ttlSecondsAfterFinished are over.
func (c *controller) deleteAfterTTL(job *batchv1.Job) (control.Result, error) {
	if job.Spec.TTLSecondsAfterFinished == nil || job.DeletionTimestamp != nil {
		return control.Result{}, nil
	}
	end := Outcome(job).LastTransitionTime.Add(time.Duration(*job.Spec.TTLSecondsAfterFinished) * time.Second)
	if end.After(c.clock.Now()) {
		return control.RequeueAt(end), nil
	}
	return control.Result{}, c.jobs.DeleteWith(job, metav1.DeleteOptions{
		PropagationPolicy: new(metav1.DeletePropagationForeground),
	})
}
