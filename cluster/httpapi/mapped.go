package httpapi

import (
	"crypto/tls"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"

	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/cluster/internal/core"
	"github.com/starkube/starkube/cluster/internal/node/network"
	"github.com/starkube/starkube/cluster/internal/restapi"
)

// openMappedPorts passes HTTP from real ports into the simulated network. One that leads to a node's 443 or 30443
// speaks TLS.
func (l *Listener) openMappedPorts(c *cluster.Cluster) error {
	mappings, _ := core.Get(core.Of(c), func(p *core.Parts) ([]network.Mapping, error) {
		return p.Kubelets.Network.Mappings(), nil
	})
	for _, mapping := range mappings {
		socket, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", mapping.HostPort))
		if err != nil {
			return fmt.Errorf("the kind config maps host port %d: %w", mapping.HostPort, err)
		}
		origin := "http://" + socket.Addr().String()
		if port := mapping.To.Port(); port == 443 || port == 30443 {
			origin = "https://" + socket.Addr().String()
			socket = tls.NewListener(socket, l.http.TLSConfig.Clone())
		}
		server := &http.Server{Handler: mappedPort{c, origin}, ReadHeaderTimeout: clientTimeout, ErrorLog: l.http.ErrorLog}
		l.mapped = append(l.mapped, server)
		go server.Serve(socket) //nolint:errcheck // it ends only with Close
	}
	return nil
}

type mappedPort struct {
	cluster *cluster.Cluster
	origin  string
}

func (m mappedPort) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, restapi.MaxBody))
	if err != nil {
		http.Error(w, err.Error(), http.StatusRequestEntityTooLarge)
		return
	}
	r.Header.Set("Host", r.Host)
	request := cluster.Request{Method: r.Method, URL: m.origin + r.URL.RequestURI(), Header: r.Header, Body: body}
	answer, err := m.cluster.Fetch(cluster.Live(r.Context()), request)
	if err != nil || answer.Status == 0 {
		panic(http.ErrAbortHandler) // as with Docker, the connection is dropped when nothing answers behind the port
	}
	maps.Copy(w.Header(), answer.Header)
	w.Header().Del("Strict-Transport-Security") // a browser would keep it for every port of localhost
	w.WriteHeader(answer.Status)
	_, _ = w.Write(answer.Body)
}
