// Package restapi is the REST API of a cluster, as a function from a request to a response. It opens no socket.
// Containers reach it over the simulated network, and package httpapi offers it to everyone else.
//
// A request is authenticated, authorized, and routed by its path and verb to a handler. The handler reads its input from
// the request, takes the cluster's lock to call package apiserver, has a presenter shape the objects as the client
// asked, and has the responder encode them. A watch is a response whose body blocks until there is an event.
package restapi

import (
	"context"
	"io"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/starkube/starkube/cluster/internal/api/profile"
	"github.com/starkube/starkube/cluster/internal/core"
)

// Server answers requests. It keeps no state of its own.
type Server struct {
	Cluster *core.Cluster
	// AdminToken, if set, is the administrator's. Without one, whoever presents no credentials is the administrator.
	AdminToken string
	// BuiltIn says that the requests come from starkube's own tools, for which controllers never lag.
	BuiltIn bool

	// inCluster says that the requests come from containers, none of which is the administrator.
	inCluster bool
}

// Connection is the socket that a request came over, which exec, attach and port-forward take over.
type Connection interface {
	// WantsUpgrade reports whether the client has asked for a streaming protocol.
	WantsUpgrade() bool
	// Exec and PortForward upgrade the connection, and return when the client is done with it.
	Exec(options StreamOptions, command Command)
	PortForward(port Port)
}

// StreamOptions say which of a command's streams the client has asked for.
type StreamOptions struct{ Stdin, Stdout, Stderr, TTY bool }

// A Command runs in a container, and returns its exit status.
type Command func(ctx context.Context, stdin io.Reader, stdout, stderr io.Writer) (status int, err error)

// A Port answers a request that was forwarded to a port of a pod.
type Port func(ctx context.Context, port int32, request *http.Request) (*http.Response, error)

// Respond answers a request. The connection is nil for one that is made in process. A failure, even a panic, becomes
// a Status. There is no response if the connection was upgraded.
func (s Server) Respond(httpRequest *http.Request, connection Connection) (response *http.Response) {
	r := &request{Request: httpRequest, query: httpRequest.URL.Query(), connection: connection, isBuiltIn: s.BuiltIn || s.inCluster}
	w := &responder{request: httpRequest, pretty: r.wantsIndentation()}
	defer func() {
		if bug := recover(); bug != nil {
			response = w.failure(apierrors.NewInternalError(s.Cluster.Bug(bug)))
		}
	}()
	if err := s.checkAccess(r); err != nil {
		return w.failure(err)
	}
	response, err := route(s.Cluster, r, w)
	if err != nil {
		return w.failure(err)
	}
	return response
}

// ServeContainer answers a simulated process, whose connection carries a single exchange.
func ServeContainer(c *core.Cluster, httpRequest *http.Request) *http.Response {
	return Server{Cluster: c, inCluster: true}.Respond(httpRequest, nil)
}

func profileOf(c *core.Cluster) profile.Profile {
	version, _ := core.Get(c, func(p *core.Parts) (profile.Profile, error) { return p.API.Catalog.Profile(), nil })
	return version
}

func timeOf(c *core.Cluster) time.Time {
	now, _ := core.Get(c, func(p *core.Parts) (time.Time, error) { return p.Clock.Now(), nil })
	return now
}
