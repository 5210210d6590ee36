package kube

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/starkube/starkube/builtins/internal/suggest"
	"github.com/starkube/starkube/cluster"
)

// Kind is one served version of a resource.
type Kind metav1.APIResource

// GVK identifies the kind to a Client.
func (k Kind) GVK() schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: k.Group, Version: k.Version, Kind: k.Kind}
}

// Resource is the plural with its group, as in "deployments.apps".
func (k Kind) Resource() schema.GroupResource {
	return schema.GroupResource{Group: k.Group, Resource: k.Name}
}

// answersTo accepts NAME, NAME.GROUP and NAME.VERSION.GROUP, in lower case. As in kubectl, the group may be cut short.
func (k Kind) answersTo(spelling string) bool {
	name, group, _ := strings.Cut(spelling, ".")
	if name != k.Name && name != k.SingularName && !strings.EqualFold(name, k.Kind) && !slices.Contains(k.ShortNames, name) {
		return false
	}
	return strings.HasPrefix(k.Group, group) || group == k.Version+"."+k.Group
}

// Kinds finds kinds by name. It asks the cluster again before it calls one unknown, since kinds can be added.
type Kinds struct {
	client Client
	known  []Kind
}

// NewKinds returns the kinds of a cluster.
func NewKinds(client Client) *Kinds { return &Kinds{client: client} }

// All lists the kinds, preferred versions first.
func (k *Kinds) All(ctx context.Context) ([]Kind, error) {
	resources, err := k.client.Kinds(ctx)
	k.known = make([]Kind, len(resources))
	for i, resource := range resources {
		k.known[i] = Kind(resource)
	}
	return k.known, err
}

func (k *Kinds) find(ctx context.Context, wanted func(Kind) bool, unknown func() error) (Kind, error) {
	if !slices.ContainsFunc(k.known, wanted) {
		if _, err := k.All(ctx); err != nil {
			return Kind{}, err
		}
	}
	if i := slices.IndexFunc(k.known, wanted); i >= 0 {
		return k.known[i], nil
	}
	return Kind{}, unknown()
}

// Named returns the kind that kubectl would take a word for.
func (k *Kinds) Named(ctx context.Context, spelling string) (Kind, error) {
	lower := strings.ToLower(spelling)
	return k.find(ctx, func(kind Kind) bool { return kind.answersTo(lower) }, func() error {
		var names []string
		for _, kind := range k.known {
			names = append(append(names, kind.SingularName, kind.Name), kind.ShortNames...)
		}
		return fmt.Errorf("unknown kind %q%s\nthe server doesn't have a resource type %[1]q", spelling, suggest.Hint(lower, names))
	})
}

// Expand returns the kinds in a list such as "pv,pvc", where a word may also be a category such as "all".
func (k *Kinds) Expand(ctx context.Context, spellings string) (kinds []Kind, _ error) {
	for spelling := range strings.SplitSeq(spellings, ",") {
		spelling = strings.TrimSpace(spelling)
		kind, err := k.Named(ctx, spelling)
		found := []Kind{kind}
		if err != nil {
			found = slices.DeleteFunc(slices.Clone(k.known), func(kind Kind) bool { return !slices.Contains(kind.Categories, spelling) })
		}
		if len(found) == 0 {
			return nil, err
		}
		for _, kind := range found {
			if !slices.ContainsFunc(kinds, func(seen Kind) bool { return seen.Resource() == kind.Resource() }) {
				kinds = append(kinds, kind)
			}
		}
	}
	return kinds, nil
}

// Exact returns the kind that a manifest names.
func (k *Kinds) Exact(ctx context.Context, gvk schema.GroupVersionKind) (Kind, error) {
	return k.find(ctx, func(kind Kind) bool { return kind.GVK() == gvk }, func() error {
		problem := fmt.Sprintf("no matches for kind %q in version %q", gvk.Kind, gvk.GroupVersion())
		var names []string
		for _, kind := range k.known {
			if kind.Kind == gvk.Kind {
				return fmt.Errorf("%s; did you mean apiVersion %q?", problem, kind.GVK().GroupVersion())
			}
			names = append(names, kind.Kind)
		}
		return fmt.Errorf("%s%s", problem, suggest.Hint(gvk.Kind, names))
	})
}

// Qualified is a kind as kubectl's messages have it: "deployment.apps".
func Qualified(gvk schema.GroupVersionKind) string { return strings.ToLower(gvk.GroupKind().String()) }

// FullName is an object's name as kubectl's messages have it: "deployment.apps/web".
func FullName(obj cluster.Object) string { return Qualified(KindOf(obj)) + "/" + obj.GetName() }

// ShortName leaves the group out: "deployment/web".
func ShortName(obj cluster.Object) string {
	return strings.ToLower(KindOf(obj).Kind) + "/" + obj.GetName()
}
