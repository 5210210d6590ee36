package restapi

import (
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/conversion"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/restapi/wire"
)

// MaxBody is the real server's limit on the size of a request.
const MaxBody = 3 << 20

// request is what a client has sent. Its methods only parse, and never touch the cluster.
type request struct {
	*http.Request
	query url.Values
	user  user.Info
	// connection is nil for a request made in process.
	connection Connection
	// isBuiltIn says that it comes from one of starkube's own tools, or from a container.
	isBuiltIn bool

	// The rest is set once the path turns out to name a resource.
	kind        *kinds.Kind
	key         store.Key
	subresource string
}

func (r *request) body() ([]byte, error) {
	if r.Body == nil {
		return nil, nil
	}
	data, err := io.ReadAll(http.MaxBytesReader(nil, r.Body, MaxBody))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, apierrors.NewRequestEntityTooLargeError(fmt.Sprintf("limit is %d", MaxBody))
	}
	return data, err
}

func (r *request) contentType() string {
	mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	return mediaType
}

// readInto decodes a body that is not a stored object, such as a Scale or an Eviction.
func (r *request) readInto(obj runtime.Object) error {
	data, err := r.body()
	if err != nil {
		return err
	}
	return wire.Decode(r.contentType(), data, obj)
}

// readOptions fills in ListOptions, CreateOptions and the like from the query.
func readOptions[T any](query url.Values, convert func(*url.Values, *T, conversion.Scope) error) (options T, err error) {
	if err := convert(&query, &options, nil); err != nil {
		return options, apierrors.NewBadRequest(err.Error())
	}
	return options, nil
}

// defaultFieldManager is the name under which a write appears in managed fields if the client gives none.
func (r *request) defaultFieldManager() string {
	if name, _, _ := strings.Cut(r.UserAgent(), "/"); name != "" {
		return name[:min(len(name), 128)]
	}
	return "unknown"
}

// wantsIndentation is the default for the clients that people read.
func (r *request) wantsIndentation() bool {
	if r.query.Has("pretty") {
		return r.query.Get("pretty") == "true"
	}
	agent := r.UserAgent()
	return strings.HasPrefix(agent, "curl") || strings.HasPrefix(agent, "Wget") || strings.HasPrefix(agent, "Mozilla")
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

func (r *request) isSet(parameter string) bool {
	value := r.query.Get(parameter)
	return r.query.Has(parameter) && value != "0" && !strings.EqualFold(value, "false")
}

// isLongRunning holds for a watch and a followed log, whose responses do not end.
func (r *request) isLongRunning() bool {
	path := strings.Split(strings.Trim(r.URL.Path, "/")+"///", "/")
	watchPath := path[0] == "api" && path[2] == "watch" || path[0] == "apis" && path[3] == "watch"
	return watchPath || r.isSet("watch") || r.isSet("follow")
}
