package admission

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	lists "k8s.io/apiserver/pkg/quota/v1"

	"github.com/starkube/starkube/cluster/internal/api/kinds/check"
	"github.com/starkube/starkube/cluster/internal/api/quota"
	"github.com/starkube/starkube/internal/podstate"
)

// enforceQuotas refuses a write that adds to a resource and takes it over its limit.
func (c *Chain) enforceQuotas(r *Request) error {
	quotas := c.Quotas.In(r.Object.GetNamespace())
	if pod, ok := created[*corev1.Pod](r); ok {
		for _, q := range quotas {
			if missing := missingRequests(q, pod); missing != "" {
				return r.forbid(fmt.Errorf("failed quota: %s: must specify %s", q.Name, missing))
			}
		}
	}
	for _, q := range quotas {
		before, after := quota.Charge(q, r.Kind.Resource(), r.Old), quota.Charge(q, r.Kind.Resource(), r.Object)
		requested := lists.RemoveZeros(lists.SubtractWithNonNegativeResult(after, before))
		if len(requested) == 0 {
			continue
		}
		used := lists.Mask(c.Quotas.Used(q), lists.ResourceNames(requested))
		if within, exceeded := lists.LessThanOrEqual(lists.Add(used, requested), q.Spec.Hard); !within {
			slices.Sort(exceeded)
			return r.forbid(fmt.Errorf("exceeded quota: %s, requested: %s, used: %s, limited: %s",
				q.Name, amounts(requested, exceeded), amounts(used, exceeded), amounts(q.Spec.Hard, exceeded)))
		}
	}
	return nil
}

func amounts(list corev1.ResourceList, names []corev1.ResourceName) string {
	parts := make([]string, len(names))
	for i, name := range names {
		amount := list[name]
		parts[i] = string(name) + "=" + amount.String()
	}
	return strings.Join(parts, ",")
}

// missingRequests names the containers that do not say how much CPU or memory they take, where a quota limits that.
func missingRequests(q *corev1.ResourceQuota, pod *corev1.Pod) string {
	if pod.Spec.Resources != nil || !quota.InScope(q, pod) {
		return ""
	}
	var violations []string
	for _, name := range check.Keys(q.Spec.Hard) {
		bare, isLimit := strings.CutPrefix(strings.TrimPrefix(string(name), "requests."), "limits.")
		if bare != "cpu" && bare != "memory" {
			continue
		}
		var missing []string
		for container := range podstate.Containers(&pod.Spec) {
			list := container.Resources.Requests
			if isLimit {
				list = container.Resources.Limits
			}
			if _, set := list[corev1.ResourceName(bare)]; !set {
				missing = append(missing, container.Name)
			}
		}
		slices.Sort(missing)
		if len(missing) > 0 {
			violations = append(violations, fmt.Sprintf("%s for: %s", name, strings.Join(missing, ",")))
		}
	}
	return strings.Join(violations, "; ")
}
