package core

import (
	"bytes"
	"context"
	"io"
	"net/http"

	"github.com/starkube/starkube/cluster/internal/proc"
)

// ServeAPI answers a request that has reached the API server over the cluster's own network, with a body that ends.
// The package that implements the API imports this one, and sets it once, when it is initialised.
var ServeAPI func(*Cluster, *http.Request) *http.Response

// answerContainer is the handler of the API server's pod.
func (c *Cluster) answerContainer(client *proc.Process, _ *proc.Connection, request *proc.Request) *proc.Response {
	now := client.Machine.Clock.Now()
	refuse := func(status int, text string) *proc.Response {
		return proc.NewResponse(status, "text/plain", text+"\n", now)
	}
	call, err := http.NewRequestWithContext(client.Task.Context(context.Background()), request.Method, request.URL(), bytes.NewReader(request.Body))
	switch {
	case !request.TLS:
		return refuse(http.StatusBadRequest, "Client sent an HTTP request to an HTTPS server.")
	case err != nil:
		return refuse(http.StatusBadRequest, "400 Bad Request")
	case ServeAPI == nil:
		return refuse(http.StatusNotImplemented, "starkube serves the API to containers only in a program that imports cluster/httpapi")
	}
	call.Header = request.Header.Clone()
	var response *proc.Response
	client.Task.Outside(func() {
		answer := ServeAPI(c, call)
		defer answer.Body.Close() //nolint:errcheck // it is in memory
		body, _ := io.ReadAll(answer.Body)
		response = proc.NewResponse(answer.StatusCode, "", string(body), now)
		for name, values := range answer.Header {
			response.Header[name] = values
		}
	})
	if request.Method == http.MethodHead {
		response.Body = nil
	}
	return response
}
