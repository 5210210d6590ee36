package admission

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/google/cel-go/common/types"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission/plugin/cel"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/kinds/expression"
)

type (
	admissionPolicy = registrationv1.ValidatingAdmissionPolicy
	policyBinding   = registrationv1.ValidatingAdmissionPolicyBinding
)

// program is a policy's expressions, compiled. Each validation has a message, which may be nil.
type program struct {
	conditions, validations cel.ConditionEvaluator
	messages                []cel.ConditionEvaluator
}

// policyFailure is a validation of a policy that a request has failed.
type policyFailure struct {
	message string
	reason  metav1.StatusReason
}

// boundPolicy is a policy with one of its bindings.
type boundPolicy struct {
	policy  *admissionPolicy
	binding *policyBinding
}

// policiesNaming returns those with a rule that could be about a resource, in the order of their bindings.
func (c *Chain) policiesNaming(resource string) (bound []boundPolicy) {
	namesIt := func(rule registrationv1.NamedRuleWithOperations) bool { return mayName(rule.Resources, resource) }
	for _, binding := range list[*policyBinding](c, kinds.ValidatingAdmissionPolicyBinding, "") {
		policy, ok := get[*admissionPolicy](c, kinds.ValidatingAdmissionPolicy, "", binding.Spec.PolicyName)
		if ok && slices.ContainsFunc(policy.Spec.MatchConstraints.ResourceRules, namesIt) {
			bound = append(bound, boundPolicy{policy: policy, binding: binding})
		}
	}
	return bound
}

// enforcePolicies checks a request against each ValidatingAdmissionPolicy that a binding applies to it.
func (c *Chain) enforcePolicies(r *Request) (refusal error) {
	if c.policyBindings.Len() == 0 {
		return nil
	}
	v := c.newReview(r)
	if v == nil {
		return nil
	}
	for _, bound := range c.boundPolicies.Get(r.Kind.Plural, func() []boundPolicy { return c.policiesNaming(r.Kind.Plural) }) {
		policy, binding := bound.policy, bound.binding
		kind := v.matchResources(policy.Spec.MatchConstraints)
		if kind == nil || v.matchResources(binding.Spec.MatchResources) == nil {
			continue
		}
		shown, err := v.as(kind)
		if err != nil {
			return err
		}
		parameters, err := v.parameters(policy, binding)
		if err != nil && *policy.Spec.FailurePolicy == registrationv1.Fail {
			refusal = cmp.Or(refusal,
				r.deny(policy, binding, policyFailure{message: "failed to configure binding: " + err.Error()}))
		}
		for _, params := range parameters {
			for _, failure := range shown.failures(policy, params) {
				if slices.Contains(binding.Spec.ValidationActions, registrationv1.Deny) {
					refusal = cmp.Or(refusal, r.deny(policy, binding, failure))
				} else if slices.Contains(binding.Spec.ValidationActions, registrationv1.Warn) && r.Warn != nil {
					r.Warn(fmt.Sprintf("Validation failed for ValidatingAdmissionPolicy '%s' with binding '%s': %s",
						policy.Name, binding.Name, failure.message))
				}
			}
		}
	}
	return refusal
}

func (r *Request) deny(policy *admissionPolicy, binding *policyBinding, failure policyFailure) error {
	message := fmt.Sprintf("ValidatingAdmissionPolicy '%s' with binding '%s' denied request: %s",
		policy.Name, binding.Name, failure.message)
	err := r.forbid(errors.New(message))
	codes := map[metav1.StatusReason]int32{
		metav1.StatusReasonForbidden:             http.StatusForbidden,
		metav1.StatusReasonRequestEntityTooLarge: http.StatusRequestEntityTooLarge,
	}
	err.ErrStatus.Reason = cmp.Or(failure.reason, metav1.StatusReasonInvalid)
	err.ErrStatus.Code = cmp.Or(codes[failure.reason], http.StatusUnprocessableEntity)
	err.ErrStatus.Details.Causes = []metav1.StatusCause{{Message: message}}
	return err
}

