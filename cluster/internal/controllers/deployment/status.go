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

// syncStatus brings the status up to date, and asks to be called at the progress deadline.
func (r *rollout) syncStatus(rolling bool) control.Result {
	before := r.Status
	status := &r.Status
	sets := r.allSets()
	status.ObservedGeneration = r.Generation
	status.Replicas = sum(sets, func(set *appsv1.ReplicaSet) int32 { return set.Status.Replicas })
	status.ReadyReplicas = sum(sets, func(set *appsv1.ReplicaSet) int32 { return set.Status.ReadyReplicas })
	status.AvailableReplicas = sum(sets, availableReplicas)
	status.UnavailableReplicas = max(sum(sets, specReplicas)-status.AvailableReplicas, 0)
	status.UpdatedReplicas = 0
	if r.newSet != nil {
		status.UpdatedReplicas = r.newSet.Status.Replicas
	}
	_, maxUnavailable := r.surgeAndUnavailable()
	if status.AvailableReplicas >= *r.Spec.Replicas-maxUnavailable {
		r.setCondition(appsv1.DeploymentAvailable, corev1.ConditionTrue, "MinimumReplicasAvailable",
			"Deployment has minimum availability.")
	} else {
		r.setCondition(appsv1.DeploymentAvailable, corev1.ConditionFalse, "MinimumReplicasUnavailable",
			"Deployment does not have minimum availability.")
	}
	if !rolling {
		return control.Result{}
	}
	r.syncProgressCondition(before)
	r.syncReplicaFailure()
	return control.RequeueAt(r.progressDeadline())
}

// isComplete reports whether every replica is new and available, and no old one is left.
func (r *rollout) isComplete(status appsv1.DeploymentStatus) bool {
	replicas := *r.Spec.Replicas
	return status.UpdatedReplicas == replicas && status.Replicas == replicas && status.AvailableReplicas == replicas &&
		status.ObservedGeneration >= r.Generation
}

// syncProgressCondition says whether the rollout is complete, has advanced since the status was before, or has timed
// out.
func (r *rollout) syncProgressCondition(before appsv1.DeploymentStatus) {
	status := r.Status
	subject := fmt.Sprintf("Deployment %q", r.Name)
	if r.newSet != nil {
		subject = fmt.Sprintf("ReplicaSet %q", r.newSet.Name)
	}
	progressing := r.progressing()
	deadline := r.progressDeadline()
	switch {
	case !r.hasProgressDeadline():
		r.removeCondition(appsv1.DeploymentProgressing)
	case progressing != nil && progressing.Reason == reasonComplete && status.Replicas == status.UpdatedReplicas:
		// A finished rollout stays finished, whatever happens to its pods later.
	case r.isComplete(status):
		r.setProgressing(corev1.ConditionTrue, reasonComplete, subject+" has successfully progressed.")
	case hasProgressed(before, status):
		r.writeCondition(appsv1.DeploymentProgressing, corev1.ConditionTrue, "ReplicaSetUpdated", subject+" is progressing.")
	case !deadline.IsZero() && !r.clock.Now().Before(deadline):
		r.setProgressing(corev1.ConditionFalse, reasonTimedOut, subject+" has timed out progressing.")
	}
}

// progressDeadline is when the rollout will have stalled for too long, or the zero time if none is under way.
func (r *rollout) progressDeadline() time.Time {
	progressing := r.progressing()
	if progressing == nil || progressing.Reason == reasonComplete || progressing.Reason == reasonTimedOut {
		return time.Time{}
	}
	// The extra second makes up for the fraction that the condition's time has lost.
	return progressing.LastUpdateTime.Add(time.Duration(*r.Spec.ProgressDeadlineSeconds)*time.Second + time.Second)
}

// hasProgressDeadline is false for the largest value, which is how Kubernetes says that there is no deadline.
func (r *rollout) hasProgressDeadline() bool { return *r.Spec.ProgressDeadlineSeconds != math.MaxInt32 }

// syncPausedCondition stops the deadline's clock while the Deployment is paused.
func (r *rollout) syncPausedCondition() {
	progressing := r.progressing()
	switch {
	case progressing != nil && progressing.Reason == reasonTimedOut:
	// Pausing does not hide a missed deadline.
	case r.Spec.Paused:
		r.setProgressing(corev1.ConditionUnknown, reasonPaused, "Deployment is paused")
	case progressing != nil && progressing.Reason == reasonPaused:
		r.setProgressing(corev1.ConditionUnknown, "DeploymentResumed", "Deployment is resumed")
	}
}

// syncReplicaFailure shows on the Deployment that a set cannot create or delete pods, the new one's trouble first.
func (r *rollout) syncReplicaFailure() {
	for _, set := range slices.Backward(r.allSets()) {
		for _, c := range set.Status.Conditions {
			// A set that has been scaled down to what it has drops its failure before another set can have one.
			isOver := c.Reason == "FailedCreate" && specReplicas(set) <= set.Status.Replicas
			if c.Type == appsv1.ReplicaSetReplicaFailure && !isOver {
				r.setCondition(appsv1.DeploymentReplicaFailure, c.Status, c.Reason, c.Message)
				return
			}
		}
	}
	r.removeCondition(appsv1.DeploymentReplicaFailure)
}

// hasProgressed reports whether a rollout has gained new, ready or available pods, or lost old ones.
func hasProgressed(before, after appsv1.DeploymentStatus) bool {
	oldPodsBefore := before.Replicas - before.UpdatedReplicas
	oldPodsAfter := after.Replicas - after.UpdatedReplicas
	return after.UpdatedReplicas > before.UpdatedReplicas ||
		after.ReadyReplicas > before.ReadyReplicas ||
		after.AvailableReplicas > before.AvailableReplicas ||
		oldPodsAfter < oldPodsBefore
}
