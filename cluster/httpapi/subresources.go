package httpapi

import (
	"maps"
	"net/http"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/core"
)

// subresource is a path below an object's.
type subresource struct {
	name string
	// body is the kind that is sent and returned. The group and version are set only if they are not the object's.
	body  schema.GroupVersionKind
	verbs map[string]handler
}

// subresourcesOf lists a kind's subresources in the order of discovery.
func subresourcesOf(kind *kinds.Kind) (all []subresource) {
	part := func(name string) subresource {
		verbs := map[string]handler{"get": (*request).get, "patch": (*request).patch, "update": (*request).update}
		return subresource{name, schema.GroupVersionKind{Kind: kind.Kind}, verbs}
	}
	switch kind.Resource().String() {
	case "pods":
		all = []subresource{
			upgraded("attach", "PodAttachOptions", (*request).exec),
			{"binding", schema.GroupVersionKind{Kind: "Binding"}, map[string]handler{"create": (*request).bind}},
			part("ephemeralcontainers"),
			{"eviction", policyv1.SchemeGroupVersion.WithKind("Eviction"), map[string]handler{"create": (*request).evict}},
			upgraded("exec", "PodExecOptions", (*request).exec),
			{"log", schema.GroupVersionKind{Kind: "Pod"}, map[string]handler{"get": (*request).log}},
			upgraded("portforward", "PodPortForwardOptions", (*request).portForward),
			proxy("Pod"),
			part("resize"),
		}
	case "services", "nodes":
		all = []subresource{proxy(kind.Kind)}
	case "namespaces":
		all = []subresource{{"finalize", schema.GroupVersionKind{Kind: kind.Kind}, map[string]handler{"update": (*request).update}}}
	case "serviceaccounts":
		all = []subresource{{"token", tokenRequestKind, map[string]handler{"create": (*request).issueToken}}}
	case "certificatesigningrequests.certificates.k8s.io":
		all = []subresource{part("approval")}
	}
	if kind.Scale != nil {
		all = append(all, subresource{"scale", schema.GroupVersionKind{Group: "autoscaling", Version: "v1", Kind: "Scale"}, map[string]handler{
			"get": (*request).getScale, "patch": (*request).patchScale, "update": (*request).updateScale,
		}})
	}
	if kind.Status != nil {
		all = append(all, part("status"))
	}
	return all
}

func upgraded(name, body string, serve handler) subresource {
	return subresource{name, schema.GroupVersionKind{Kind: body}, map[string]handler{"create": serve, "get": serve}}
}

func subresourceHandler(kind *kinds.Kind, name, verb string) (handler, error) {
	for _, s := range subresourcesOf(kind) {
		if s.name == name && s.verbs[verb] == nil {
			return nil, wrongMethod()
		} else if s.name == name {
			return s.verbs[verb], nil
		}
	}
	return nil, noSuchPath()
}

func (s subresource) verbNames() []string { return slices.Sorted(maps.Keys(s.verbs)) }

func (r *request) bind() (*http.Response, error) {
	options, err := r.writeOptions("CreateOptions")
	if err != nil {
		return nil, err
	}
	var binding corev1.Binding
	if err := r.readInto(&binding); err != nil {
		return nil, err
	}
	if r.key.Name == "" {
		r.key.Name = binding.Name
	}
	switch target := field.NewPath("target"); {
	case binding.Name != r.key.Name:
		return nil, apierrors.NewBadRequest("name in URL does not match name in Binding object")
	case binding.Target.Kind != "" && binding.Target.Kind != "Node":
		return nil, field.NotSupported(target.Child("kind"), binding.Target.Kind, []string{"Node", "<empty>"})
	case binding.Target.Name == "":
		return nil, field.Required(target.Child("name"), "")
	}
	return r.act(func(p *core.Parts) error { return p.API.Bind(r.key, binding.Target.Name, options) })
}

func (r *request) evict() (*http.Response, error) {
	written, err := r.writeOptions("CreateOptions")
	if err != nil {
		return nil, err
	}
	var eviction policyv1.Eviction
	if err := r.readInto(&eviction); err != nil {
		return nil, err
	}
	if eviction.Name != r.key.Name {
		return nil, apierrors.NewBadRequest("name in URL does not match name in Eviction object")
	}
	options := ptr.Deref(eviction.DeleteOptions, metav1.DeleteOptions{})
	if written.DryRun {
		options.DryRun = []string{metav1.DryRunAll}
	}
	return r.act(func(p *core.Parts) error { return p.API.Evict(r.Context(), r.key, options) })
}

// act answers a creation that stores nothing of its own.
func (r *request) act(action func(*core.Parts) error) (*http.Response, error) {
	if err := r.cluster.Do(action); err != nil {
		return nil, err
	}
	return r.reply(http.StatusCreated, success(nil, http.StatusCreated))
}
