// Package httpapi serves the Kubernetes REST API of a cluster, to clients in the same process or over a socket.
//
// [Config] is for client-go and controller-runtime in this process, [Handler] for an HTTP server of your own, and
// [Listen] for other programs, such as kubectl. All three give the same answers. Exec, attach and port-forward upgrade
// their connection, so they need one of the last two.
//
// No request moves the cluster's clock, except one that is proxied to a pod which is slow to answer.
// For clients that wait in real time, run [cluster.Cluster.FollowWallClock].
package httpapi

import (
	"io"
	"maps"
	"net/http"
	"time"

	"k8s.io/client-go/rest"

	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/cluster/internal/core"
	"github.com/starkube/starkube/cluster/internal/restapi"
)

// clientTimeout is how long a client may refuse to read before its connection is dropped.
const clientTimeout = 30 * time.Second

// Config returns a client configuration whose requests are answered in process, as the cluster's administrator,
// without a socket or a rate limit. Any number of goroutines may use it. Its host cannot be resolved, so that
// a client which dials by itself, as for exec, fails instead of reaching another cluster.
func Config(c *cluster.Cluster) *rest.Config {
	return &rest.Config{Host: "https://starkube.invalid:6443", Transport: server{restapi.Server{Cluster: core.Of(c)}}, QPS: -1}
}

// Handler returns the API for an HTTP server. Whoever reaches it without a token is the administrator.
func Handler(c *cluster.Cluster) http.Handler { return server{restapi.Server{Cluster: core.Of(c)}} }

// server is the API as both an http.RoundTripper and an http.Handler.
type server struct{ api restapi.Server }

// BuiltIn returns the transport for starkube's own tools.
func (s server) BuiltIn() http.RoundTripper {
	s.api.BuiltIn = true
	return s
}

func (s server) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Body != nil {
		defer r.Body.Close() //nolint:errcheck // it has been read
	}
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	return s.api.Respond(r, nil), nil
}

func (s server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	response := s.api.Respond(r, connection{writer: w, request: r})
	if response == nil {
		return
	}
	defer response.Body.Close() //nolint:errcheck // it is in memory
	maps.Copy(w.Header(), response.Header)
	w.WriteHeader(response.StatusCode)
	body := flushingWriter{w, http.NewResponseController(w)}
	if response.ContentLength < 0 {
		_ = body.Flush() // a client's Watch returns only once it has the headers
	}
	_, _ = io.Copy(body, response.Body)
}

// flushingWriter sends each write at once.
type flushingWriter struct {
	body io.Writer
	*http.ResponseController
}

func (w flushingWriter) Write(data []byte) (int, error) {
	_ = w.SetWriteDeadline(time.Now().Add(clientTimeout))
	defer w.SetWriteDeadline(time.Time{}) //nolint:errcheck // not every ResponseWriter has deadlines
	n, err := w.body.Write(data)
	_ = w.Flush()
	return n, err
}
