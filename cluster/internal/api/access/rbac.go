// Package access decides who a request is from, and what RBAC lets them do.
package access

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
)

// Administrator is whom scripts and the lab's own kubeconfig act as.
func Administrator() user.Info {
	return &user.DefaultInfo{Name: "kubernetes-admin", UID: "1", Groups: []string{user.SystemPrivilegedGroup, user.AllAuthenticated}}
}

// IsPrivileged reports whether a user may do anything, whatever the roles say.
func IsPrivileged(u user.Info) bool {
	return slices.Contains(u.GetGroups(), user.SystemPrivilegedGroup)
}

// RBAC answers from the roles and bindings in a store.
type RBAC struct {
	store *store.Store
	// These find bindings by their subjects.
	clusterBindings, bindings *store.Index
}

// NewRBAC returns the authorizer of a store.
func NewRBAC(s *store.Store) RBAC {
	subjectsOf := func(obj store.Object) (keys []string) {
		binding := AsBinding(obj)
		for _, subject := range binding.Subjects {
			keys = append(keys, subjectKey(subject, binding.Namespace))
		}
		return keys
	}
	return RBAC{
		store:           s,
		clusterBindings: s.Table(kinds.ClusterRoleBinding.Resource()).SpecIndex(subjectsOf),
		bindings:        s.Table(kinds.RoleBinding.Resource()).SpecIndex(subjectsOf),
	}
}

// subjectKey names a user or a group in the bindings of a namespace, or with none in those of the cluster.
func subjectKey(subject rbacv1.Subject, namespace string) string {
	if subject.Kind == rbacv1.ServiceAccountKind {
		subject.Kind = rbacv1.UserKind
		subject.Name = serviceaccount.MakeUsername(cmp.Or(subject.Namespace, namespace), subject.Name)
	}
	return namespace + "/" + subject.Kind + "/" + subject.Name
}

// grant is a binding that names a user.
type grant struct {
	binding *rbacv1.RoleBinding
	subject rbacv1.Subject
}

func (g grant) String() string {
	kind, name, subject := "ClusterRoleBinding", g.binding.Name, g.subject.Name
	if g.binding.Namespace != "" {
		kind, name = "RoleBinding", name+"/"+g.binding.Namespace
	}
	if g.subject.Kind == rbacv1.ServiceAccountKind {
		subject += "/" + cmp.Or(g.subject.Namespace, g.binding.Namespace)
	}
	return fmt.Sprintf("%s %q of %s %q to %s %q", kind, name, g.binding.RoleRef.Kind, g.binding.RoleRef.Name, g.subject.Kind, subject)
}

// grants returns the cluster's bindings for a user, then those of the namespace, if one is given.
func (r RBAC) grants(u user.Info, namespace string) []grant {
	if namespace == "" {
		return grantsIn(r.clusterBindings, u, "")
	}
	return append(r.grants(u, ""), grantsIn(r.bindings, u, namespace)...)
}

// grantsIn returns the bindings of one scope that name a user, in the order of their names.
func grantsIn(index *store.Index, u user.Info, namespace string) (grants []grant) {
	keys := []string{subjectKey(rbacv1.Subject{Kind: rbacv1.UserKind, Name: u.GetName()}, namespace)}
	for _, group := range u.GetGroups() {
		keys = append(keys, subjectKey(rbacv1.Subject{Kind: rbacv1.GroupKind, Name: group}, namespace))
	}
	var bindings []store.Object
	for _, key := range keys {
		bindings = append(bindings, index.Lookup(key)...)
	}
	slices.SortFunc(bindings, func(a, b store.Object) int { return cmp.Compare(a.GetName(), b.GetName()) })
	for _, obj := range slices.Compact(bindings) {
		binding := AsBinding(obj)
		i := slices.IndexFunc(binding.Subjects, func(s rbacv1.Subject) bool { return slices.Contains(keys, subjectKey(s, namespace)) })
		grants = append(grants, grant{binding: binding, subject: binding.Subjects[i]})
	}
	return grants
}

// AsBinding views either kind of binding as a RoleBinding. For any other object it returns nil.
func AsBinding(obj store.Object) *rbacv1.RoleBinding {
	if binding, ok := obj.(*rbacv1.ClusterRoleBinding); ok {
		return (*rbacv1.RoleBinding)(binding)
	}
	binding, _ := obj.(*rbacv1.RoleBinding)
	return binding
}

