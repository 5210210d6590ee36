package admission

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
)

// resolvePriority copies into a pod the priority of the class that it names, or of the default class.
func (c *Chain) resolvePriority(r *Request) error {
	pod, ok := r.Object.(*corev1.Pod)
	if !ok {
		return nil
	}
	spec := &pod.Spec
	if old, updated := r.Old.(*corev1.Pod); updated {
		spec.Priority = cmp.Or(spec.Priority, old.Spec.Priority)
		spec.PreemptionPolicy = cmp.Or(spec.PreemptionPolicy, old.Spec.PreemptionPolicy)
		return nil
	}
	class := c.defaultPriorityClass()
	if name := spec.PriorityClassName; name != "" {
		class, ok = get[*schedulingv1.PriorityClass](c, kinds.PriorityClass, "", name)
		if !ok {
			return r.forbid(fmt.Errorf("no PriorityClass with name %v was found", name))
		}
	}
	value, policy := int32(0), corev1.PreemptLowerPriority
	if class != nil {
		spec.PriorityClassName = class.Name
		value = class.Value
		policy = *class.PreemptionPolicy
	}
	if given := ptr.Deref(spec.Priority, value); given != value {
		return r.forbid(fmt.Errorf("the integer value of priority (%d) must not be provided in pod spec; "+
			"priority admission controller computed %d from the given PriorityClass name", given, value))
	}
	if given := ptr.Deref(spec.PreemptionPolicy, policy); given != policy {
		return r.forbid(fmt.Errorf("the string value of PreemptionPolicy (%s) must not be provided in pod spec; "+
			"priority admission controller computed %s from the given PriorityClass name", given, policy))
	}
	spec.Priority, spec.PreemptionPolicy = &value, &policy
	return nil
}

func (c *Chain) defaultPriorityClass() *schedulingv1.PriorityClass {
	for _, obj := range c.priorityClasses.defaults() {
		return obj.(*schedulingv1.PriorityClass)
	}
	return nil
}

func isGlobalDefault(class *schedulingv1.PriorityClass) bool { return class.GlobalDefault }

func (c *Chain) allowOneDefaultPriority(r *Request) error {
	class, ok := r.Object.(*schedulingv1.PriorityClass)
	if !ok || !class.GlobalDefault {
		return nil
	}
	if other := c.defaultPriorityClass(); other != nil && (r.Old == nil || other.Name != class.Name) {
		return r.forbid(fmt.Errorf("PriorityClass %v is already marked as default. Only one default can exist", other.Name))
	}
	return nil
}

func (c *Chain) protectSystemPriorityClasses(r *Request) error {
	if r.Kind == kinds.PriorityClass && strings.HasPrefix(r.Object.GetName(), "system-") {
		return r.forbid(errors.New("this is a system priority class and cannot be deleted"))
	}
	return nil
}
