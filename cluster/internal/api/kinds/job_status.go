package kinds

import (
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/api/kinds/check"
)

func jobIs(job *batchv1.Job, condition batchv1.JobConditionType) bool {
	return slices.ContainsFunc(job.Status.Conditions, func(c batchv1.JobCondition) bool {
		return c.Type == condition && c.Status == corev1.ConditionTrue
	})
}

// validateJobProgress holds a status that a user writes to the steps that the Job controller takes.
func validateJobProgress(at check.At, job, old *batchv1.Job) {
	status, was := &job.Status, &old.Status
	refuse := func(when bool, detail string) {
		if when {
			at.In("conditions").Invalid(field.OmitValueType{}, detail)
		}
	}
	complete, failed := jobIs(job, batchv1.JobComplete), jobIs(job, batchv1.JobFailed)
	succeeding, failing := jobIs(job, batchv1.JobSuccessCriteriaMet), jobIs(job, batchv1.JobFailureTarget)
	refuse(complete && failed, "cannot set Complete=True and Failed=true conditions")
	refuse(complete && failing, "cannot set Complete=True and FailureTarget=true conditions")
	checkCompletionTime(at.In("completionTime"), status, complete)
	refuse(failed && !failing, "cannot set Failed=True condition without the FailureTarget=true condition")
	refuse(complete && !succeeding, "cannot set Complete=True condition without the SuccessCriteriaMet=true condition")
	if complete || failed {
		checkFinishedJob(at, job)
	}
	if ready := ptr.Deref(status.Ready, 0); ready > status.Active {
		at.In("ready").Invalid(ready, "cannot set more ready pods than active")
	}
	refuse(succeeding && failed, "cannot set SuccessCriteriaMet=True and Failed=true conditions")
	refuse(succeeding && failing, "cannot set SuccessCriteriaMet=True and FailureTarget=true conditions")
	for _, terminal := range []batchv1.JobConditionType{batchv1.JobFailed, batchv1.JobComplete, batchv1.JobFailureTarget} {
		refuse(jobIs(old, terminal) && !jobIs(job, terminal), "cannot disable the terminal "+string(terminal)+"=True condition")
	}
	if status.Failed < was.Failed {
		at.In("failed").Invalid(status.Failed, "cannot decrease the failed counter")
	}
	elastic := ptr.Deref(job.Spec.CompletionMode, "") == batchv1.IndexedCompletion && ptr.Equal(job.Spec.Completions, job.Spec.Parallelism)
	if status.Succeeded < was.Succeeded && !elastic {
		at.In("succeeded").Invalid(status.Succeeded, "cannot decrease the succeeded counter")
	}
	if status.CompletionTime != nil && was.CompletionTime != nil && !status.CompletionTime.Equal(was.CompletionTime) {
		at.In("completionTime").Invalid(status.CompletionTime, "field is immutable")
	}
	suspended := ptr.Deref(job.Spec.Suspend, false) || jobIs(old, batchv1.JobSuspended)
	if was.StartTime != nil && !was.StartTime.Equal(status.StartTime) && !suspended {
		at.In("startTime").Required("startTime cannot be removed for unsuspended job")
	}
	refuse(jobIs(old, batchv1.JobSuccessCriteriaMet) && !succeeding, "cannot disable the SuccessCriteriaMet=True condition")
}

func checkCompletionTime(at check.At, status *batchv1.JobStatus, complete bool) {
	switch end := status.CompletionTime; {
	case end != nil && !complete:
		at.Invalid(end, "cannot set completionTime when there is no Complete=True condition")
	case end == nil && complete:
		at.Required("completionTime is required for Complete jobs")
	}
	if status.CompletionTime.Before(status.StartTime) {
		at.Invalid(status.CompletionTime, "must be equal to or after `startTime`")
	}
}

func checkFinishedJob(at check.At, job *batchv1.Job) {
	status := &job.Status
	if status.Active > 0 {
		at.In("active").Invalid(status.Active, "active>0 is invalid for finished job")
	}
	neverStarted := ptr.Deref(job.Spec.Suspend, false) && ptr.Deref(job.Spec.Completions, 1) == 0
	if status.StartTime == nil && !neverStarted {
		at.In("startTime").Required("startTime is required for finished job")
	}
	if terminating := ptr.Deref(status.Terminating, 0); terminating > 0 {
		at.In("terminating").Invalid(terminating, "terminating>0 is invalid for finished job")
	}
}
