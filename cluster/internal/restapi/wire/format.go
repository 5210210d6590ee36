// Package wire reads and writes the API's bodies as JSON, YAML and protobuf.
package wire

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/munnerz/goautoneg"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Format is how a client wants to be answered.
type Format struct {
	MediaType string
	// As is "Table", "PartialObjectMetadata" or its list, or empty for the objects themselves.
	As string
	// APIVersion is that of As.
	APIVersion string
}

// Negotiate picks the first format in an Accept header that can be served. Only Go types have a protobuf form.
func Negotiate(accept string, typed bool) (Format, error) {
	for _, clause := range goautoneg.ParseAccept(cmp.Or(accept, "*/*")) {
		format := Format{MediaType: clause.Type + "/" + clause.SubType, As: clause.Params["as"]}
		if format.As != "" {
			format.APIVersion = clause.Params["g"] + "/" + clause.Params["v"]
		}
		if format.MediaType == "*/*" || format.MediaType == "application/*" {
			format.MediaType = runtime.ContentTypeJSON
		}
		if format.possible(typed) {
			return format, nil
		}
	}
	return Format{}, &apierrors.StatusError{ErrStatus: metav1.Status{
		Code: http.StatusNotAcceptable, Reason: metav1.StatusReasonNotAcceptable,
		Message: "only the following media types are accepted: " + strings.Join(mediaTypes(typed), ", "),
	}}
}

// Partial reports whether only metadata is wanted.
func (f Format) Partial() bool {
	return f.As == "PartialObjectMetadata" || f.As == "PartialObjectMetadataList"
}

func (f Format) possible(typed bool) bool {
	knownVersion := f.APIVersion == "meta.k8s.io/v1" || f.APIVersion == "meta.k8s.io/v1beta1"
	if f.As != "" && (!knownVersion || f.As != "Table" && !f.Partial()) {
		return false
	}
	if f.MediaType == runtime.ContentTypeProtobuf {
		return f.Partial() || typed && f.As == ""
	}
	return f.MediaType == runtime.ContentTypeJSON || f.MediaType == runtime.ContentTypeYAML
}

func mediaTypes(typed bool) []string {
	if typed {
		return []string{runtime.ContentTypeJSON, runtime.ContentTypeYAML, runtime.ContentTypeProtobuf}
	}
	return []string{runtime.ContentTypeJSON, runtime.ContentTypeYAML}
}

// Unsupported is the error for a body whose type is not among those accepted.
func Unsupported(accepted ...string) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{
		Code: http.StatusUnsupportedMediaType, Reason: metav1.StatusReasonUnsupportedMediaType,
		Message: "the body of the request was in an unknown format - accepted media types include: " + strings.Join(accepted, ", "),
	}}
}
