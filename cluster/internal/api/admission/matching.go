package admission

import (
	"cmp"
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
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/predicates/rules"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/kinds/expression"
	"github.com/starkube/starkube/internal/labelselector"
)

// review is a request that policies and webhooks may ask to see.
type review struct {
	*Chain
	*Request
	// asked is the version that the client used.
	asked *kinds.Kind
	// namespace is nil for an object that is not in one.
	namespace *corev1.Namespace
}

// view is a review as one of them sees it, in the version that its rules name.
type view struct {
	*review
	kind        *kinds.Kind
	object, old runtime.Object
}

// newReview returns nil for a write to the policies and webhooks themselves, which could otherwise lock the cluster.
func (c *Chain) newReview(r *Request) *review {
	if r.Kind.Group == registrationv1.GroupName || r.Reviewed {
		return nil
	}
	v := &review{Chain: c, Request: r, asked: cmp.Or(r.Asked, r.Kind)}
	v.namespace, _ = get[*corev1.Namespace](c, kinds.Namespace, "", r.Object.GetNamespace())
	return v
}

func (r *Request) operation() admission.Operation {
	switch {
	case r.Operation != "":
		return r.Operation
	case r.Old == nil:
		return admission.Create
	}
	return admission.Update
}

// options are those that the client sent, without what belongs to a patch alone.
func (r *Request) options() runtime.Object {
	var dryRun []string
	if r.DryRun {
		dryRun = []string{metav1.DryRunAll}
	}
	var options runtime.Object
	var kind string
	switch r.operation() {
	case admission.Create:
		options = &metav1.CreateOptions{DryRun: dryRun, FieldManager: r.FieldManager, FieldValidation: r.FieldValidation}
		kind = "CreateOptions"
	case admission.Update:
		options = &metav1.UpdateOptions{DryRun: dryRun, FieldManager: r.FieldManager, FieldValidation: r.FieldValidation}
		kind = "UpdateOptions"
	case admission.Delete:
		options = r.DeleteOptions.DeepCopy()
		kind = "DeleteOptions"
	default:
		return nil
	}
	options.GetObjectKind().SetGroupVersionKind(metav1.SchemeGroupVersion.WithKind(kind))
	return options
}

// objects returns what the request would write, and what it replaces or deletes. Either may be nil.
func (r *Request) objects() (obj, old runtime.Object) {
	switch {
	case r.Body != nil:
		return r.Body, r.OldBody
	case r.Operation == admission.Delete:
		return nil, r.Old
	}
	return r.Object, r.Old
}

func resourceOf(kind *kinds.Kind) schema.GroupVersionResource {
	return kind.GroupVersion().WithResource(kind.Plural)
}

func matchesRule(
	rule registrationv1.RuleWithOperations, kind *kinds.Kind, namespace, subresource string, operation admission.Operation,
) bool {
	attributes := admission.NewAttributesRecord(nil, nil, kind.GroupVersionKind, namespace, "", resourceOf(kind), subresource,
		operation, nil, false, nil)
	return (&rules.Matcher{Rule: rule, Attr: attributes}).Matches()
}

// mayName reports whether a rule's resources could cover a resource, or one of its subresources.
func mayName(resources []string, resource string) bool {
	return slices.ContainsFunc(resources, func(named string) bool {
		named, _, _ = strings.Cut(named, "/")
		return named == "*" || named == resource
	})
}

func (v *review) matchesRule(rule registrationv1.RuleWithOperations, kind *kinds.Kind) bool {
	return mayName(rule.Resources, kind.Plural) && matchesRule(rule, kind, v.Object.GetNamespace(), v.Subresource, v.operation())
}

// matchingVersion returns the version asked for if that matches, or else under the policy Equivalent another that does.
func (v *review) matchingVersion(policy registrationv1.MatchPolicyType, matches func(*kinds.Kind) bool) *kinds.Kind {
	if matches(v.asked) {
		return v.asked
	}
	if policy == registrationv1.Equivalent {
		for _, kind := range v.VersionsOf(v.Kind) {
			if kind != v.asked && matches(kind) {
				return kind
			}
		}
	}
	return nil
}

