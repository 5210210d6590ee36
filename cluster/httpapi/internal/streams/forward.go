package streams

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"

	"github.com/gorilla/websocket"
	"k8s.io/apimachinery/pkg/util/portforward"
	tunnel "k8s.io/client-go/tools/portforward"
	forwarding "k8s.io/cri-streaming/pkg/streaming/portforward"
)

// A Port answers one HTTP request that was sent to a port of a pod.
type Port func(ctx context.Context, port int32, request *http.Request) (*http.Response, error)

// Forward upgrades a request, and answers what is sent through it.
func Forward(w http.ResponseWriter, r *http.Request, answer Port) {
	if slices.Contains(websocket.Subprotocols(r), portforward.WebsocketsSPDYTunnelingPortForwardV1) {
		upgrader := websocket.Upgrader{Subprotocols: []string{portforward.WebsocketsSPDYTunnelingPortForwardV1}}
		connection, err := upgrader.Upgrade(w, r, nil)
		if err != nil {
			return // it has answered
		}
		w, r = &tunnelled{header: http.Header{}, connection: tunnel.NewTunnelingConnection("server", connection)}, r.Clone(r.Context())
		r.Header = http.Header{"Connection": {"Upgrade"}, "Upgrade": {"SPDY/3.1"}, "X-Stream-Protocol-Version": {portforward.PortForwardV1Name}}
	}
	query := r.URL.Query()
	query[forwarding.PortHeader] = query["ports"] // the API's name for it, and the kubelet's
	r.URL.RawQuery = query.Encode()
	options, err := forwarding.NewV4Options(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	forwarding.ServePortForward(w, r, answer, "", "", options, idleTimeout, setupTimeout, forwarding.SupportedProtocols)
}

// PortForward serves one TCP connection.
func (answer Port) PortForward(ctx context.Context, _, _ string, port int32, stream io.ReadWriteCloser) error {
	defer stream.Close() //nolint:errcheck // the client may have gone
	for requests := bufio.NewReader(stream); ; {
		request, err := http.ReadRequest(requests)
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("only plain HTTP is simulated: %w", err)
		}
		if strings.EqualFold(request.Header.Get("Expect"), "100-continue") {
			io.WriteString(stream, "HTTP/1.1 100 Continue\r\n\r\n")
		}
		response, err := answer(ctx, port, request)
		if err != nil {
			return err
		}
		if response.Close = request.Close; response.Write(stream) != nil || request.Close {
			return nil
		}
	}
}

// tunnelled presents a WebSocket that carries SPDY as a connection that is still to be upgraded.
type tunnelled struct {
	header     http.Header
	connection net.Conn
}

func (t *tunnelled) Header() http.Header            { return t.header }
func (t *tunnelled) Write(data []byte) (int, error) { return len(data), nil }
func (t *tunnelled) WriteHeader(int)                {}

func (t *tunnelled) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	return t.connection, bufio.NewReadWriter(bufio.NewReader(t.connection), bufio.NewWriter(t.connection)), nil
}
