package cluster

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/core"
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
	response, err := c.core().Fetch(ctx, core.Request{
		Method:  request.Method,
		URL:     request.URL,
		Header:  request.Header,
		Body:    request.Body,
		From:    podKey(request.From.Namespace, request.From.Name),
		Timeout: request.Timeout,
	})
	if err != nil {
		return nil, err
	}
	return &Response{
		Status: response.Status,
		Header: response.Header,
		Body:   response.Body,
		Pod:    podRef(response.Pod),
		Route:  response.Route,
	}, nil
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
