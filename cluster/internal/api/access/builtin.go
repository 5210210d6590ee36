package access

import (
	_ "embed"
	"slices"
	"strings"
	"sync"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/sim/clock"
	"github.com/starkube/starkube/cluster/internal/sim/dice"
)

// builtinText has these lines, in which lists are joined by commas and the core group is called "core":
//
//	role [NAMESPACE/]NAME [into=ROLE] [aggregated]
//		VERBS GROUPS RESOURCES [NAMES]
//		VERBS URLS
//	binding [NAMESPACE/]NAME ROLE KIND=[NAMESPACE/]NAME...
//
//go:embed builtin.txt
var builtinText string

const aggregateTo = "rbac.authorization.k8s.io/aggregate-to-"

// builtin holds every role as a ClusterRole and every binding as a RoleBinding, whatever its namespace.
type builtin struct {
	roles    []*rbacv1.ClusterRole
	bindings []*rbacv1.RoleBinding
}

var builtinPolicy = sync.OnceValue(func() (b builtin) {
	for line := range strings.Lines(builtinText) {
		switch words := strings.Fields(line); words[0] {
		case "#":
		case "role":
			b.roles = append(b.roles, parseRole(words[1], words[2:]))
		case "binding":
			b.bindings = append(b.bindings, parseBinding(words[1], words[2], words[3:]))
		default:
			role := b.roles[len(b.roles)-1]
			role.Rules = append(role.Rules, parseRule(words))
		}
	}
	for _, name := range []string{"view", "edit", "admin"} {
		role := b.roles[slices.IndexFunc(b.roles, func(role *rbacv1.ClusterRole) bool { return role.Name == name })]
		role.Rules = Aggregate(role, b.roles)
	}
	return b
})

// Install stores the built-in roles and bindings. They are known to be valid, and clusters share their rules, so that
// a new cluster pays almost nothing for them.
func Install(s *store.Store, c *clock.Clock, d *dice.Dice) {
	put := func(kind *kinds.Kind, obj kinds.Object) {
		obj.GetObjectKind().SetGroupVersionKind(kind.GroupVersionKind)
		obj.SetUID(d.Fixed(kind.Plural, obj.GetNamespace(), obj.GetName()).UID())
		obj.SetCreationTimestamp(c.Stamp())
		s.Table(kind.Resource()).Put(obj)
	}
	for _, role := range builtinPolicy().roles {
		if role.Namespace == "" {
			put(kinds.ClusterRole, new(*role))
		} else {
			put(kinds.Role, &rbacv1.Role{ObjectMeta: role.ObjectMeta, Rules: role.Rules})
		}
	}
	for _, binding := range builtinPolicy().bindings {
		if binding.Namespace == "" {
			put(kinds.ClusterRoleBinding, new(rbacv1.ClusterRoleBinding(*binding)))
		} else {
			put(kinds.RoleBinding, new(*binding))
		}
	}
}

func splitName(text string) (namespace, name string) {
	slash := strings.IndexByte(text, '/')
	return text[:max(slash, 0)], text[slash+1:]
}

func builtinMeta(text string) metav1.ObjectMeta {
	namespace, name := splitName(text)
	return metav1.ObjectMeta{
		Namespace: namespace, Name: name,
		Labels:      map[string]string{"kubernetes.io/bootstrapping": "rbac-defaults"},
		Annotations: map[string]string{rbacv1.AutoUpdateAnnotationKey: "true"},
	}
}

func parseRole(name string, options []string) *rbacv1.ClusterRole {
	role := &rbacv1.ClusterRole{ObjectMeta: builtinMeta(name)}
	for _, option := range options {
		if whole, ok := strings.CutPrefix(option, "into="); ok {
			role.Labels[aggregateTo+whole] = "true"
		} else {
			parts := metav1.LabelSelector{MatchLabels: map[string]string{aggregateTo + name: "true"}}
			role.AggregationRule = &rbacv1.AggregationRule{ClusterRoleSelectors: []metav1.LabelSelector{parts}}
		}
	}
	return role
}

func parseRule(words []string) rbacv1.PolicyRule {
	list := func(i int) []string { return strings.Split(words[i], ",") }
	if len(words) == 2 {
		return rbacv1.PolicyRule{Verbs: list(0), NonResourceURLs: list(1)}
	}
	rule := rbacv1.PolicyRule{Verbs: list(0), APIGroups: list(1), Resources: list(2)}
	if core := slices.Index(rule.APIGroups, "core"); core >= 0 {
		rule.APIGroups[core] = ""
	}
	if len(words) == 4 {
		rule.ResourceNames = list(3)
	}
	return rule
}

func parseBinding(name, role string, subjects []string) *rbacv1.RoleBinding {
	binding := &rbacv1.RoleBinding{ObjectMeta: builtinMeta(name), RoleRef: rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: role}}
	if binding.Namespace == "" {
		binding.RoleRef.Kind = "ClusterRole"
	}
	for _, text := range subjects {
		var subject rbacv1.Subject
		subject.Kind, text, _ = strings.Cut(text, "=")
		if subject.Namespace, subject.Name = splitName(text); subject.Kind != rbacv1.ServiceAccountKind {
			subject.APIGroup = rbacv1.GroupName
		}
		binding.Subjects = append(binding.Subjects, subject)
	}
	return binding
}
