package kinds

import (
	"net/netip"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/starkube/starkube/cluster/internal/api/kinds/check"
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

// alsoChecking adds a rule for a status that needs the whole object, or what it was.
func alsoChecking[P Object](status *Status, rule func(at check.At, obj, old P)) *Status {
	validate := status.Validate
	status.Validate = func(obj, old Object) field.ErrorList {
		return append(validate(obj, old), check.Run(func(root check.At) { rule(root.In("status"), obj.(P), old.(P)) })...)
	}
	return status
}

func validateServiceStatus(status check.At, svc, _ *corev1.Service) {
	list, balancers := status.In("loadBalancer", "ingress"), svc.Status.LoadBalancer.Ingress
	if len(balancers) > 0 && svc.Spec.Type != corev1.ServiceTypeLoadBalancer {
		list.Forbidden("may only be used when `spec.type` is 'LoadBalancer'")
		return
	}
	for i, balancer := range balancers {
		checkBalancer(list.Index(i), balancer.IP, balancer.Hostname)
		if mode := list.Index(i).In("ipMode"); balancer.IPMode != nil && balancer.IP == "" {
			mode.Forbidden("may not be specified when `ip` is not set")
		} else {
			check.OptionalOneOf(mode, balancer.IPMode, corev1.LoadBalancerIPModeProxy, corev1.LoadBalancerIPModeVIP)
		}
	}
}

func validateIngressStatus(at check.At, s *networkingv1.IngressStatus) {
	for i, balancer := range s.LoadBalancer.Ingress {
		checkBalancer(at.In("loadBalancer", "ingress").Index(i), balancer.IP, balancer.Hostname)
	}
}

func checkBalancer(at check.At, ip, hostname string) {
	if ip != "" {
		at.In("ip").IP(ip)
	}
	if hostname != "" {
		at.In("hostname").Subdomain(hostname)
	}
	if _, err := netip.ParseAddr(hostname); err == nil {
		at.In("hostname").Invalid(hostname, "must be a DNS name, not an IP address")
	}
}

func validatePodStatus(at check.At, pod, old *corev1.Pod) {
	at.In("qosClass").Immutable(pod.Status.QOSClass, old.Status.QOSClass)
}
