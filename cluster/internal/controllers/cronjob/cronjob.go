// Package cronjob is the CronJob controller. It creates a Job at each scheduled time, and deletes old ones.
//
// A pass deletes the finished Jobs beyond the history limits and brings status.active up to date. It then looks for the
// most recent scheduled time since status.lastScheduleTime that is within startingDeadlineSeconds. If there is one, it
// creates a Job for it as concurrencyPolicy allows; earlier missed times are skipped. The Job is named after its
// scheduled minute, so no time can get two. Last, the pass asks to be called at the next scheduled time.
//
// A CronJob without spec.timeZone follows the real controller's local time. Here that is always UTC.
package cronjob

import (
	"errors"
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/starkube/starkube/cluster/internal/api/events"
	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/control/ownership"
	"github.com/starkube/starkube/cluster/internal/controllers/job"
	"github.com/starkube/starkube/cluster/internal/sim/clock"
)

type controller struct {
	clock    *clock.Clock
	events   events.Source
	cronJobs control.View[*batchv1.CronJob]
	jobs     control.View[*batchv1.Job]
	history  history
	zones    map[string]*time.Location
}

// Start runs the controller.
func Start(env *control.Env) {
	c := &controller{
		clock:    env.Clock,
		events:   env.Events.From("cronjob-controller"),
		zones:    map[string]*time.Location{},
		cronJobs: control.ViewOf[*batchv1.CronJob](env, kinds.CronJob),
		jobs:     control.ViewOf[*batchv1.Job](env, kinds.Job),
	}
	c.history = newHistory(c.jobs)
	queue := env.Loop.Register("cronjob-controller", c.reconcile)
	c.cronJobs.Observe(func(old, cronJob *batchv1.CronJob) {
		key := store.KeyOf(control.LastKnown(old, cronJob))
		if old != nil && cronJob != nil && scheduleChanged(old, cronJob) {
			queue.AddAt(key, c.nextScheduleTime(cronJob)) // what the new schedule would have started by now is not made up for
		} else {
			queue.Add(key)
		}
	})
	c.jobs.Observe(func(old, changed *batchv1.Job) {
		if old != nil && changed != nil && job.Outcome(changed) == nil {
			return // a job's progress is of no interest until it is over
		}
		if key, ok := ownership.ControllerKey(control.LastKnown(old, changed), kinds.CronJob); ok {
			queue.Add(key)
		}
	})
}

// reconcile cleans up finished jobs, then starts one for the latest scheduled time that has had none.
func (c *controller) reconcile(key store.Key) (control.Result, error) {
	stored, ok := c.cronJobs.Get(key)
	if !ok {
		return control.Result{}, nil
	}
	cronJob := *stored
	cronJob.Status = *stored.Status.DeepCopy()
	c.syncLastSuccess(&cronJob)
	err := errors.Join(
		c.removeOldestJobs(&cronJob, batchv1.JobComplete, *cronJob.Spec.SuccessfulJobsHistoryLimit),
		c.removeOldestJobs(&cronJob, batchv1.JobFailed, *cronJob.Spec.FailedJobsHistoryLimit))
	c.syncActiveJobs(&cronJob)
	var next time.Time
	if cronJob.DeletionTimestamp == nil && !*cronJob.Spec.Suspend {
		var scheduled time.Time
		scheduled, next = c.scheduleTimes(&cronJob)
		if !scheduled.IsZero() {
			err = errors.Join(err, c.startJob(&cronJob, scheduled))
		}
	}
	return control.RequeueAt(next), errors.Join(err, c.cronJobs.UpdateStatus(&cronJob))
}

// startJob creates the Job for a scheduled time. If others are active, Forbid skips it for now, and Replace deletes
// them.
func (c *controller) startJob(cronJob *batchv1.CronJob, scheduled time.Time) error {
	status := &cronJob.Status
	policy := cronJob.Spec.ConcurrencyPolicy
	name := fmt.Sprintf("%s-%d", cronJob.Name, scheduled.Unix()/60)
	// A schedule such as "@every 10s" comes round within the minute.
	if _, exists := c.jobs.Named(cronJob.Namespace, name); exists {
		return nil
	}
	if policy == batchv1.ForbidConcurrent && len(status.Active) > 0 {
		c.events.Normal(cronJob, "JobAlreadyActive",
			"Not starting job because prior execution is running and concurrency policy is Forbid")
		return nil
	}
	if policy == batchv1.ReplaceConcurrent {
		for _, ref := range slices.Clone(status.Active) {
			running, _ := c.jobs.Named(cronJob.Namespace, ref.Name)
			if err := c.deleteJob(cronJob, running); err != nil {
				return err
			}
		}
	}
	created, err := c.jobs.Create(newJob(cronJob, name, scheduled))
	if apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return nil
	}
	if err != nil {
		c.events.Warning(cronJob, "FailedCreate", fmt.Sprintf("Error creating job: %v", err))
		return err
	}
	c.events.Normal(cronJob, "SuccessfulCreate", "Created job "+name)
	status.LastScheduleTime = &metav1.Time{Time: scheduled.UTC()}
	status.Active = append(status.Active, corev1.ObjectReference{
		APIVersion:      created.APIVersion,
		Kind:            created.Kind,
		Namespace:       created.Namespace,
		Name:            name,
		UID:             created.UID,
		ResourceVersion: created.ResourceVersion,
	})
	return nil
}

func newJob(cronJob *batchv1.CronJob, name string, scheduled time.Time) *batchv1.Job {
	template := cronJob.Spec.JobTemplate.DeepCopy()
	created := &batchv1.Job{
		Spec: template.Spec,
		ObjectMeta: metav1.ObjectMeta{
			Namespace:   cronJob.Namespace,
			Name:        name,
			Labels:      template.Labels,
			Annotations: template.Annotations,
		},
	}
	metav1.SetMetaDataAnnotation(&created.ObjectMeta, batchv1.CronJobScheduledTimestampAnnotation,
		scheduled.Format(time.RFC3339))
	ownership.SetController(created, cronJob)
	return created
}
