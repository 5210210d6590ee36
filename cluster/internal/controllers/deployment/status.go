package deployment

import (
	"fmt"
	"math"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/starkube/starkube/cluster/internal/control"
)

// The reasons of the Progressing condition that later passes depend on.
const (
	reasonComplete = "NewReplicaSetAvailable"
	reasonPaused   = "DeploymentPaused"
	reasonTimedOut = "ProgressDeadlineExceeded"
)

// report brings the status up to date, and asks to be called at the progress deadline.
func (r *rollout) report(rolling bool) control.Result {
	before, status, sets := r.Status, &r.Status, r.all()
	status.ObservedGeneration = r.Generation
	status.Replicas = sum(sets, func(set *appsv1.ReplicaSet) int32 { return set.Status.Replicas })
	status.ReadyReplicas = sum(sets, func(set *appsv1.ReplicaSet) int32 { return set.Status.ReadyReplicas })
	status.AvailableReplicas = sum(sets, available)
	status.UnavailableReplicas = max(sum(sets, size)-status.AvailableReplicas, 0)
	status.UpdatedReplicas = 0
	if r.current != nil {
		status.UpdatedReplicas = r.current.Status.Replicas
	}
	if _, unavailable := r.bounds(); status.AvailableReplicas >= *r.Spec.Replicas-unavailable {
		r.setCondition(appsv1.DeploymentAvailable, corev1.ConditionTrue, "MinimumReplicasAvailable", "Deployment has minimum availability.")
	} else {
		r.setCondition(appsv1.DeploymentAvailable, corev1.ConditionFalse, "MinimumReplicasUnavailable", "Deployment does not have minimum availability.")
	}
	if !rolling {
		return control.Result{}
	}
	r.judgeProgress(before)
	r.copyFailure()
	return control.RequeueAt(r.deadline())
}

func (r *rollout) isComplete(status appsv1.DeploymentStatus) bool {
	replicas := *r.Spec.Replicas
	return status.UpdatedReplicas == replicas && status.Replicas == replicas && status.AvailableReplicas == replicas &&
		status.ObservedGeneration >= r.Generation
}

func (r *rollout) judgeProgress(before appsv1.DeploymentStatus) {
	status, subject := r.Status, fmt.Sprintf("Deployment %q", r.Name)
	if r.current != nil {
		subject = fmt.Sprintf("ReplicaSet %q", r.current.Name)
	}
	moved := status.UpdatedReplicas > before.UpdatedReplicas || status.ReadyReplicas > before.ReadyReplicas ||
		status.AvailableReplicas > before.AvailableReplicas || status.Replicas-status.UpdatedReplicas < before.Replicas-before.UpdatedReplicas
	switch progress, deadline := r.progress(), r.deadline(); {
	case !r.hasDeadline():
		r.removeCondition(appsv1.DeploymentProgressing)
	case progress != nil && progress.Reason == reasonComplete && status.Replicas == status.UpdatedReplicas:
		// A finished rollout stays finished, whatever happens to its pods later.
	case r.isComplete(status):
		r.setProgress(corev1.ConditionTrue, reasonComplete, subject+" has successfully progressed.")
	case moved:
		r.writeCondition(appsv1.DeploymentProgressing, corev1.ConditionTrue, "ReplicaSetUpdated", subject+" is progressing.")
	case !deadline.IsZero() && !r.clock.Now().Before(deadline):
		r.setProgress(corev1.ConditionFalse, reasonTimedOut, subject+" has timed out progressing.")
	}
}

// deadline is when the rollout will have stalled for too long, or the zero time if none is under way.
func (r *rollout) deadline() time.Time {
	progress := r.progress()
	if progress == nil || progress.Reason == reasonComplete || progress.Reason == reasonTimedOut {
		return time.Time{}
	}
	// The extra second makes up for the fraction that the condition's time has lost.
	return progress.LastUpdateTime.Add(time.Duration(*r.Spec.ProgressDeadlineSeconds)*time.Second + time.Second)
}

func (r *rollout) hasDeadline() bool { return *r.Spec.ProgressDeadlineSeconds != math.MaxInt32 }

// notePause stops the deadline's clock while the Deployment is paused.
func (r *rollout) notePause() {
	progress := r.progress()
	switch {
	case progress != nil && progress.Reason == reasonTimedOut:
	case r.Spec.Paused:
		r.setProgress(corev1.ConditionUnknown, reasonPaused, "Deployment is paused")
	case progress != nil && progress.Reason == reasonPaused:
		r.setProgress(corev1.ConditionUnknown, "DeploymentResumed", "Deployment is resumed")
	}
}

// copyFailure shows on the Deployment that a set cannot create or delete pods, the current one's trouble first.
func (r *rollout) copyFailure() {
	for _, set := range slices.Backward(r.all()) {
		for _, c := range set.Status.Conditions {
			if c.Type == appsv1.ReplicaSetReplicaFailure {
				r.setCondition(appsv1.DeploymentReplicaFailure, c.Status, c.Reason, c.Message)
				return
			}
		}
	}
	r.removeCondition(appsv1.DeploymentReplicaFailure)
}
