package cronjob

import (
	"errors"
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/starkube/starkube/cluster/internal/controllers/job"
)

// syncActiveJobs leaves in status.active only the jobs that are still running.
func (c *controller) syncActiveJobs(cronJob *batchv1.CronJob, jobs []*batchv1.Job) {
	status := &cronJob.Status
	for _, j := range jobs {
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
		done := j.Status.CompletionTime
		if done != nil && (status.LastSuccessfulTime == nil || status.LastSuccessfulTime.Before(done)) {
			status.LastSuccessfulTime = done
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
func (c *controller) removeOldestJobs(
	cronJob *batchv1.CronJob, jobs []*batchv1.Job, outcomeType batchv1.JobConditionType, limit int32,
) (errs error) {
	if len(jobs) <= int(limit) {
		return nil
	}
	ended := slices.DeleteFunc(slices.Clone(jobs), func(j *batchv1.Job) bool {
		outcome := job.Outcome(j)
		return outcome == nil || outcome.Type != outcomeType || j.DeletionTimestamp != nil
	})
	slices.SortStableFunc(ended, func(a, b *batchv1.Job) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	for _, j := range ended[:max(0, len(ended)-int(limit))] {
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
