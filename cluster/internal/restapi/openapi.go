package restapi

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	openapiv2 "github.com/google/gnostic-models/openapiv2"
	"google.golang.org/protobuf/proto"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/openapi"
)

const openAPIProtobuf = "application/com.github.proto-openapi.spec.v2"

func serveOpenAPI(apis servedAPIs, r *request, w *responder, path []string) (*http.Response, error) {
	served := apis.stored
	switch {
	case slices.Equal(path, []string{"v2"}):
		return serveOpenAPIV2(apis, r, w)
	case slices.Equal(path, []string{"v3"}):
		index := map[string]any{}
		for _, kind := range served {
			prefix := prefixOf(kind.GroupVersion())
			index[prefix] = map[string]string{"serverRelativeURL": "/openapi/v3/" + prefix}
		}
		return w.reply(http.StatusOK, map[string]any{"paths": index})
	case len(path) == 0 || path[0] != "v3":
		return nil, noSuchPath()
	}
	prefix := strings.Join(path[1:], "/")
	served = slices.DeleteFunc(slices.Clone(served), func(kind *kinds.Kind) bool {
		return prefixOf(kind.GroupVersion()) != prefix
	})
	if len(served) == 0 {
		return nil, noSuchPath()
	}
	build := func() ([]byte, error) { return openapi.V3(served, apis.version) }
	return replyDocument(w, fmt.Sprint(apis.version, " ", prefix), runtime.ContentTypeJSON, served, build)
}

// serveOpenAPIV2 serves OpenAPI 2. The whole is slow to build and to read, so a client that validates one kind may ask for
// that alone with ?kind=APIVERSION/KIND, and for no descriptions with ?brief=true.
func serveOpenAPIV2(apis servedAPIs, r *request, w *responder) (*http.Response, error) {
	served := apis.stored
	only := r.query.Get("kind")
	contentType := runtime.ContentTypeJSON
	if only != "" {
		served = slices.DeleteFunc(slices.Clone(served), func(kind *kinds.Kind) bool {
			return kind.GroupVersion().String()+"/"+kind.Kind != only
		})
	}
	if strings.Contains(r.Header.Get("Accept"), openAPIProtobuf) {
		contentType = openAPIProtobuf + ".v1.0+protobuf"
	}
	key := fmt.Sprint(apis.version, " ", contentType, only, r.isSet("brief"))
	return replyDocument(w, key, contentType, served, func() ([]byte, error) {
		data, err := openapi.V2(served, apis.version, r.isSet("brief"))
		if err != nil || contentType == runtime.ContentTypeJSON {
			return data, err
		}
		document, err := openapiv2.ParseDocument(data)
		if err != nil {
			return nil, err
		}
		return proto.Marshal(document)
	})
}

// builtinDocuments holds those that describe built-in kinds only, which are the same for every cluster of a version.
var builtinDocuments sync.Map

func replyDocument(
	w *responder, key, contentType string, described []*kinds.Kind, build func() ([]byte, error),
) (*http.Response, error) {
	if len(described) > 0 && !slices.ContainsFunc(described, isCustom) {
		once, _ := builtinDocuments.LoadOrStore(key, sync.OnceValues(build))
		build = once.(func() ([]byte, error))
	}
	data, err := build()
	if err != nil {
		return nil, err
	}
	return w.replyBytes(http.StatusOK, contentType, data), nil
}
