package kinds

import (
	"strings"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apiserver/pkg/admission/plugin/cel"

	"github.com/starkube/starkube/cluster/internal/api/kinds/check"
	"github.com/starkube/starkube/cluster/internal/api/kinds/expression"
)

func validateAdmissionPolicy(root check.At, policy *admissionregistrationv1.ValidatingAdmissionPolicy) {
	at, spec := root.In("spec"), &policy.Spec
	check.OptionalOneOf(at.In("failurePolicy"), spec.FailurePolicy, "Fail", "Ignore")
	if spec.ParamKind != nil {
		at.In("paramKind", "apiVersion").Present(spec.ParamKind.APIVersion)
		at.In("paramKind", "kind").Present(spec.ParamKind.Kind)
	}
	if spec.MatchConstraints == nil {
		at.In("matchConstraints").Required("")
	} else if checkMatchResources(at.In("matchConstraints"), spec.MatchConstraints); len(spec.MatchConstraints.ResourceRules) == 0 {
		at.In("matchConstraints", "resourceRules").Required("")
	}
	scope := expression.NewScope(spec.ParamKind != nil)
	checkMatchConditions(at.In("matchConditions"), scope, spec.MatchConditions)
	for i, variable := range spec.Variables {
		at := at.In("variables").Index(i)
		if len(content.IsCIdentifier(variable.Name)) > 0 {
			at.In("name").Invalid(variable.Name, "must be a valid CEL identifier")
		}
		if err := scope.Define(variable); err != nil {
			at.In("expression").Invalid(variable.Expression, err.Error())
		}
	}
	if len(spec.Validations)+len(spec.AuditAnnotations) == 0 {
		const empty = "validations or auditAnnotations must contain at least one item"
		at.In("validations").Required(empty)
		at.In("auditAnnotations").Required(empty)
	}
	for i, rule := range spec.Validations {
		at := at.In("validations").Index(i)
		checkExpression(at.In("expression"), rule.Expression, scope.Conditions)
		if rule.MessageExpression != "" {
			checkExpression(at.In("messageExpression"), rule.MessageExpression, scope.Messages)
		}
		if strings.Contains(strings.TrimSpace(rule.Message), "\n") {
			at.In("message").Invalid(rule.Message, "must not contain newlines")
		}
		check.OptionalOneOf(at.In("reason"), rule.Reason, "Forbidden", "Invalid", "RequestEntityTooLarge")
	}
}

func checkMatchResources(at check.At, match *admissionregistrationv1.MatchResources) {
	check.OptionalOneOf(at.In("matchPolicy"), match.MatchPolicy, "Equivalent", "Exact")
	at.In("namespaceSelector").Selector(match.NamespaceSelector)
	at.In("labelSelector").Selector(match.ObjectSelector)
	for i, rule := range match.ResourceRules {
		checkOperationRule(at.In("resourceRules").Index(i), rule.RuleWithOperations)
	}
	for i, rule := range match.ExcludeResourceRules {
		checkOperationRule(at.In("excludeResourceRules").Index(i), rule.RuleWithOperations)
	}
}

func checkMatchConditions(list check.At, scope *expression.Scope, conditions []admissionregistrationv1.MatchCondition) {
	for i, condition := range conditions {
		checkExpression(list.Index(i).In("expression"), condition.Expression, scope.Conditions)
		if at := list.Index(i).In("name"); at.Present(condition.Name) {
			at.QualifiedName(condition.Name)
		}
	}
}

func checkExpression(at check.At, text string, compile func(...string) cel.ConditionEvaluator) {
	if text = strings.TrimSpace(text); text == "" {
		at.Required("expression is not specified")
		return
	}
	for _, err := range compile(text).CompilationErrors() {
		at.Invalid(text, err.Error())
	}
}
