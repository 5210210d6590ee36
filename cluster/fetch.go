package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/core"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
	"github.com/starkube/starkube/cluster/internal/node/network"
)

// Request is an HTTP request within the cluster.
type Request struct {
	// Method is GET if it is empty.
	Method, URL string
	Header      http.Header
	Body        []byte

	// From is the pod that sends it. Without a name, it comes from the user's machine, which reaches the nodes, load
	// balancers, and on localhost the ports that are mapped or forwarded.
	From Ref
	// Timeout is virtual. The default is the system's own.
	Timeout time.Duration
}

// Response is the answer to a [Request].
type Response struct {
	Status int
	Header http.Header
	Body   []byte

	// Pod is the pod that answered, behind any proxies.
	Pod Ref
	// Route lists what the request passed through, such as "service/web:80" and "pod/web-7d4b9c-x2k9q:8080".
	Route []string
}

func podRef(key string) Ref {
	namespace, name, _ := strings.Cut(key, "/")
	return Ref{Kind: kinds.Pod.GroupVersionKind, Namespace: namespace, Name: name}
}

// Fetch sends a request over the simulated network, and does not follow redirects. It takes no time, unless a packet
// is dropped or a server is slow. An error says how far the request got.
func (c *Cluster) Fetch(ctx context.Context, request Request) (*Response, error) {
	var response *Response
	var failure error
	client, err := core.Get(c.core(), func(p *core.Parts) (*proc.Process, error) {
		machine := &proc.Machine{Tasks: p.Tasks, Clock: p.Clock, Network: p.Kubelets.Network.Outside, Table: &proc.Table{}, Interactive: true}
		if request.From.Name != "" {
			host, container, err := p.Kubelets.Inside(podKey(request.From.Namespace, request.From.Name))
			if err != nil {
				return nil, err
			}
			machine.Network, machine.Files = host, container.Machine.Files
		}
		return machine.Start(nil, func(client *proc.Process) int {
			response, failure = fetch(client, &request)
			return 0
		}, proc.Command{Args: []string{"fetch"}, Dir: "/"})
	})
	if err != nil {
		return nil, err
	}
	if err := c.core().AwaitExit(ctx, client); err != nil {
		return nil, err
	}
	return response, failure
}

func fetch(client *proc.Process, request *Request) (*Response, error) {
	call, err := proc.NewCall(cmp.Or(request.Method, http.MethodGet), request.URL)
	if err != nil {
		return nil, err
	}
	call.Body, call.Deadline = request.Body, client.Deadline(request.Timeout)
	for name, values := range request.Header {
		call.SetHeader(name, values...)
	}
	answer, err := call.Do(client)
	if err != nil {
		route := call.Route()
		if lost, ok := errors.AsType[*proc.RouteError](err); ok {
			route = lost.Route
		}
		if len(route) > 0 {
			return nil, fmt.Errorf("%s: %w (route: %s)", request.URL, err, strings.Join(route, " -> "))
		}
		return nil, fmt.Errorf("%s: %w", request.URL, err)
	}
	response := &Response{Status: answer.Status, Header: answer.Header, Body: answer.Body, Pod: podRef(call.Connection.Pod), Route: call.Route()}
	if answer.Upstream != nil {
		response.Pod, response.Route = podRef(answer.Upstream.Pod), append(response.Route, answer.Upstream.Route...)
	}
	return response, nil
}

// Forward makes localhost:port, on the simulated network, lead to a port of a pod until stop is called.
// It opens no port of the host.
func (c *Cluster) Forward(port uint16, namespace, pod string, podPort uint16) (stop func(), err error) {
	undo, err := core.Get(c.core(), func(p *core.Parts) (func(), error) {
		return p.Kubelets.Network.Forward(port, podPort, func() *network.Host {
			host, _, _ := p.Kubelets.Inside(podKey(namespace, pod))
			return host
		})
	})
	return func() {
		_ = c.core().Do(func(*core.Parts) error {
			undo()
			return nil
		})
	}, err
}
