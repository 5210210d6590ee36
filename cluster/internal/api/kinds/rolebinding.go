package kinds

import (
	"strings"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/starkube/starkube/cluster/internal/api/kinds/check"
)

const bindingColumns = "Name, Role, Age, Users*, Groups*, ServiceAccounts*"

// RoleBinding gives a role to subjects within a namespace.
var RoleBinding = define(definition[rbacv1.RoleBinding]{
	gvk:      rbacv1.SchemeGroupVersion.WithKind("RoleBinding"),
	plural:   "rolebindings",
	name:     rbacName,
	defaults: func(b *rbacv1.RoleBinding) { defaultBinding(&b.RoleRef, b.Subjects) },
	validate: func(root check.At, b *rbacv1.RoleBinding) {
		checkRoleRef(root.In("roleRef"), b.RoleRef, "Role", "ClusterRole")
		checkSubjects(root.In("subjects"), b.Subjects, true)
	},
	validateChange: func(root check.At, b, old *rbacv1.RoleBinding) { checkSameRole(root, b.RoleRef, old.RoleRef) },
	columns:        bindingColumns,
	cells:          func(b *rbacv1.RoleBinding, now time.Time) []any { return bindingCells(b, b.RoleRef, b.Subjects, now) },
})

// ClusterRoleBinding gives a role to subjects everywhere.
var ClusterRoleBinding = define(definition[rbacv1.ClusterRoleBinding]{
	gvk:          rbacv1.SchemeGroupVersion.WithKind("ClusterRoleBinding"),
	plural:       "clusterrolebindings",
	clusterScope: true,
	name:         rbacName,
	defaults:     func(b *rbacv1.ClusterRoleBinding) { defaultBinding(&b.RoleRef, b.Subjects) },
	validate: func(root check.At, b *rbacv1.ClusterRoleBinding) {
		checkRoleRef(root.In("roleRef"), b.RoleRef, "ClusterRole")
		checkSubjects(root.In("subjects"), b.Subjects, false)
	},
	validateChange: func(root check.At, b, old *rbacv1.ClusterRoleBinding) { checkSameRole(root, b.RoleRef, old.RoleRef) },
	columns:        bindingColumns,
	cells: func(b *rbacv1.ClusterRoleBinding, now time.Time) []any {
		return bindingCells(b, b.RoleRef, b.Subjects, now)
	},
})

func defaultBinding(role *rbacv1.RoleRef, subjects []rbacv1.Subject) {
	check.Fill(&role.APIGroup, rbacv1.GroupName)
	for i, subject := range subjects {
		if subject.Kind == rbacv1.UserKind || subject.Kind == rbacv1.GroupKind {
			check.Fill(&subjects[i].APIGroup, rbacv1.GroupName)
		}
	}
}

func checkRoleRef(at check.At, role rbacv1.RoleRef, allowed ...string) {
	check.OneOf(at.In("apiGroup"), role.APIGroup, rbacv1.GroupName)
	check.OneOf(at.In("kind"), role.Kind, allowed...)
	if at.In("name").Present(role.Name) {
		at.In("name").Faults(role.Name, rbacName(role.Name, false))
	}
}

func checkSameRole(root check.At, role, old rbacv1.RoleRef) {
	if role != old {
		root.In("roleRef").Invalid(check.Internal(role), "cannot change roleRef")
	}
}

func checkSubjects(list check.At, subjects []rbacv1.Subject, namespaced bool) {
	for i, subject := range subjects {
		at := list.Index(i)
		named := at.In("name").Present(subject.Name)
		switch {
		case !check.OneOf(at.In("kind"), subject.Kind, "ServiceAccount", "User", "Group"):
		case subject.Kind != rbacv1.ServiceAccountKind:
			check.OneOf(at.In("apiGroup"), subject.APIGroup, rbacv1.GroupName)
		default:
			if named {
				at.In("name").Subdomain(subject.Name)
			}
			check.OneOf(at.In("apiGroup"), subject.APIGroup, "")
			if !namespaced {
				at.In("namespace").Present(subject.Namespace)
			}
		}
	}
}

func bindingCells(binding Object, role rbacv1.RoleRef, subjects []rbacv1.Subject, now time.Time) []any {
	names := map[string][]string{}
	for _, subject := range subjects {
		if subject.Kind == rbacv1.ServiceAccountKind {
			subject.Name = subject.Namespace + "/" + subject.Name
		}
		names[subject.Kind] = append(names[subject.Kind], subject.Name)
	}
	all := func(kind string) string { return strings.Join(names[kind], ", ") }
	return []any{binding.GetName(), role.Kind + "/" + role.Name, age(binding, now), all("User"), all("Group"), all("ServiceAccount")}
}
