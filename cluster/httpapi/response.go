package httpapi

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilnet "k8s.io/apimachinery/pkg/util/net"

	"github.com/starkube/starkube/cluster/httpapi/internal/wire"
)

// respond answers a request. A failure, even a bug, becomes a Status. There is no response if the connection was upgraded.
func (s server) respond(httpRequest *http.Request, connection http.ResponseWriter) (response *http.Response) {
	r := &request{Request: httpRequest, cluster: s.cluster, query: httpRequest.URL.Query(), connection: connection}
	defer func() {
		if bug := recover(); bug != nil {
			response = r.refuse(apierrors.NewInternalError(s.cluster.Bug(bug)))
		}
	}()
	if err := s.admit(r); err != nil {
		return r.refuse(err)
	}
	response, err := r.route()
	if err != nil {
		return r.refuse(err)
	}
	return response
}

func (r *request) refuse(err error) *http.Response {
	status := statusOf(err)
	response, _ := r.reply(int(status.Code), status)
	if status.Details != nil && status.Details.RetryAfterSeconds > 0 {
		response.Header.Set("Retry-After", strconv.Itoa(int(status.Details.RetryAfterSeconds)))
	}
	return response
}

// statusOf gives an error that is not the API's own no reason, so kubectl prints "Error from server: ...".
func statusOf(err error) *metav1.Status {
	status := metav1.Status{Message: err.Error()}
	if known := apierrors.APIStatus(nil); errors.As(err, &known) {
		status = known.Status()
	}
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	status.Status, status.Code = metav1.StatusFailure, cmp.Or(status.Code, http.StatusInternalServerError)
	return &status
}

func success(details *metav1.StatusDetails, code int32) *metav1.Status {
	return &metav1.Status{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}, Status: metav1.StatusSuccess, Details: details, Code: code}
}

// wantsIndentation is the default for the clients that people read.
func (r *request) wantsIndentation() bool {
	if r.query.Has("pretty") {
		return r.query.Get("pretty") == "true"
	}
	agent := r.UserAgent()
	return strings.HasPrefix(agent, "curl") || strings.HasPrefix(agent, "Wget") || strings.HasPrefix(agent, "Mozilla")
}

// reply encodes a value in the format that the client asked for.
func (r *request) reply(code int, value any) (*http.Response, error) {
	mediaType := cmp.Or(r.format.MediaType, runtime.ContentTypeJSON)
	data, err := wire.Encode(mediaType, value, r.wantsIndentation())
	if err != nil {
		return nil, err
	}
	return r.replyBytes(code, mediaType, data), nil
}

func (r *request) replyBytes(code int, contentType string, data []byte) *http.Response {
	response := r.replyStream(contentType, io.NopCloser(bytes.NewReader(data)))
	response.StatusCode, response.Status = code, fmt.Sprintf("%d %s", code, http.StatusText(code))
	response.ContentLength = int64(len(data))
	return response
}

func (r *request) replyStream(contentType string, body io.ReadCloser) *http.Response {
	header := http.Header{"Content-Type": {contentType}, "Cache-Control": {"no-cache, private"}}
	for _, text := range r.warnings {
		if warning, err := utilnet.NewWarningHeader(299, "", text); err == nil && !slices.Contains(header["Warning"], warning) {
			header.Add("Warning", warning)
		}
	}
	return &http.Response{
		StatusCode: http.StatusOK, Status: "200 OK", Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: header, Body: body, ContentLength: -1, Request: r.Request,
	}
}
