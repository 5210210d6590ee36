package builtins

import (
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Parameters returns the names of a builtin's parameters, in order.
func (s *session) Parameters(builtin string) (names []string) {
	if i := slices.IndexFunc(s.table, func(b Builtin) bool { return b.Name == builtin }); i >= 0 {
		for _, p := range s.table[i].params() {
			names = append(names, p.name)
		}
	}
	return names
}

// Choices returns strings that a builtin's parameter could be, given the string arguments by name. Those include the
// one that is being written.
func (s *session) Choices(ctx context.Context, builtin, parameter string, arguments map[string]string) []string {
	namespace := arguments["namespace"]
	switch parameter {
	case "target":
		if kind, _, named := strings.Cut(arguments["target"], "/"); named {
			return s.objectNames(ctx, kind, namespace, kind+"/")
		}
		return s.kindNames(ctx, arguments["target"])
	case "name":
		if builtin != "expose" {
			return s.objectNames(ctx, arguments["target"], namespace, "")
		}
	case "pod", "from_pod":
		return s.objectNames(ctx, "pods", namespace, "")
	case "node":
		return s.objectNames(ctx, "nodes", "", "")
	case "namespace":
		return s.objectNames(ctx, "namespaces", "", "")
	case "output":
		return []string{"json", "name", "wide", "yaml"}
	case "cascade":
		return []string{"background", "foreground", "orphan"}
	case "restart":
		return []string{"Always", "Never", "OnFailure"}
	case "topic":
		return s.groups()
	}
	return nil
}

// kindNames offers plurals, which are what get takes, and other spellings only where no plural fits.
func (s *session) kindNames(ctx context.Context, prefix string) (names []string) {
	kinds, _ := s.kinds.All(ctx)
	for _, kind := range kinds {
		spellings := append([]string{kind.Name, kind.SingularName}, kind.ShortNames...)
		if i := slices.IndexFunc(spellings, func(name string) bool { return strings.HasPrefix(name, prefix) }); i >= 0 {
			names = append(names, spellings[i])
		}
	}
	return names
}

func (s *session) objectNames(ctx context.Context, spelling, namespace, prefix string) (names []string) {
	kind, err := s.kinds.Named(ctx, spelling)
	if err != nil {
		return nil
	}
	if namespace == "" && kind.Namespaced {
		namespace = s.namespace()
	}
	objects, _ := s.client.List(ctx, kind.GVK(), namespace, metav1.ListOptions{})
	for _, obj := range objects {
		names = append(names, prefix+obj.GetName())
	}
	return names
}
