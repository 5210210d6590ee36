// Package httpapi serves the Kubernetes REST API of a cluster, to clients in the same process or over a socket.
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
)

// stalledClient is how long a client may refuse to read before its connection is dropped.
const stalledClient = 30 * time.Second

// Config returns a client configuration whose requests are answered in process, as the cluster's administrator,
// without a socket or a rate limit. Any number of goroutines may use it.
func Config(c *cluster.Cluster) *rest.Config {
	return &rest.Config{Host: "https://127.0.0.1:6443", Transport: server{cluster: core.Of(c)}, QPS: -1}
}

// Handler returns the API for an HTTP server. Whoever reaches it without a token is the administrator.
func Handler(c *cluster.Cluster) http.Handler { return server{cluster: core.Of(c)} }

// server keeps no state: a watch is a response whose body blocks.
type server struct {
	cluster *core.Cluster
	// token, if set, is the administrator's, and a request without any is refused.
	token string
	// inCluster says that the requests come from containers, none of which is the administrator.
	inCluster bool
}

func (s server) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Body != nil {
		defer r.Body.Close() //nolint:errcheck // it has been read
	}
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	return s.respond(r, nil), nil
}

func (s server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	response := s.respond(r, w)
	if response == nil {
		return
	}
	defer response.Body.Close() //nolint:errcheck // it is in memory
	maps.Copy(w.Header(), response.Header)
	w.WriteHeader(response.StatusCode)
	connection := promptWriter{w, http.NewResponseController(w)}
	if response.ContentLength < 0 {
		_ = connection.Flush() // a client's Watch returns only once it has the headers
	}
	_, _ = io.Copy(connection, response.Body)
}

// promptWriter sends each write at once.
type promptWriter struct {
	body io.Writer
	*http.ResponseController
}

func (w promptWriter) Write(data []byte) (int, error) {
	_ = w.SetWriteDeadline(time.Now().Add(stalledClient))
	defer w.SetWriteDeadline(time.Time{}) //nolint:errcheck // not every ResponseWriter has deadlines
	n, err := w.body.Write(data)
	_ = w.Flush()
	return n, err
}
