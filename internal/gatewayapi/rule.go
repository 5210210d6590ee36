package gatewayapi

import (
	"regexp"
	"slices"

	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// CheckRule says why a rule has to be dropped. The reason is empty for a valid one.
func CheckRule(rule *gatewayv1.HTTPRouteRule) (reason gatewayv1.RouteConditionReason, message string) {
	var expressions []string
	for _, match := range rule.Matches {
		if kind, path := PathOf(match); kind == gatewayv1.PathMatchRegularExpression {
			expressions = append(expressions, path)
		}
		for _, header := range match.Headers {
			if ptr.Deref(header.Type, "") == gatewayv1.HeaderMatchRegularExpression {
				expressions = append(expressions, header.Value)
			}
		}
		for _, parameter := range match.QueryParams {
			if ptr.Deref(parameter.Type, "") == gatewayv1.QueryParamMatchRegularExpression {
				expressions = append(expressions, parameter.Value)
			}
		}
	}
	for _, expression := range expressions {
		if _, err := regexp.Compile(expression); err != nil {
			return gatewayv1.RouteReasonUnsupportedValue, err.Error()
		}
	}
	redirects := func(filter gatewayv1.HTTPRouteFilter) bool { return filter.RequestRedirect != nil }
	rewrites := func(filter gatewayv1.HTTPRouteFilter) bool { return filter.URLRewrite != nil }
	for _, ref := range append(slices.Clip(rule.BackendRefs), gatewayv1.HTTPBackendRef{}) {
		filters := slices.Concat(rule.Filters, ref.Filters)
		if slices.ContainsFunc(filters, redirects) && slices.ContainsFunc(filters, rewrites) {
			return gatewayv1.RouteReasonIncompatibleFilters, "A request cannot be both redirected and rewritten"
		}
	}
	return "", ""
}
