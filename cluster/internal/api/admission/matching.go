package admission

import (
	"context"
	"slices"
	"strings"

	"github.com/google/cel-go/common/types"
	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/predicates/rules"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/kinds/expression"
)

// review is a request as policies and webhooks see it.
type review struct {
	*Chain
	*Request
	attributes admission.Attributes
	// namespace is nil for an object that is not in one.
	namespace *corev1.Namespace
}

// newReview returns nil for a write to the policies and webhooks themselves, which could otherwise lock the cluster.
func (c *Chain) newReview(r *Request) *review {
	if r.Kind.Group == registrationv1.GroupName {
		return nil
	}
	var obj, old runtime.Object = r.Object, r.Old
	operation := admission.Update
	if r.Old == nil {
		operation = admission.Create
	} else if r.deletion {
		operation, obj = admission.Delete, nil
	}
	v := &review{Chain: c, Request: r}
	v.attributes = admission.NewAttributesRecord(obj, old, r.Kind.GroupVersionKind, r.Object.GetNamespace(), r.Object.GetName(),
		r.Kind.GroupVersion().WithResource(r.Kind.Plural), r.Subresource, operation, nil, r.DryRun, r.user())
	v.namespace, _ = get[*corev1.Namespace](c, kinds.Namespace, "", r.Object.GetNamespace())
	return v
}

// user attributes a controller's write to the service account of the controller that owns the object.
func (r *Request) user() user.Info {
	if r.User != nil {
		return r.User
	}
	if owner := metav1.GetControllerOfNoCopy(r.Object); owner != nil {
		name := strings.NewReplacer("daemonset",
			"daemon-set", "replicationcontroller", "replication").Replace(strings.ToLower(owner.Kind))
		return serviceaccount.UserInfo(metav1.NamespaceSystem, name+"-controller", "")
	}
	return &user.DefaultInfo{Name: user.KubeControllerManager, Groups: []string{user.AllAuthenticated}}
}

func (v *review) matchesRule(rule registrationv1.RuleWithOperations) bool {
	return (&rules.Matcher{Rule: rule, Attr: v.attributes}).Matches()
}

// selectedBy holds if the namespace matches, and the object does either before or after the write.
func (v *review) selectedBy(namespaces, objects *metav1.LabelSelector) bool {
	matches := func(selector *metav1.LabelSelector, obj kinds.Object) bool {
		parsed, err := metav1.LabelSelectorAsSelector(selector)
		return err == nil && obj != nil && parsed.Matches(labels.Set(obj.GetLabels()))
	}
	if v.namespace != nil && !matches(namespaces, v.namespace) || v.Kind == kinds.Namespace && !matches(namespaces, v.Object) {
		return false
	}
	return matches(objects, v.Object) || matches(objects, v.Old)
}

func (v *review) matchesResources(match *registrationv1.MatchResources) bool {
	named := func(rule registrationv1.NamedRuleWithOperations) bool {
		nameMatches := len(rule.ResourceNames) == 0 || slices.Contains(rule.ResourceNames, v.Object.GetName())
		return nameMatches && v.matchesRule(rule.RuleWithOperations)
	}
	return match == nil || (len(match.ResourceRules) == 0 || slices.ContainsFunc(match.ResourceRules, named)) &&
		!slices.ContainsFunc(match.ExcludeResourceRules, named) && v.selectedBy(match.NamespaceSelector, match.ObjectSelector)
}

func (v *review) admissionRequest() *admissionv1.AdmissionRequest {
	return cel.CreateAdmissionRequest(v.attributes, metav1.GroupVersionResource(v.attributes.GetResource()),
		metav1.GroupVersionKind(v.Kind.GroupVersionKind))
}

func (v *review) evaluate(expressions cel.ConditionEvaluator, params runtime.Object) ([]cel.EvaluationResult, error) {
	subject := &admission.VersionedAttributes{
		Attributes: v.attributes, VersionedKind: v.Kind.GroupVersionKind,
		VersionedObject:    admission.NewLazyObject(v.attributes.GetObject()),
		VersionedOldObject: admission.NewLazyObject(v.attributes.GetOldObject()),
	}
	results, _, err := expressions.ForInput(context.Background(), subject, v.admissionRequest(),
		cel.OptionalVariableBindings{
			VersionedParams: params,
			Authorizer:      v.RBAC,
		}, cel.CreateNamespaceObject(v.namespace), celconfig.RuntimeCELCostBudget)
	return results, err
}

func compileMatchConditions(scope *expression.Scope, conditions []registrationv1.MatchCondition) cel.ConditionEvaluator {
	texts := make([]string, len(conditions))
	for i, condition := range conditions {
		texts[i] = condition.Expression
	}
	return scope.Conditions(texts...)
}

// matchesConditions reports whether all the match conditions hold. One that is false outweighs another's error.
func (v *review) matchesConditions(conditions cel.ConditionEvaluator, params runtime.Object) (bool, error) {
	results, err := v.evaluate(conditions, params)
	errs := []error{err}
	for _, result := range results {
		if result.EvalResult == types.False {
			return false, nil
		}
		errs = append(errs, result.Error)
	}
	if err := utilerrors.NewAggregate(errs); err != nil {
		return false, err
	}
	return true, nil
}
