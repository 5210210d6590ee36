package admission

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/kinds/check"
)

// applyDefaultLimits gives a new pod's containers the requests and limits that they leave out, and notes which.
func (c *Chain) applyDefaultLimits(r *Request) error {
	pod, ok := created[*corev1.Pod](r)
	if !ok {
		return nil
	}
	for _, limits := range list[*corev1.LimitRange](c, kinds.LimitRange, pod.Namespace) {
		i := slices.IndexFunc(limits.Spec.Limits, func(item corev1.LimitRangeItem) bool {
			return item.Type == corev1.LimitTypeContainer
		})
		if i < 0 {
			continue
		}
		item := &limits.Spec.Limits[i]
		notes := slices.Concat(fillContainers(pod.Spec.Containers, "container", item),
			fillContainers(pod.Spec.InitContainers, "init container", item))
		if len(notes) > 0 {
			metav1.SetMetaDataAnnotation(&pod.ObjectMeta, "kubernetes.io/limit-ranger",
				"LimitRanger plugin set: "+strings.Join(notes, "; "))
		}
	}
	return nil
}

func fillContainers(containers []corev1.Container, noun string, item *corev1.LimitRangeItem) (notes []string) {
	for i := range containers {
		container := &containers[i]
		if added := fillAmounts(&container.Resources.Requests, item.DefaultRequest); added != "" {
			notes = append(notes, fmt.Sprintf("%s request for %s %s", added, noun, container.Name))
		}
		if added := fillAmounts(&container.Resources.Limits, item.Default); added != "" {
			notes = append(notes, fmt.Sprintf("%s limit for %s %s", added, noun, container.Name))
		}
	}
	return notes
}

func fillAmounts(own *corev1.ResourceList, defaults corev1.ResourceList) string {
	var added []string
	for _, name := range check.Keys(defaults) {
		if _, set := (*own)[name]; set {
			continue
		}
		if *own == nil {
			*own = corev1.ResourceList{}
		}
		(*own)[name], added = defaults[name].DeepCopy(), append(added, string(name))
	}
	return strings.Join(added, ", ")
}

// enforceLimitRanges checks a new or resized pod, or any claim, against its namespace's LimitRanges.
func (c *Chain) enforceLimitRanges(r *Request) error {
	pod, isPod := r.Object.(*corev1.Pod)
	isPod = isPod && (r.Old == nil || r.Subresource == "resize")
	claim, isClaim := r.Object.(*corev1.PersistentVolumeClaim)
	if !isPod && (!isClaim || r.Subresource != "" || claim.DeletionTimestamp != nil) {
		return nil
	}
	for _, limits := range list[*corev1.LimitRange](c, kinds.LimitRange, r.Object.GetNamespace()) {
		var violations []error
		for _, item := range limits.Spec.Limits {
			switch {
			case isClaim && item.Type == corev1.LimitTypePersistentVolumeClaim:
				violations = append(violations, limitViolations(item, claim.Spec.Resources.Requests, nil)...)
			case isPod && item.Type == corev1.LimitTypePod:
				whole := resourcehelper.PodResourcesOptions{ExcludeOverhead: true}
				violations = append(violations,
					limitViolations(item, resourcehelper.PodRequests(pod, whole), resourcehelper.PodLimits(pod, whole))...)
			case isPod && item.Type == corev1.LimitTypeContainer:
				for _, container := range slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers) {
					violations = append(violations,
						limitViolations(item, container.Resources.Requests, container.Resources.Limits)...)
				}
			}
		}
		if len(violations) > 0 {
			return r.forbid(utilerrors.NewAggregate(violations))
		}
	}
	return nil
}

func limitViolations(item corev1.LimitRangeItem, requests, limits corev1.ResourceList) (violations []error) {
	own := map[string]corev1.ResourceList{"request": requests, "limit": limits}
	// The first of the amounts must be given, and none may compare with the bound as wrong says.
	hold := func(adjective string, bounds corev1.ResourceList, wrong int, amounts ...string) {
		for _, name := range check.Keys(bounds) {
			bound := bounds[name]
			rule := fmt.Sprintf("%s %s usage per %s is %s", adjective, name, item.Type, bound.String())
			for i, which := range amounts {
				if amount, set := own[which][name]; !set && i == 0 {
					violations = append(violations, fmt.Errorf("%s.  No %s is specified", rule, which))
					break
				} else if set && amount.Cmp(bound) == wrong {
					violations = append(violations, fmt.Errorf("%s, but %s is %s", rule, which, amount.String()))
					break
				}
			}
		}
	}
	hold("minimum", item.Min, -1, "request", "limit")
	if item.Type == corev1.LimitTypePersistentVolumeClaim {
		hold("maximum", item.Max, +1, "request")
		return violations
	}
	hold("maximum", item.Max, +1, "limit", "request")
	for _, name := range check.Keys(item.MaxLimitRequestRatio) {
		bound, request, limit := item.MaxLimitRequestRatio[name], requests[name], limits[name]
		rule := fmt.Sprintf("%s max limit to request ratio per %s is %s, but", name, item.Type, bound.String())
		switch ratio := float64(limit.MilliValue()) / float64(request.MilliValue()); {
		case request.IsZero():
			violations = append(violations, fmt.Errorf("%s no request is specified or request is 0", rule))
		case limit.IsZero():
			violations = append(violations, fmt.Errorf("%s no limit is specified or limit is 0", rule))
		case ratio*1000 > float64(bound.MilliValue()):
			violations = append(violations, fmt.Errorf("%s provided ratio is %f", rule, ratio))
		}
	}
	return violations
}
