package job

import (
	"errors"
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/starkube/starkube/cluster/internal/control"
)

// verdict returns the SuccessCriteriaMet or FailureTarget condition, once the job's fate is decided.
func (p *pass) verdict() *batchv1.JobCondition {
	if decided := firstTrue(p.status.Conditions, batchv1.JobSuccessCriteriaMet, batchv1.JobFailureTarget); decided != nil {
		return decided
	}
	if reason, message := p.failure(); reason != "" {
		return &batchv1.JobCondition{Type: batchv1.JobFailureTarget, Status: corev1.ConditionTrue, Reason: reason, Message: message}
	}
	if reason, message := p.success(); reason != "" {
		return &batchv1.JobCondition{Type: batchv1.JobSuccessCriteriaMet, Status: corev1.ConditionTrue, Reason: reason, Message: message}
	}
	return nil
}

func (p *pass) failure() (reason, message string) {
	spec, abandoned := &p.job.Spec, int32(p.abandoned.count())
	switch {
	case p.fatal != "":
		return batchv1.JobReasonPodFailurePolicy, p.fatal
	case p.status.Failed > *spec.BackoffLimit || p.restartedTooOften():
		return batchv1.JobReasonBackoffLimitExceeded, "Job has reached the specified backoff limit"
	case p.pastDeadline():
		return batchv1.JobReasonDeadlineExceeded, "Job was active longer than specified deadline"
	case spec.MaxFailedIndexes != nil && abandoned > *spec.MaxFailedIndexes:
		return batchv1.JobReasonMaxFailedIndexesExceeded, "Job has exceeded the specified maximal number of failed indexes"
	case abandoned > 0 && abandoned+p.status.Succeeded >= *spec.Completions:
		return batchv1.JobReasonFailedIndexes, "Job has failed indexes"
	}
	return "", ""
}

func (p *pass) success() (reason, message string) {
	if rule := metSuccessRule(p.job.Spec.SuccessPolicy, p.completed); rule >= 0 {
		return batchv1.JobReasonSuccessPolicy, fmt.Sprintf("Matched rules at index %d", rule)
	}
	needed := int32(1)
	if p.job.Spec.Completions != nil {
		needed = *p.job.Spec.Completions
	}
	if p.status.Succeeded >= needed && len(p.active) == 0 {
		return batchv1.JobReasonCompletionsReached, "Reached expected number of succeeded pods"
	}
	return "", ""
}

// restartedTooOften applies the back-off limit to containers that are restarted in place.
func (p *pass) restartedTooOften() bool {
	if p.job.Spec.Template.Spec.RestartPolicy != corev1.RestartPolicyOnFailure {
		return false
	}
	var restarts int32
	for _, pod := range p.active {
		for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
			restarts += container.RestartCount
		}
	}
	return restarts >= max(*p.job.Spec.BackoffLimit, 1)
}

// pastDeadline also asks for a timer if the deadline is still to come.
func (p *pass) pastDeadline() bool {
	const century = 100 * 365 * 24 * 60 * 60 // more would overflow a Duration
	if p.job.Spec.ActiveDeadlineSeconds == nil || *p.job.Spec.Suspend {
		return false
	}
	deadline := p.status.StartTime.Add(time.Duration(min(*p.job.Spec.ActiveDeadlineSeconds, century)) * time.Second)
	if deadline.After(p.clock.Now()) {
		p.again = p.again.Merge(control.RequeueAt(deadline))
		return false
	}
	return true
}

// conclude stops the remaining pods, and makes the verdict final once they have all gone.
func (p *pass) conclude(verdict batchv1.JobCondition) error {
	p.setCondition(verdict)
	failed := verdict.Type == batchv1.JobFailureTarget
	var errs error
	for _, pod := range slices.Clone(p.active) {
		err := p.dismiss(pod)
		if errs = errors.Join(errs, err); err == nil && failed {
			p.status.Failed++
		}
	}
	if len(p.active)+len(p.leaving) > 0 {
		return errs
	}
	if failed {
		verdict.Type = batchv1.JobFailed
		p.events.Warning(p.job, verdict.Reason, verdict.Message)
	} else {
		verdict.Type, p.status.CompletionTime = batchv1.JobComplete, new(p.clock.Stamp())
		p.events.Normal(p.job, "Completed", "Job completed")
	}
	p.setCondition(verdict)
	return nil
}

// noteSuspension starts the job's clock, and starts it afresh when the job is resumed.
func (p *pass) noteSuspension() {
	switch suspended, was := *p.job.Spec.Suspend, firstTrue(p.status.Conditions, batchv1.JobSuspended) != nil; {
	case suspended && !was:
		p.setCondition(batchv1.JobCondition{Type: batchv1.JobSuspended, Status: corev1.ConditionTrue, Reason: "JobSuspended", Message: "Job suspended"})
		p.events.Normal(p.job, "Suspended", "Job suspended")
	case !suspended && was:
		p.setCondition(batchv1.JobCondition{Type: batchv1.JobSuspended, Status: corev1.ConditionFalse, Reason: "JobResumed", Message: "Job resumed"})
		p.events.Normal(p.job, "Resumed", "Job resumed")
		p.status.StartTime = new(p.clock.Stamp())
	case !suspended && p.status.StartTime == nil:
		p.status.StartTime = new(p.clock.Stamp())
	}
}

func (p *pass) setCondition(condition batchv1.JobCondition) {
	condition.LastProbeTime, condition.LastTransitionTime = p.clock.Stamp(), p.clock.Stamp()
	switch i := slices.IndexFunc(p.status.Conditions, func(c batchv1.JobCondition) bool { return c.Type == condition.Type }); {
	case i < 0:
		p.status.Conditions = append(p.status.Conditions, condition)
	case p.status.Conditions[i].Status != condition.Status:
		p.status.Conditions[i] = condition
	}
}

func firstTrue(conditions []batchv1.JobCondition, types ...batchv1.JobConditionType) *batchv1.JobCondition {
	for i := range conditions {
		if conditions[i].Status == corev1.ConditionTrue && slices.Contains(types, conditions[i].Type) {
			return &conditions[i]
		}
	}
	return nil
}
