package restapi

import (
	"net/http"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/core"
)

type handler func(c *core.Cluster, r *request, w *responder) (*http.Response, error)

var verbHandlers = map[string]handler{
	"get":              getObject,
	"list":             listObjects,
	"watch":            watchObjects,
	"create":           createObject,
	"update":           updateObject,
	"patch":            patchObject,
	"delete":           deleteObject,
	"deletecollection": deleteCollection,
}

func route(c *core.Cluster, r *request, w *responder) (*http.Response, error) {
	switch path := strings.Split(strings.Trim(r.URL.Path, "/"), "/"); {
	case path[0] == "api" && len(path) > 2:
		return routeResource(c, r, w, schema.GroupVersion{Version: path[1]}, path[2:])
	case path[0] == "apis" && len(path) > 3:
		return routeResource(c, r, w, schema.GroupVersion{Group: path[1], Version: path[2]}, path[3:])
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		return nil, wrongMethod()
	default:
		return describeServer(servedBy(c), r, w, path)
	}
}

// routeResource serves [watch/][namespaces/NAMESPACE/]RESOURCE[/NAME[/SUBRESOURCE]].
func routeResource(
	c *core.Cluster, r *request, w *responder, version schema.GroupVersion, path []string,
) (*http.Response, error) {
	if path[0] == "watch" && len(path) > 1 {
		r.query.Set("watch", "true")
		path = path[1:]
	}
	if path[0] == "namespaces" && len(path) > 2 && path[2] != "status" && path[2] != "finalize" {
		r.key.Namespace = path[1]
		path = path[2:]
	}
	if len(path) > 1 {
		r.key.Name = path[1]
	}
	if len(path) > 2 {
		r.subresource = path[2]
	}
	if version == kinds.PodMetrics.GroupVersion() {
		return serveMetrics(c, r, w, path[0])
	}
	r.kind, _ = core.Get(c, func(p *core.Parts) (*kinds.Kind, error) {
		return p.API.Catalog.ByResource(version.WithResource(path[0])), nil
	})
	if r.kind == nil {
		return serveVirtual(c, r, w, version.WithResource(path[0]))
	}
	if scoped := r.key.Namespace != ""; scoped && !r.kind.Namespaced || !scoped && r.kind.Namespaced && r.key.Name != "" {
		return nil, noSuchPath()
	}
	if r.kind.Deprecation != "" && profileOf(c).Deprecates(r.kind) {
		w.warn(r.kind.Deprecation)
	}
	serve, err := handlerFor(r)
	if err != nil {
		return nil, err
	}
	if err := w.negotiate(!isCustom(r.kind)); err != nil && r.subresource != "log" && r.subresource != "proxy" {
		return nil, err
	}
	return serve(c, r, w)
}

func handlerFor(r *request) (handler, error) {
	verb := r.verb()
	if r.subresource != "" {
		return subresourceHandler(r.kind, r.subresource, verb)
	}
	if !slices.Contains(r.kind.Verbs, verb) || r.kind.Namespaced && r.key.Namespace == "" && r.Method != http.MethodGet {
		return nil, wrongMethod()
	}
	return verbHandlers[verb], nil
}

func isCustom(kind *kinds.Kind) bool {
	_, untyped := kind.New().(runtime.Unstructured)
	return untyped
}
