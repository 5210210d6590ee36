package clustertest

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/starkube/starkube/cluster/internal/restapi/wire"
)

// describe returns a request's verb and resource. Both are empty for discovery, and for a stream to a pod.
func describe(r *http.Request) *request.RequestInfo {
	factory := request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}
	info, err := factory.NewRequestInfo(r)
	if err != nil || !info.IsResourceRequest || slices.Contains([]string{"exec", "attach", "portforward", "proxy"}, info.Subresource) {
		return &request.RequestInfo{}
	}
	return info
}

func isWrite(info *request.RequestInfo) bool {
	return slices.Contains([]string{"create", "update", "patch", "delete", "deletecollection"}, info.Verb)
}

func statusOf(err *apierrors.StatusError) *metav1.Status {
	status := err.Status()
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	return &status
}

// nameIn returns the name of an object in JSON or protobuf, or nothing if it has none.
func nameIn(data []byte) string {
	mediaType := runtime.ContentTypeProtobuf
	if bytes.HasPrefix(data, []byte("{")) {
		mediaType = runtime.ContentTypeJSON
	}
	var obj metav1.PartialObjectMetadata
	if wire.Decode(mediaType, data, &obj) != nil || obj.Kind == "Status" {
		return ""
	}
	return obj.Name
}

// event is one frame of a watch, as it was sent.
type event struct {
	frame      []byte
	isProtobuf bool
}

const lengthPrefix = 4

func (e event) decode() (decoded metav1.WatchEvent, err error) {
	if e.isProtobuf {
		err = decoded.Unmarshal(e.frame[lengthPrefix:])
	} else {
		err = json.Unmarshal(e.frame, &decoded)
	}
	return decoded, err
}

// errExpired ends a watch so that its client has to list again, and never sees the changes in between.
var errExpired = apierrors.NewResourceExpired("too old resource version (injected by clustertest)")

// interceptEvents starts a watch, and calls before ahead of each event. That may wait, or end the watch with an error.
func interceptEvents(next http.RoundTripper, r *http.Request, before func(context.Context, event) error) (*http.Response, error) {
	response, err := next.RoundTrip(r)
	if err != nil || response.StatusCode != http.StatusOK {
		return response, err
	}
	stream := &eventStream{source: bufio.NewReader(response.Body), closer: response.Body, before: before}
	stream.mediaType, _, _ = strings.Cut(response.Header.Get("Content-Type"), ";")
	stream.ctx, stream.cancel = context.WithCancel(r.Context())
	response.Body = stream
	return response, nil
}

type eventStream struct {
	ctx       context.Context
	cancel    context.CancelFunc
	source    *bufio.Reader
	closer    io.Closer
	mediaType string
	before    func(context.Context, event) error

	unread []byte
	err    error
}

func (s *eventStream) Read(buffer []byte) (int, error) {
	if len(s.unread) == 0 && s.err == nil {
		s.unread, s.err = s.nextFrame()
	}
	if len(s.unread) == 0 {
		return 0, s.err
	}
	n := copy(buffer, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}

func (s *eventStream) nextFrame() ([]byte, error) {
	e, err := s.readEvent()
	if err == nil {
		err = s.before(s.ctx, e)
	}
	switch {
	case errors.Is(err, errExpired):
		frame, _ := wire.EncodeEvent(s.mediaType, watch.Error, statusOf(errExpired)) // a Status has both forms
		return frame, io.EOF
	case err != nil:
		return nil, err
	}
	return e.frame, nil
}

func (s *eventStream) readEvent() (event, error) {
	if s.mediaType != runtime.ContentTypeProtobuf {
		line, err := s.source.ReadBytes('\n')
		return event{frame: line}, err
	}
	length, err := s.source.Peek(lengthPrefix)
	if err != nil {
		return event{}, err
	}
	frame := make([]byte, lengthPrefix+binary.BigEndian.Uint32(length))
	_, err = io.ReadFull(s.source, frame)
	return event{frame: frame, isProtobuf: true}, err
}

func (s *eventStream) Close() error {
	s.cancel()
	return s.closer.Close()
}