// selectedBy holds if the namespace matches, and the object does either before or after the write.
func (v *review) selectedBy(namespaces, objects *metav1.LabelSelector) bool {
	matches := func(selector *metav1.LabelSelector, obj runtime.Object) bool {
		parsed := v.selectors.Get(selector, func() labels.Selector { return labelselector.Of(selector) })
		labelled, hasLabels := obj.(metav1.Object)
		return parsed.Empty() || hasLabels && parsed.Matches(labels.Set(labelled.GetLabels()))
	}
	if v.namespace != nil && !matches(namespaces, v.namespace) || v.Kind == kinds.Namespace && !matches(namespaces, v.Object) {
		return false
	}
	obj, old := v.objects()
	return matches(objects, obj) || matches(objects, old)
}

// matchResources returns the version in which a policy or its binding asks to see the request, or nil.
func (v *review) matchResources(match *registrationv1.MatchResources) *kinds.Kind {
	if match == nil {
		return v.asked
	}
	among := func(named []registrationv1.NamedRuleWithOperations) *kinds.Kind {
		return v.matchingVersion(*match.MatchPolicy, func(kind *kinds.Kind) bool {
			return slices.ContainsFunc(named, func(rule registrationv1.NamedRuleWithOperations) bool {
				nameMatches := len(rule.ResourceNames) == 0 || slices.Contains(rule.ResourceNames, v.Object.GetName())
				return nameMatches && v.matchesRule(rule.RuleWithOperations, kind)
			})
		})
	}
	switch {
	case among(match.ExcludeResourceRules) != nil || !v.selectedBy(match.NamespaceSelector, match.ObjectSelector):
		return nil
	case len(match.ResourceRules) == 0:
		return v.asked
	}
	return among(match.ResourceRules)
}

// as converts the request's objects to a version.
func (v *review) as(kind *kinds.Kind) (*view, error) {
	shown := &view{review: v, kind: kind}
	shown.object, shown.old = v.objects()
	if v.Body != nil || kind == v.Kind {
		return shown, nil
	}
	v.suspended = v.suspended || kind.HasConversionWebhook()
	for _, obj := range []*runtime.Object{&shown.object, &shown.old} {
		if *obj == nil {
			continue
		}
		converted, err := v.Convert(v.Context, (*obj).(kinds.Object), v.Kind, kind)
		if err != nil {
			return nil, err
		}
		*obj = converted
	}
	return shown, nil
}

// bodyKind is the kind of what is reviewed, when its resource is in a version.
func (v *view) bodyKind(version *kinds.Kind) schema.GroupVersionKind {
	if v.Body != nil {
		return v.Body.GetObjectKind().GroupVersionKind()
	}
	return version.GroupVersionKind
}

func (v *view) attributes() admission.Attributes {
	namespace := v.Object.GetNamespace()
	if v.Kind == kinds.Namespace {
		namespace = v.Object.GetName()
	}
	return admission.NewAttributesRecord(v.object, v.old, v.bodyKind(v.asked), namespace, v.Object.GetName(),
		resourceOf(v.asked), v.Subresource, v.operation(), v.options(), v.DryRun, v.user())
}

func (v *view) admissionRequest() *admissionv1.AdmissionRequest {
	return cel.CreateAdmissionRequest(v.attributes(), metav1.GroupVersionResource(resourceOf(v.kind)),
		metav1.GroupVersionKind(v.bodyKind(v.kind)))
}

func (v *view) evaluate(expressions cel.ConditionEvaluator, params runtime.Object) ([]cel.EvaluationResult, error) {
	subject := &admission.VersionedAttributes{
		Attributes:         v.attributes(),
		VersionedKind:      v.bodyKind(v.kind),
		VersionedObject:    admission.NewLazyObject(v.object),
		VersionedOldObject: admission.NewLazyObject(v.old),
	}
	bindings := cel.OptionalVariableBindings{VersionedParams: params, Authorizer: v.RBAC}
	results, _, err := expressions.ForInput(context.Background(), subject, v.admissionRequest(), bindings,
		cel.CreateNamespaceObject(v.namespace), celconfig.RuntimeCELCostBudget)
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
func (v *view) matchesConditions(conditions cel.ConditionEvaluator, params runtime.Object) (bool, error) {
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
