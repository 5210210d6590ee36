package httpapi

import (
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/conversion"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/starkube/starkube/cluster/httpapi/internal/wire"
	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/core"
)

// maxBody is the real server's limit.
const maxBody = 3 << 20

// request is one call, with what has been worked out about it.
type request struct {
	*http.Request
	cluster *core.Cluster
	query   url.Values
	user    user.Info
	// connection is nil for a request made in process.
	connection http.ResponseWriter

	// The rest is set once the path turns out to name a resource.
	kind        *kinds.Kind
	key         store.Key
	subresource string
	format      wire.Format
	warnings    []string
}

func (r *request) body() ([]byte, error) {
	if r.Body == nil {
		return nil, nil
	}
	data, err := io.ReadAll(http.MaxBytesReader(nil, r.Body, maxBody))
	if tooLarge := new(http.MaxBytesError); errors.As(err, &tooLarge) {
		return nil, apierrors.NewRequestEntityTooLargeError(fmt.Sprintf("limit is %d", maxBody))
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
func readOptions[T any](r *request, convert func(*url.Values, *T, conversion.Scope) error) (options T, err error) {
	if err := convert(&r.query, &options, nil); err != nil {
		return options, apierrors.NewBadRequest(err.Error())
	}
	return options, nil
}

// manager is the name under which a write appears in managed fields if the client gives none.
func (r *request) manager() string {
	if name, _, _ := strings.Cut(r.UserAgent(), "/"); name != "" {
		return name[:min(len(name), 128)]
	}
	return "unknown"
}

func (r *request) warn(text string) { r.warnings = append(r.warnings, text) }

func failure(code int32, reason metav1.StatusReason, message string) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{Status: metav1.StatusFailure, Code: code, Reason: reason, Message: message}}
}

func noSuchPath() error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{
		Status: metav1.StatusFailure, Code: http.StatusNotFound, Reason: metav1.StatusReasonNotFound,
		Message: "the server could not find the requested resource", Details: &metav1.StatusDetails{},
	}}
}

func wrongMethod() error {
	return failure(http.StatusMethodNotAllowed, metav1.StatusReasonMethodNotAllowed, "the server does not allow this method on the requested resource")
}

func notSimulated(what string) error {
	return failure(http.StatusNotImplemented, "NotImplemented", what+" is not simulated")
}
