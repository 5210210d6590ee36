package builtins

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"go.starlark.net/starlark"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/builtins/internal/suggest"
	"github.com/starkube/starkube/builtins/internal/value"
	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/internal/private"
)

// target is what a verb acts on, before it is looked up.
type target struct {
	// refs has an empty name wherever a whole kind, narrowed by the selectors, is meant.
	refs []cluster.Ref
	// words are the same target on kubectl's command line.
	words []string
	// single says that the user named one object, and so expects one back rather than a list.
	single bool
}

// finder finds the objects that a builtin's arguments name.
type finder struct {
	ctx     context.Context
	client  kube.Client
	session *session
	common  commonArgs
	// podNamespace is the default for a process in a pod.
	podNamespace string
}

func (c *Call) finder() finder {
	f := finder{ctx: c.Context(), client: c.client(), session: c.session, common: c.common}
	if run := runOf(c.thread); run != nil {
		f.podNamespace = kube.PodNamespace(run.process)
	}
	return f
}

// target reads "kind/name", "kind", "kind,kind", an object, or a list of those. name may complete a "kind".
func (f finder) target(v starlark.Value, name string) (t target, err error) {
	if text, ok := v.(starlark.String); ok && name != "" {
		if strings.Contains(string(text), "/") {
			return t, fmt.Errorf("%s already names an object, so the name %q is one too many", text, name)
		}
		v = text + "/" + starlark.String(name)
	} else if name != "" {
		return t, fmt.Errorf("a name goes with a kind, not with a %s", v.Type())
	}
	switch items := v.(type) {
	case *starlark.List, starlark.Tuple, *value.List:
		for item := range starlark.Elements(items.(starlark.Iterable)) {
			if err := f.addTarget(&t, item); err != nil {
				return t, err
			}
		}
	default:
		err = f.addTarget(&t, v)
		t.single = len(t.refs) == 1 && t.refs[0].Name != ""
	}
	return t, err
}

func (f finder) addTarget(t *target, v starlark.Value) error {
	switch v := v.(type) {
	case *value.Object:
		ref := kube.RefTo(v.Raw)
		if f.hasSelector() {
			return errors.New("name cannot be provided when a selector is specified")
		}
		if f.common.namespace != "" && ref.Namespace != "" && ref.Namespace != f.common.namespace {
			return fmt.Errorf("%s is in the namespace %q, not in %q", kube.ShortName(v.Raw), ref.Namespace, f.common.namespace)
		}
		t.refs, t.words = append(t.refs, ref), append(t.words, kube.ShortName(v.Raw))
		return nil
	case starlark.String:
		t.words = append(t.words, string(v))
		return f.addNamed(t, string(v))
	}
	return fmt.Errorf(`for parameter target: got %s, want "kind/name", "kind", an object or a list of them`, v.Type())
}

func (f finder) addNamed(t *target, text string) error {
	spelling, name, named := strings.Cut(text, "/")
	switch fields := strings.Fields(text); {
	case len(fields) == 2 && !named && !strings.Contains(text, ","):
		return fmt.Errorf("got %q, want %q", text, fields[0]+"/"+fields[1])
	case named && (name == "" || strings.Contains(name, "/")):
		return fmt.Errorf("%q: arguments in resource/name form must have a single resource and name", text)
	case named && f.hasSelector():
		return errors.New("name cannot be provided when a selector is specified")
	}
	kinds, err := f.session.kinds.Expand(f.ctx, spelling)
	for _, kind := range kinds {
		ref := cluster.Ref{Kind: kind.GVK(), Name: name}
		if kind.Namespaced && f.common.allNamespaces && named {
			return errors.New("a resource cannot be retrieved by name across all namespaces")
		}
		if kind.Namespaced {
			ref.Namespace = f.scope()
		}
		t.refs = append(t.refs, ref)
	}
	return err
}

func (f finder) hasSelector() bool { return f.common.selector != "" || f.common.fieldSelector != "" }

