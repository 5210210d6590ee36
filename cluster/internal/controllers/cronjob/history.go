package cronjob

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/control/ownership"
	"github.com/starkube/starkube/cluster/internal/controllers/job"
	"github.com/starkube/starkube/internal/sorted"
)

// jobGroup is the Jobs of one CronJob that have ended in one way or, without an outcome, have not ended.
type jobGroup struct {
	owner   types.UID
	outcome batchv1.JobConditionType
}

// history finds a CronJob's Jobs, so that a pass looks only at those that matter, however many are kept.
type history struct {
	// byAge leaves out the Jobs that have ended and are being deleted.
	byAge        func(jobGroup) *sorted.Set[*batchv1.Job]
	byCompletion func(owner types.UID) *sorted.Set[*batchv1.Job]
}

func newHistory(jobs control.View[*batchv1.Job]) history {
	return history{
		byAge: control.OrderedIndex(jobs, groupsOf, func(a, b *batchv1.Job) int {
			return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), compareNames(a, b))
		}),
		byCompletion: control.OrderedIndex(jobs, ownersOfCompleted, func(a, b *batchv1.Job) int {
			return cmp.Or(a.Status.CompletionTime.Compare(b.Status.CompletionTime.Time), compareNames(a, b))
		}),
	}
}

func compareNames(a, b *batchv1.Job) int { return store.CompareKeys(store.KeyOf(a), store.KeyOf(b)) }

func groupsOf(j *batchv1.Job) []jobGroup {
	owner, outcome := ownership.ControllerUID(j), job.Outcome(j)
	switch {
	case owner == "" || outcome != nil && j.DeletionTimestamp != nil:
		return nil
	case outcome == nil:
		return []jobGroup{{owner: owner}}
	}
	return []jobGroup{{owner: owner, outcome: outcome.Type}}
}

func ownersOfCompleted(j *batchv1.Job) []types.UID {
	if owner := ownership.ControllerUID(j); owner != "" && j.Status.CompletionTime != nil {
		return []types.UID{owner}
	}
	return nil
}

// syncLastSuccess moves status.lastSuccessfulTime up to the latest completion.
func (c *controller) syncLastSuccess(cronJob *batchv1.CronJob) {
	status := &cronJob.Status
	latest, ok := c.history.byCompletion(cronJob.UID).Last()
	if ok && (status.LastSuccessfulTime == nil || status.LastSuccessfulTime.Before(latest.Status.CompletionTime)) {
		status.LastSuccessfulTime = latest.Status.CompletionTime
	}
}

// recentJobs returns, by name, the CronJob's Jobs that have not ended or that its status lists as active.
func (c *controller) recentJobs(cronJob *batchv1.CronJob) []*batchv1.Job {
	jobs := slices.Collect(c.history.byAge(jobGroup{owner: cronJob.UID}).All())
	for _, ref := range cronJob.Status.Active {
		if j, ok := c.jobs.Named(cronJob.Namespace, ref.Name); ok && job.Outcome(j) != nil && metav1.IsControlledBy(j, cronJob) {
			jobs = append(jobs, j)
		}
	}
	slices.SortFunc(jobs, compareNames)
	return jobs
}

// syncActiveJobs leaves in status.active only the jobs that are still running.
func (c *controller) syncActiveJobs(cronJob *batchv1.CronJob) {
	status := &cronJob.Status
	for _, j := range c.recentJobs(cronJob) {
		listed := slices.IndexFunc(status.Active, func(ref corev1.ObjectReference) bool { return ref.UID == j.UID })
		outcome := job.Outcome(j)
		switch {
		case outcome == nil && listed < 0:
			c.events.Warning(cronJob, "UnexpectedJob", "Saw a job that the controller did not create or forgot: "+j.Name)
		case outcome != nil && listed >= 0:
			c.events.Normal(cronJob, "SawCompletedJob",
				fmt.Sprintf("Saw completed job: %s, condition: %s", j.Name, outcome.Type))
			status.Active = slices.Delete(status.Active, listed, listed+1)
		}
	}
	status.Active = slices.DeleteFunc(status.Active, func(ref corev1.ObjectReference) bool {
		_, exists := c.jobs.Named(cronJob.Namespace, ref.Name)
		if !exists {
			c.events.Normal(cronJob, "MissingJob", "Active job went missing: "+ref.Name)
		}
		return !exists
	})
}

// removeOldestJobs deletes the oldest of the jobs that ended in one way, down to the limit.
func (c *controller) removeOldestJobs(cronJob *batchv1.CronJob, outcome batchv1.JobConditionType, limit int32) (errs error) {
	ended := c.history.byAge(jobGroup{owner: cronJob.UID, outcome: outcome})
	var oldest []*batchv1.Job
	for j := range ended.All() {
		if ended.Len()-len(oldest) <= int(limit) {
			break
		}
		oldest = append(oldest, j)
	}
	for _, j := range oldest {
		errs = errors.Join(errs, c.deleteJob(cronJob, j))
	}
	return errs
}

func (c *controller) deleteJob(cronJob *batchv1.CronJob, j *batchv1.Job) error {
	if err := c.jobs.Delete(j); err != nil {
		c.events.Warning(cronJob, "FailedDelete", fmt.Sprintf("Deleted job: %v", err))
		return err
	}
	cronJob.Status.Active = slices.DeleteFunc(cronJob.Status.Active, func(ref corev1.ObjectReference) bool {
		return ref.Name == j.Name
	})
	c.events.Normal(cronJob, "SuccessfulDelete", "Deleted job "+j.Name)
	return nil
}
