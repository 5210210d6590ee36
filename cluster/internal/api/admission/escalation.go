package admission

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/component-helpers/auth/rbac/validation"

	"github.com/starkube/starkube/cluster/internal/api/access"
	"github.com/starkube/starkube/cluster/internal/api/kinds"
)

// authorizeCreation requires the create permission, which an update or apply that creates the object has not been checked for.
func (c *Chain) authorizeCreation(r *Request) error {
	if r.User == nil || r.Old != nil {
		return nil
	}
	return c.RBAC.Require(authorizer.AttributesRecord{
		User: r.User, Verb: "create", ResourceRequest: true, Namespace: r.Object.GetNamespace(),
		APIGroup: r.Kind.Group, Resource: r.Kind.Plural, Name: r.Object.GetName(),
	})
}

// preventEscalation lets users grant only what they have themselves, unless they may escalate or bind the role.
func (c *Chain) preventEscalation(r *Request) (err error) {
	if r.Kind.Group != rbacv1.GroupName || r.User == nil || access.IsPrivileged(r.User) {
		return nil
	}
	permission := authorizer.AttributesRecord{
		User: r.User, Verb: "escalate", ResourceRequest: true, Namespace: r.Object.GetNamespace(),
		APIGroup: rbacv1.GroupName, Resource: r.Kind.Plural, Name: r.Object.GetName(),
	}
	var granted []rbacv1.PolicyRule
	switch role := r.Object.(type) {
	case *rbacv1.Role:
		granted = role.Rules
	case *rbacv1.ClusterRole:
		granted = role.Rules
		if role.AggregationRule != nil { // it could come to hold anything
			all := []string{"*"}
			granted = []rbacv1.PolicyRule{{Verbs: all, APIGroups: all, Resources: all}, {Verbs: all, NonResourceURLs: all}}
		}
	default:
		binding := access.AsBinding(r.Object)
		permission.Verb = "bind"
		permission.Resource = strings.ToLower(binding.RoleRef.Kind) + "s"
		permission.Name = binding.RoleRef.Name
		granted, err = c.RBAC.RulesOf(binding)
		if err != nil {
			err = apierrors.NewNotFound(r.Kind.Resource(), binding.RoleRef.Name)
		}
	}
	if c.RBAC.Require(permission) == nil {
		return nil
	}
	if err != nil {
		return err
	}
	held, missingRoles := c.RBAC.RulesFor(r.User, r.Object.GetNamespace())
	covered, lacking := validation.Covers(held, granted)
	if covered {
		return nil
	}
	if role, ok := r.Object.(*rbacv1.ClusterRole); ok && role.AggregationRule != nil {
		return apierrors.NewForbidden(kinds.ClusterRole.Resource(), role.Name,
			errors.New("must have cluster-admin privileges to use the aggregationRule"))
	}
	message := fmt.Sprintf("user %q (groups=%q) is attempting to grant RBAC permissions not currently held:\n%s",
		r.User.GetName(), r.User.GetGroups(), describeRules(lacking))
	if missingRoles != nil {
		message += fmt.Sprintf("; resolution errors: [%v]", missingRoles)
	}
	return r.forbid(errors.New(message))
}

// describeRules lists rules that have one verb each, with the verbs on one resource put together.
func describeRules(rules []rbacv1.PolicyRule) string {
	verbs := map[string][]string{}
	var lines []string
	for _, rule := range rules {
		if len(rule.NonResourceURLs) > 0 {
			lines = append(lines, fmt.Sprintf("{NonResourceURLs:%q, Verbs:%q}", rule.NonResourceURLs, rule.Verbs))
			continue
		}
		subject := fmt.Sprintf("APIGroups:%q, Resources:%q", rule.APIGroups, rule.Resources)
		if len(rule.ResourceNames) > 0 {
			subject += fmt.Sprintf(", ResourceNames:%q", rule.ResourceNames)
		}
		verbs[subject] = append(verbs[subject], rule.Verbs...)
	}
	for subject := range verbs {
		lines = append(lines, fmt.Sprintf("{%s, Verbs:%q}", subject, verbs[subject]))
	}
	slices.Sort(lines)
	return strings.Join(slices.Compact(lines), "\n")
}
