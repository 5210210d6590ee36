package restapi

import (
	"maps"
	"net/http"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/api/apiserver"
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
	// part is a subresource that is read and written as the whole object is.
	part := func(name string) subresource {
		verbs := map[string]handler{"get": getObject, "patch": patchObject, "update": updateObject}
		return subresource{name: name, body: schema.GroupVersionKind{Kind: kind.Kind}, verbs: verbs}
	}
	switch kind.Resource().String() {
	case "pods":
		all = []subresource{
			streaming("attach", "PodAttachOptions", execInPod),
			withVerb("binding", schema.GroupVersionKind{Kind: "Binding"}, "create", bind),
			part("ephemeralcontainers"),
			withVerb("eviction", policyv1.SchemeGroupVersion.WithKind("Eviction"), "create", evict),
			streaming("exec", "PodExecOptions", execInPod),
			withVerb("log", schema.GroupVersionKind{Kind: "Pod"}, "get", getLog),
			streaming("portforward", "PodPortForwardOptions", portForward),
			proxySubresource("Pod"),
			part("resize"),
		}
	case "services", "nodes":
		all = []subresource{proxySubresource(kind.Kind)}
	case "namespaces":
		all = []subresource{withVerb("finalize", schema.GroupVersionKind{Kind: kind.Kind}, "update", updateObject)}
	case "serviceaccounts":
		all = []subresource{withVerb("token", tokenRequestKind, "create", issueToken)}
	case "certificatesigningrequests.certificates.k8s.io":
		all = []subresource{part("approval")}
	}
	if kind.Scale != nil {
		all = append(all, subresource{
			name:  "scale",
			body:  schema.GroupVersionKind{Group: "autoscaling", Version: "v1", Kind: "Scale"},
			verbs: map[string]handler{"get": getScale, "patch": patchScale, "update": updateScale},
		})
	}
	if kind.Status != nil {
		all = append(all, part("status"))
	}
	return all
}

func withVerb(name string, body schema.GroupVersionKind, verb string, serve handler) subresource {
	return subresource{name: name, body: body, verbs: map[string]handler{verb: serve}}
}

// streaming is a subresource that upgrades its connection: with POST to SPDY, and with GET to WebSocket.
func streaming(name, body string, serve handler) subresource {
	verbs := map[string]handler{"create": serve, "get": serve}
	return subresource{name: name, body: schema.GroupVersionKind{Kind: body}, verbs: verbs}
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

func bind(c *core.Cluster, r *request, w *responder) (*http.Response, error) {
	options, err := writeOptions(r, "CreateOptions", w.warn)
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
	return runAction(c, w, func(p *core.Parts) error { return p.API.Bind(r.key, binding.Target.Name, options) })
}

func evict(c *core.Cluster, r *request, w *responder) (*http.Response, error) {
	written, err := writeOptions(r, "CreateOptions", w.warn)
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
	eviction.SetGroupVersionKind(policyv1.SchemeGroupVersion.WithKind("Eviction"))
	eviction.Namespace = r.key.Namespace
	written.DryRun = len(options.DryRun) > 0
	return runAction(c, w, func(p *core.Parts) error {
		if err := p.API.ReviewCreation(r.kind, r.key, &eviction, written); err != nil {
			return err
		}
		return p.API.Evict(r.Context(), r.key, options)
	})
}

// runAction answers a creation that stores nothing of its own.
func runAction(c *core.Cluster, w *responder, action func(*core.Parts) error) (*http.Response, error) {
	if err := c.Do(action); err != nil {
		return nil, err
	}
	return w.reply(http.StatusCreated, success(nil, http.StatusCreated))
}

// admitConnection asks policies and webhooks about a request that has the options given.
func admitConnection(c *core.Cluster, r *request, w *responder, body runtime.Object) error {
	return c.Do(func(p *core.Parts) error { return p.API.Connect(r.kind, r.key, body, reviewOptions(r, w)) })
}

func reviewOptions(r *request, w *responder) apiserver.Options {
	return apiserver.Options{Context: r.Context(), Subresource: r.subresource, User: r.user, Warn: w.warn}
}
