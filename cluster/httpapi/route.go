package httpapi

import (
	"net/http"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/starkube/starkube/cluster/httpapi/internal/wire"
	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/core"
)

type handler func(*request) (*http.Response, error)

func (r *request) route() (*http.Response, error) {
	switch path := strings.Split(strings.Trim(r.URL.Path, "/"), "/"); {
	case path[0] == "api" && len(path) > 2:
		return r.routeResource(schema.GroupVersion{Version: path[1]}, path[2:])
	case path[0] == "apis" && len(path) > 3:
		return r.routeResource(schema.GroupVersion{Group: path[1], Version: path[2]}, path[3:])
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		return nil, wrongMethod()
	default:
		return r.describeServer(path)
	}
}

// routeResource serves [watch/][namespaces/NAMESPACE/]RESOURCE[/NAME[/SUBRESOURCE]].
func (r *request) routeResource(version schema.GroupVersion, path []string) (*http.Response, error) {
	if path[0] == "watch" && len(path) > 1 {
		r.query.Set("watch", "true")
		path = path[1:]
	}
	if path[0] == "namespaces" && len(path) > 2 && path[2] != "status" && path[2] != "finalize" {
		r.key.Namespace, path = path[1], path[2:]
	}
	if len(path) > 1 {
		r.key.Name = path[1]
	}
	if len(path) > 2 {
		r.subresource = path[2]
	}
	if version == kinds.PodMetrics.GroupVersion() {
		return r.serveMetrics(path[0])
	}
	r.kind, _ = core.Get(r.cluster, func(p *core.Parts) (*kinds.Kind, error) {
		return p.API.Catalog.ByResource(version.WithResource(path[0])), nil
	})
	if r.kind == nil {
		return r.answerQuestion(version.WithResource(path[0]))
	}
	if scoped := r.key.Namespace != ""; scoped && !r.kind.Namespaced || !scoped && r.kind.Namespaced && r.key.Name != "" {
		return nil, noSuchPath()
	}
	if r.kind.Deprecation != "" && r.profile().Deprecates(r.kind) {
		r.warn(r.kind.Deprecation)
	}
	serve, err := r.handler()
	if err != nil {
		return nil, err
	}
	if r.format, err = wire.Negotiate(r.Header.Get("Accept"), !isCustom(r.kind)); err != nil && r.subresource != "log" && r.subresource != "proxy" {
		return nil, err
	}
	return serve(r)
}

func (r *request) handler() (handler, error) {
	verb := r.verb()
	if r.subresource != "" {
		return subresourceHandler(r.kind, r.subresource, verb)
	}
	if !slices.Contains(r.kind.Verbs, verb) || r.kind.Namespaced && r.key.Namespace == "" && r.Method != http.MethodGet {
		return nil, wrongMethod()
	}
	switch verb {
	case "get":
		return (*request).get, nil
	case "list":
		return (*request).list, nil
	case "watch":
		return (*request).watch, nil
	case "create":
		return (*request).create, nil
	case "update":
		return (*request).update, nil
	case "patch":
		return (*request).patch, nil
	case "delete":
		return (*request).delete, nil
	default:
		return (*request).deleteCollection, nil
	}
}

// verb is the request's verb as discovery and RBAC spell it, or empty if the method does not fit the path.
func (r *request) verb() string {
	named := r.key.Name != ""
	switch {
	case r.Method == http.MethodGet && r.subresource == "" && r.isSet("watch"):
		return "watch"
	case r.Method == http.MethodGet && named:
		return "get"
	case r.Method == http.MethodGet:
		return "list"
	case r.Method == http.MethodPost && (!named || r.subresource != ""):
		return "create"
	case r.Method == http.MethodPut && named:
		return "update"
	case r.Method == http.MethodPatch && named:
		return "patch"
	case r.Method == http.MethodDelete && named:
		return "delete"
	case r.Method == http.MethodDelete:
		return "deletecollection"
	}
	return ""
}

func isCustom(kind *kinds.Kind) bool {
	_, untyped := kind.New().(runtime.Unstructured)
	return untyped
}
