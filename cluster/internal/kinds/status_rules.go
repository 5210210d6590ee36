package kinds

import (
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	policyv1 "k8s.io/api/policy/v1"

	"github.com/starkube/starkube/cluster/internal/kinds/check"
)

// counter is a number in a status, with its field's name.
type counter struct {
	name  string
	value *int32
}

func checkCounters(at check.At, counters ...counter) {
	for _, c := range counters {
		check.NotNegative(at.In(c.name), c.value)
	}
}

// checkShares holds counters to the one that they are a part of.
func checkShares(at check.At, whole counter, shares ...counter) {
	for _, share := range shares {
		if *share.value > *whole.value {
			at.In(share.name).Invalid(*share.value, "cannot be greater than "+whole.name)
		}
	}
}

func validateDeploymentStatus(at check.At, s *appsv1.DeploymentStatus) {
	updated, ready, available := counter{"updatedReplicas", &s.UpdatedReplicas}, counter{"readyReplicas", &s.ReadyReplicas}, counter{"availableReplicas", &s.AvailableReplicas}
	check.NotNegative(at.In("observedGeneration"), &s.ObservedGeneration)
	checkCounters(at, counter{"replicas", &s.Replicas}, updated, ready, available,
		counter{"unavailableReplicas", &s.UnavailableReplicas}, counter{"collisionCount", s.CollisionCount})
	checkShares(at, counter{"status.replicas", &s.Replicas}, updated, ready, available)
	checkShares(at, ready, available)
}

func validateReplicaSetStatus(at check.At, s *appsv1.ReplicaSetStatus) {
	labeled, ready, available := counter{"fullyLabeledReplicas", &s.FullyLabeledReplicas}, counter{"readyReplicas", &s.ReadyReplicas}, counter{"availableReplicas", &s.AvailableReplicas}
	checkCounters(at, counter{"replicas", &s.Replicas}, labeled, ready, available)
	check.NotNegative(at.In("observedGeneration"), &s.ObservedGeneration)
	checkShares(at, counter{"status.replicas", &s.Replicas}, labeled, ready, available)
	checkShares(at, ready, available)
}

func validateStatefulSetStatus(at check.At, s *appsv1.StatefulSetStatus) {
	shares := []counter{
		{"readyReplicas", &s.ReadyReplicas}, {"currentReplicas", &s.CurrentReplicas},
		{"updatedReplicas", &s.UpdatedReplicas}, {"availableReplicas", &s.AvailableReplicas},
	}
	check.NotNegative(at.In("replicas"), &s.Replicas)
	checkCounters(at, shares...)
	check.NotNegative(at.In("observedGeneration"), &s.ObservedGeneration)
	checkShares(at, counter{"status.replicas", &s.Replicas}, shares...)
	checkShares(at, counter{"status.readyReplicas", &s.ReadyReplicas}, counter{"availableReplicas", &s.AvailableReplicas})
}

func validateDaemonSetStatus(at check.At, s *appsv1.DaemonSetStatus) {
	checkCounters(at, counter{"currentNumberScheduled", &s.CurrentNumberScheduled}, counter{"numberMisscheduled", &s.NumberMisscheduled},
		counter{"desiredNumberScheduled", &s.DesiredNumberScheduled}, counter{"numberReady", &s.NumberReady})
	check.NotNegative(at.In("observedGeneration"), &s.ObservedGeneration)
	checkCounters(at, counter{"updatedNumberScheduled", &s.UpdatedNumberScheduled}, counter{"numberAvailable", &s.NumberAvailable},
		counter{"numberUnavailable", &s.NumberUnavailable})
}

func validateJobStatus(at check.At, s *batchv1.JobStatus) {
	checkCounters(at, counter{"active", &s.Active}, counter{"succeeded", &s.Succeeded}, counter{"failed", &s.Failed},
		counter{"ready", s.Ready}, counter{"terminating", s.Terminating})
}

func validateBudgetStatus(at check.At, s *policyv1.PodDisruptionBudgetStatus) {
	checkCounters(at, counter{"disruptionsAllowed", &s.DisruptionsAllowed}, counter{"currentHealthy", &s.CurrentHealthy},
		counter{"desiredHealthy", &s.DesiredHealthy}, counter{"expectedPods", &s.ExpectedPods})
}