// parameters returns the objects that a policy is evaluated with in turn: one nil, if it takes none.
func (v *review) parameters(policy *admissionPolicy, binding *policyBinding) (found []runtime.Object, err error) {
	ref := binding.Spec.ParamRef
	if policy.Spec.ParamKind == nil || ref == nil {
		return []runtime.Object{nil}, nil
	}
	gvk := schema.FromAPIVersionAndKind(policy.Spec.ParamKind.APIVersion, policy.Spec.ParamKind.Kind)
	kind, namespace := v.kindOf(gvk), cmp.Or(ref.Namespace, v.Object.GetNamespace())
	switch {
	case kind == nil:
		return nil, fmt.Errorf("failed to find resource referenced by paramKind: '%v'", gvk)
	case !kind.Namespaced && ref.Namespace != "":
		return nil, errors.New("paramRef.namespace must not be provided for a cluster-scoped `paramKind`")
	case !kind.Namespaced:
		namespace = ""
	case namespace == "":
		return nil, errors.New("cannot use namespaced paramRef in policy binding that matches cluster-scoped resources")
	}
	if obj, ok := get[kinds.Object](v.Chain, kind, namespace, ref.Name); ok {
		found = append(found, obj)
	} else if selector, err := metav1.LabelSelectorAsSelector(ref.Selector); err == nil && ref.Selector != nil {
		for _, obj := range v.store.Table(kind.Resource()).Select(namespace, selector) {
			found = append(found, obj)
		}
	}
	if len(found) == 0 && *ref.ParameterNotFoundAction == registrationv1.DenyAction {
		return nil, errors.New("no params found for policy binding with `Deny` parameterNotFoundAction")
	}
	return found, nil
}

func (v *view) failures(policy *admissionPolicy, params runtime.Object) (failures []policyFailure) {
	failed := func(err error) {
		if err != nil && *policy.Spec.FailurePolicy == registrationv1.Fail {
			failures = append(failures, policyFailure{message: err.Error()})
		}
	}
	program := v.compile(policy)
	applies, err := v.matchesConditions(program.conditions, params)
	failed(err)
	if !applies {
		return failures
	}
	results, err := v.evaluate(program.validations, params)
	failed(err)
	for i, result := range results {
		failed(result.Error)
		if result.Error != nil || result.EvalResult == types.True {
			continue
		}
		rule := policy.Spec.Validations[i]
		failure := policyFailure{message: cmp.Or(v.evaluateMessage(program.messages[i], params), strings.TrimSpace(rule.Message),
			"failed expression: "+strings.TrimSpace(rule.Expression))}
		if rule.Reason != nil {
			failure.reason = *rule.Reason
		}
		failures = append(failures, failure)
	}
	return failures
}

// evaluateMessage evaluates a message expression. One that is missing, fails or gives several lines yields "".
func (v *view) evaluateMessage(message cel.ConditionEvaluator, params runtime.Object) string {
	if message == nil {
		return ""
	}
	results, err := v.evaluate(message, params)
	if err != nil || results[0].Error != nil {
		return ""
	}
	text, _ := results[0].EvalResult.Value().(string)
	text = strings.TrimSpace(text)
	if strings.Contains(text, "\n") {
		return ""
	}
	return text
}

func (c *Chain) compile(policy *admissionPolicy) *program {
	if known := c.programs[policy.UID][""]; known != nil {
		return known
	}
	scope := expression.NewScope(policy.Spec.ParamKind != nil)
	for _, variable := range policy.Spec.Variables {
		_ = scope.Define(variable) // validation has compiled it
	}
	p := &program{
		conditions: compileMatchConditions(scope, policy.Spec.MatchConditions),
		messages:   make([]cel.ConditionEvaluator, len(policy.Spec.Validations)),
	}
	var texts []string
	for i, rule := range policy.Spec.Validations {
		texts = append(texts, rule.Expression)
		if rule.MessageExpression != "" {
			p.messages[i] = scope.Messages(rule.MessageExpression)
		}
	}
	p.validations = scope.Conditions(texts...)
	c.programs[policy.UID] = map[string]*program{"": p}
	return p
}