// RulesOf returns the rules of the role that a binding refers to.
func (r RBAC) RulesOf(binding *rbacv1.RoleBinding) ([]rbacv1.PolicyRule, error) {
	kind, key := kinds.Role, store.Key{Namespace: binding.Namespace, Name: binding.RoleRef.Name}
	if binding.RoleRef.Kind == kinds.ClusterRole.Kind {
		kind, key.Namespace = kinds.ClusterRole, ""
	}
	switch role, _ := r.store.Table(kind.Resource()).Get(key); role := role.(type) {
	case *rbacv1.Role:
		return role.Rules, nil
	case *rbacv1.ClusterRole:
		return role.Rules, nil
	}
	return nil, apierrors.NewNotFound(rbacv1.Resource(kind.Singular), key.Name)
}

// RulesFor lists all that a user may do in a namespace. The error names the roles that are bound but missing.
func (r RBAC) RulesFor(u user.Info, namespace string) (all []rbacv1.PolicyRule, err error) {
	var missing []error
	for _, g := range r.grants(u, namespace) {
		rules, err := r.RulesOf(g.binding)
		all, missing = append(all, rules...), append(missing, err)
	}
	return all, utilerrors.NewAggregate(missing)
}

// Authorize allows what any of the user's rules does, and says which binding gave it.
func (r RBAC) Authorize(_ context.Context, a authorizer.Attributes) (_ authorizer.Decision, reason string, _ error) {
	if IsPrivileged(a.GetUser()) {
		return authorizer.DecisionAllow, "", nil
	}
	var missing []error
	for _, g := range r.grants(a.GetUser(), a.GetNamespace()) {
		rules, err := r.RulesOf(g.binding)
		if slices.ContainsFunc(rules, func(rule rbacv1.PolicyRule) bool { return allows(rule, a) }) {
			return authorizer.DecisionAllow, "RBAC: allowed by " + g.String(), nil
		}
		missing = append(missing, err)
	}
	if err := utilerrors.NewAggregate(missing); err != nil {
		reason = "RBAC: " + err.Error()
	}
	return authorizer.DecisionNoOpinion, reason, nil
}

func allows(rule rbacv1.PolicyRule, a authorizer.Attributes) bool {
	has := func(list []string, value string) bool {
		return slices.Contains(list, value) || slices.Contains(list, "*")
	}
	if !has(rule.Verbs, a.GetVerb()) {
		return false
	}
	if !a.IsResourceRequest() {
		return slices.ContainsFunc(rule.NonResourceURLs, func(url string) bool {
			prefix, open := strings.CutSuffix(url, "*")
			return url == a.GetPath() || open && strings.HasPrefix(a.GetPath(), prefix)
		})
	}
	return has(rule.APIGroups, a.GetAPIGroup()) &&
		(has(rule.Resources, resourceOf(a)) || a.GetSubresource() != "" && slices.Contains(rule.Resources, "*/"+a.GetSubresource())) &&
		(len(rule.ResourceNames) == 0 || slices.Contains(rule.ResourceNames, a.GetName()))
}

func resourceOf(a authorizer.Attributes) string {
	return strings.TrimSuffix(a.GetResource()+"/"+a.GetSubresource(), "/")
}

// Require is Authorize, with a refusal as the API's error.
func (r RBAC) Require(a authorizer.Attributes) error {
	decision, reason, _ := r.Authorize(context.Background(), a)
	if decision == authorizer.DecisionAllow {
		return nil
	}
	action := fmt.Sprintf("resource %q in API group %q at the cluster scope", resourceOf(a), a.GetAPIGroup())
	if !a.IsResourceRequest() {
		action = fmt.Sprintf("path %q", a.GetPath())
	} else if a.GetNamespace() != "" {
		action = fmt.Sprintf("resource %q in API group %q in the namespace %q", resourceOf(a), a.GetAPIGroup(), a.GetNamespace())
	}
	if reason != "" {
		action += ": " + reason
	}
	return apierrors.NewForbidden(schema.GroupResource{Group: a.GetAPIGroup(), Resource: a.GetResource()}, a.GetName(),
		fmt.Errorf("User %q cannot %s %s", a.GetUser().GetName(), a.GetVerb(), action))
}
