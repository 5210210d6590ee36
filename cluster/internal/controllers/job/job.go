// Package job runs the pods of Jobs until they succeed or give up, and deletes Jobs whose time to live is over.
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
	"github.com/starkube/starkube/internal/podstate"
)

type controller struct {
	clock  *clock.Clock
	events events.Source
	jobs   control.View[*batchv1.Job]
	pods   control.View[*corev1.Pod]
	family *ownership.RefManager[*batchv1.Job, *corev1.Pod]
	// open finds, by a job's UID, its pods other than those that have finished, been counted and are staying.
	open     func(uid string) []*corev1.Pod
	failures map[types.UID]failures
}

// pass is one look at one job.
type pass struct {
	*controller
	job    *batchv1.Job
	status *batchv1.JobStatus
	// active pods are running or about to; leaving ones are being deleted.
	active, leaving []*corev1.Pod
	// completed and abandoned are the indexes that succeeded, and that failed for good.
	completed, abandoned indexes
	// fatal says why a rule of the failure policy ends the job.
	fatal string
	again control.Result
}

// Start runs the controller.
func Start(env *control.Env) {
	c := &controller{
		clock: env.Clock, events: env.Events.From("job-controller"), failures: map[types.UID]failures{},
		jobs: control.ViewOf[*batchv1.Job](env, kinds.Job), pods: control.ViewOf[*corev1.Pod](env, kinds.Pod),
	}
	env.Memory["jobFailures"] = &c.failures
	c.open = c.pods.Index(func(pod *corev1.Pod) []string {
		if owner := metav1.GetControllerOfNoCopy(pod); owner != nil && owner.Kind == kinds.Job.Kind && (isTracked(pod) || podstate.IsActive(pod) || isLeaving(pod)) {
			return []string{string(owner.UID)}
		}
		return nil
	})
	c.family = ownership.NewRefManager(env.Loop.Register("job-controller", c.reconcile), c.jobs, c.pods, func(job *batchv1.Job) labels.Selector {
		return ownership.Selector(job.Spec.Selector)
	})
	c.releaseStrays(env.Loop)
}

// Outcome returns the Complete or Failed condition of a job that has finished, or nil.
func Outcome(job *batchv1.Job) *batchv1.JobCondition {
	return firstTrue(job.Status.Conditions, batchv1.JobComplete, batchv1.JobFailed)
}

func isOurs(job *batchv1.Job) bool {
	return ptr.Deref(job.Spec.ManagedBy, batchv1.JobControllerName) == batchv1.JobControllerName
}

// reconcile counts the pods that have ended, decides whether the job is over, and otherwise keeps enough pods running.
func (c *controller) reconcile(key store.Key) (control.Result, error) {
	job, ok := c.jobs.Get(key)
	switch {
	case ok && Outcome(job) != nil:
		return c.expire(job)
	case !ok || !isOurs(job):
		return control.Result{}, nil
	}
	pods, err := c.family.ClaimAmong(job, c.open(string(job.UID)), nil)
	if err != nil {
		return control.Result{}, err
	}
	p := &pass{controller: c, job: job, status: job.Status.DeepCopy()}
	p.completed, p.abandoned = parseIndexes(p.status.CompletedIndexes), parseIndexes(ptr.Deref(p.status.FailedIndexes, ""))
	err = p.count(pods)
	p.noteSuspension()
	if verdict := p.verdict(); verdict != nil {
		err = errors.Join(err, p.conclude(*verdict))
	} else if job.DeletionTimestamp == nil {
		err = errors.Join(err, p.manage())
	}
	return p.again, errors.Join(err, p.report())
}

func (p *pass) report() error {
	status := p.status
	status.Active, status.Ready, status.Terminating = int32(len(p.active)), new(int32), new(int32(len(p.leaving)))
	for _, pod := range p.active {
		if podstate.IsReady(pod) {
			*status.Ready++
		}
	}
	status.UncountedTerminatedPods = &batchv1.UncountedTerminatedPods{}
	status.CompletedIndexes = p.completed.String()
	if p.job.Spec.BackoffLimitPerIndex != nil {
		status.FailedIndexes = new(p.abandoned.String())
	}
	return p.jobs.UpdateStatus(&batchv1.Job{ObjectMeta: p.job.ObjectMeta, Status: *status})
}

// expire deletes a finished job once its ttlSecondsAfterFinished are over.
func (c *controller) expire(job *batchv1.Job) (control.Result, error) {
	if job.Spec.TTLSecondsAfterFinished == nil || job.DeletionTimestamp != nil {
		return control.Result{}, nil
	}
	end := Outcome(job).LastTransitionTime.Add(time.Duration(*job.Spec.TTLSecondsAfterFinished) * time.Second)
	if end.After(c.clock.Now()) {
		return control.RequeueAt(end), nil
	}
	return control.Result{}, c.jobs.DeleteWith(job, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationForeground)})
}
