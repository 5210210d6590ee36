package restapi

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/runtime"
	utilnet "k8s.io/apimachinery/pkg/util/net"

	"github.com/starkube/starkube/cluster/internal/restapi/wire"
)

// responder builds the response to one request.
type responder struct {
	request *http.Request
	// format is zero, which means JSON, until it is negotiated.
	format   wire.Format
	pretty   bool
	warnings []string
}

// negotiate chooses the format from the Accept header. Only a kind that has a Go type can be sent as protobuf.
func (w *responder) negotiate(typed bool) (err error) {
	w.format, err = wire.Negotiate(w.request.Header.Get("Accept"), typed)
	return err
}

func (w *responder) warn(text string) { w.warnings = append(w.warnings, text) }

// failure replies with the Status of an error.
func (w *responder) failure(err error) *http.Response {
	status := statusOf(err)
	response, _ := w.reply(int(status.Code), status)
	if status.Details != nil && status.Details.RetryAfterSeconds > 0 {
		response.Header.Set("Retry-After", strconv.Itoa(int(status.Details.RetryAfterSeconds)))
	}
	return response
}

// reply encodes a value in the format that the client asked for.
func (w *responder) reply(code int, value any) (*http.Response, error) {
	mediaType := cmp.Or(w.format.MediaType, runtime.ContentTypeJSON)
	data, err := wire.Encode(mediaType, value, w.pretty)
	if err != nil {
		return nil, err
	}
	return w.replyBytes(code, mediaType, data), nil
}

func (w *responder) replyBytes(code int, contentType string, data []byte) *http.Response {
	response := w.replyStream(contentType, io.NopCloser(bytes.NewReader(data)))
	response.StatusCode = code
	response.Status = fmt.Sprintf("%d %s", code, http.StatusText(code))
	response.ContentLength = int64(len(data))
	return response
}

func (w *responder) replyStream(contentType string, body io.ReadCloser) *http.Response {
	header := http.Header{"Content-Type": {contentType}, "Cache-Control": {"no-cache, private"}}
	for _, text := range w.warnings {
		if warning, err := utilnet.NewWarningHeader(299, "", text); err == nil && !slices.Contains(header["Warning"], warning) {
			header.Add("Warning", warning)
		}
	}
	return &http.Response{
		StatusCode: http.StatusOK, Status: "200 OK", Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: header, Body: body, ContentLength: -1, Request: w.request,
	}
}
