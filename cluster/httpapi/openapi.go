package httpapi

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

func (r *request) openAPI(path []string) (*http.Response, error) {
	served := r.catalog()
	switch {
	case slices.Equal(path, []string{"v2"}):
		return r.swagger(served)
	case slices.Equal(path, []string{"v3"}):
		index := map[string]any{}
		for _, kind := range served {
			prefix := prefixOf(kind.GroupVersion())
			index[prefix] = map[string]string{"serverRelativeURL": "/openapi/v3/" + prefix}
		}
		return r.reply(http.StatusOK, map[string]any{"paths": index})
	case len(path) == 0 || path[0] != "v3":
		return nil, noSuchPath()
	}
	prefix := strings.Join(path[1:], "/")
	served = slices.DeleteFunc(slices.Clone(served), func(kind *kinds.Kind) bool { return prefixOf(kind.GroupVersion()) != prefix })
	if len(served) == 0 {
		return nil, noSuchPath()
	}
	return r.replyDocument(prefix, runtime.ContentTypeJSON, served, func() ([]byte, error) { return openapi.V3(served, r.profile()) })
}

// swagger serves OpenAPI 2. The whole is slow to build and to read, so a client that validates one kind may ask for
// that alone with ?kind=APIVERSION/KIND, and for no descriptions with ?brief=true.
func (r *request) swagger(served []*kinds.Kind) (*http.Response, error) {
	only, contentType := r.query.Get("kind"), runtime.ContentTypeJSON
	if only != "" {
		served = slices.DeleteFunc(slices.Clone(served), func(kind *kinds.Kind) bool { return kind.GroupVersion().String()+"/"+kind.Kind != only })
	}
	if strings.Contains(r.Header.Get("Accept"), openAPIProtobuf) {
		contentType = openAPIProtobuf + ".v1.0+protobuf"
	}
	return r.replyDocument(fmt.Sprint(contentType, only, r.isSet("brief")), contentType, served, func() ([]byte, error) {
		data, err := openapi.V2(served, r.profile(), r.isSet("brief"))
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

func (r *request) replyDocument(key, contentType string, described []*kinds.Kind, build func() ([]byte, error)) (*http.Response, error) {
	if len(described) > 0 && !slices.ContainsFunc(described, isCustom) {
		once, _ := builtinDocuments.LoadOrStore(r.profile().String()+" "+key, sync.OnceValues(build))
		build = once.(func() ([]byte, error))
	}
	data, err := build()
	if err != nil {
		return nil, err
	}
	return r.replyBytes(http.StatusOK, contentType, data), nil
}