// scope is the namespace to look in, which is empty for all.
func (f finder) scope() string {
	if f.common.allNamespaces {
		return metav1.NamespaceAll
	}
	return cmp.Or(f.common.namespace, f.podNamespace, f.session.namespace())
}

func (f finder) listOptions() metav1.ListOptions {
	return metav1.ListOptions{LabelSelector: string(f.common.selector), FieldSelector: string(f.common.fieldSelector)}
}

// requireNameOrSelector keeps a bare kind from meaning every object to a verb that writes.
func (f finder) requireNameOrSelector(t target) error {
	for _, ref := range t.refs {
		if ref.Name == "" && !f.hasSelector() {
			return fmt.Errorf("resource(s) were provided, but no name was specified\ngive \"kind/name\", or a selector=, or get(%q) for all of them", t.words[0])
		}
	}
	return nil
}

// find returns the objects as they are now. It leaves out those that do not exist if they may be missing.
func (f finder) find(t target, mayBeMissing bool) (objects []cluster.Object, _ error) {
	for _, ref := range t.refs {
		if ref.Name == "" {
			some, err := f.client.List(f.ctx, ref.Kind, ref.Namespace, f.listOptions())
			if err != nil {
				return nil, err
			}
			objects = append(objects, some...)
			continue
		}
		obj, err := f.client.Get(f.ctx, ref)
		switch {
		case err == nil:
			objects = append(objects, obj)
		case !apierrors.IsNotFound(err):
			return nil, err
		case !mayBeMissing:
			return nil, failure{kube.Message(err) + f.suggestObject(ref), err}
		}
	}
	return objects, nil
}

// suggestObject points at an object that the user may have meant.
func (f finder) suggestObject(ref cluster.Ref) string {
	objects, _ := f.client.List(private.ReadOnly(f.ctx), ref.Kind, metav1.NamespaceAll, metav1.ListOptions{})
	var names []string
	for _, obj := range objects {
		if obj.GetName() == ref.Name {
			return fmt.Sprintf("; there is one with namespace=%q", obj.GetNamespace())
		}
		if obj.GetNamespace() == ref.Namespace {
			names = append(names, obj.GetName())
		}
	}
	return suggest.Hint(ref.Name, names)
}

// one returns the only object of a target.
func (f finder) one(v starlark.Value) (cluster.Object, error) {
	t, err := f.target(v, "")
	if err != nil {
		return nil, err
	}
	objects, err := f.find(t, false)
	if err == nil && len(objects) != 1 {
		err = fmt.Errorf("the target has %d objects, want one", len(objects))
	}
	if err != nil {
		return nil, err
	}
	return objects[0], nil
}

// noResources is what kubectl says of an empty list.
func (t target) noResources() string {
	for _, ref := range t.refs {
		if ref.Namespace != "" {
			return fmt.Sprintf("No resources found in %s namespace.", ref.Namespace)
		}
	}
	return "No resources found"
}

func (t target) severalKinds() bool {
	kinds := map[schema.GroupVersionKind]bool{}
	for _, ref := range t.refs {
		kinds[ref.Kind] = true
	}
	return len(kinds) > 1
}

func refsTo(objects []cluster.Object) []cluster.Ref {
	refs := make([]cluster.Ref, len(objects))
	for i, obj := range objects {
		refs[i] = kube.RefTo(obj)
	}
	return refs
}

// namesOf reads a word without a slash as a name within a kind, unless a selector shows that it is the kind.
func (f finder) namesOf(kind starlark.String, v starlark.Value) starlark.Value {
	named := func(v starlark.Value) starlark.Value {
		if name, ok := v.(starlark.String); ok && !strings.Contains(string(name), "/") && !f.hasSelector() {
			return kind + "/" + name
		}
		return v
	}
	list, ok := v.(*starlark.List)
	if !ok {
		return named(v)
	}
	var targets starlark.Tuple
	for item := range list.Elements() {
		targets = append(targets, named(item))
	}
	return targets
}
