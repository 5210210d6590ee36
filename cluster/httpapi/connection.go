package httpapi

import (
	"net/http"

	"k8s.io/streaming/pkg/httpstream"

	"github.com/starkube/starkube/cluster/httpapi/internal/streams"
	"github.com/starkube/starkube/cluster/internal/restapi"
)

// connection speaks SPDY and WebSocket for the API, so that only programs which import this package link them.
type connection struct {
	writer  http.ResponseWriter
	request *http.Request
}

func (c connection) WantsUpgrade() bool { return httpstream.IsUpgradeRequest(c.request) }

func (c connection) Exec(options restapi.StreamOptions, command restapi.Command) {
	streams.Serve(c.writer, c.request, streams.Options(options), streams.Command(command))
}

func (c connection) PortForward(port restapi.Port) {
	streams.Forward(c.writer, c.request, streams.Port(port))
}
