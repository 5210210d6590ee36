package job

import (
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/internal/podstate"
)

// matchFailurePolicy returns the action of the first rule that a failed pod matches, and says how it matched.
func matchFailurePolicy(policy *batchv1.PodFailurePolicy, pod *corev1.Pod) (batchv1.PodFailurePolicyAction, string) {
	for i, rule := range ptr.Deref(policy, batchv1.PodFailurePolicy{}).Rules {
		if match := matchRule(rule, pod); match != "" {
			return rule.Action, fmt.Sprintf("%s matching %s rule at index %d", match, rule.Action, i)
		}
	}
	return batchv1.PodFailurePolicyActionCount, ""
}

// matchRule describes how a failed pod matches a rule, or returns nothing if it does not.
func matchRule(rule batchv1.PodFailurePolicyRule, pod *corev1.Pod) string {
	for _, pattern := range rule.OnPodConditions {
		condition := podstate.Condition(pod.Status.Conditions, pattern.Type)
		if condition != nil && condition.Status == pattern.Status {
			return fmt.Sprintf("Pod %s/%s has condition %s", pod.Namespace, pod.Name, condition.Type)
		}
	}
	codes := rule.OnExitCodes
	if codes == nil {
		return ""
	}
	for _, container := range slices.Concat(pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses) {
		end := container.State.Terminated
		if end == nil || end.ExitCode == 0 || ptr.Deref(codes.ContainerName, container.Name) != container.Name {
			continue
		}
		listed := slices.Contains(codes.Values, end.ExitCode)
		mustBeListed := codes.Operator == batchv1.PodFailurePolicyOnExitCodesOpIn
		if listed == mustBeListed {
			return fmt.Sprintf("Container %s for pod %s/%s failed with exit code %d",
				container.Name, pod.Namespace, pod.Name, end.ExitCode)
		}
	}
	return ""
}

// metSuccessRule returns the position of the first rule that the completed indexes satisfy, or -1.
func metSuccessRule(policy *batchv1.SuccessPolicy, completedIndexes intervals) int {
	return slices.IndexFunc(ptr.Deref(policy, batchv1.SuccessPolicy{}).Rules, func(rule batchv1.SuccessPolicyRule) bool {
		if rule.SucceededIndexes == nil {
			return completedIndexes.count() >= int(*rule.SucceededCount)
		}
		wanted := parseIndexes(*rule.SucceededIndexes)
		return completedIndexes.countShared(wanted) >= int(ptr.Deref(rule.SucceededCount, int32(wanted.count())))
	})
}
