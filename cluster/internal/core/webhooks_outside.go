package core

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"

	registrationv1 "k8s.io/api/admissionregistration/v1"

	"github.com/starkube/starkube/cluster/internal/api/webhook"
)

var (
	errSealed      = errors.New("calling a webhook outside the cluster is not simulated")
	errNotLoopback = errors.New("starkube calls a webhook outside the cluster only at a loopback address")
)

// OutsideWebhooks says which webhooks outside the simulation a cluster may call. It is not saved.
type OutsideWebhooks struct {
	// Handler, if set, answers for every URL, and for every Service that does not exist.
	Handler http.Handler
	// Loopback lets the cluster dial a URL on the host's loopback.
	Loopback bool
}

// AllowLoopbackWebhooks sets [OutsideWebhooks.Loopback], for a cluster that was loaded.
func (c *Cluster) AllowLoopbackWebhooks() { c.Locked(func() { c.outside.Loopback = true }) }

func (o OutsideWebhooks) route(config registrationv1.WebhookClientConfig) (webhook.Route, error) {
	if o.Handler != nil {
		return webhook.Route{Transport: roundTripper(o.serve), Outside: true}, nil
	}
	if !o.Loopback {
		return webhook.Route{}, errSealed
	}
	host, err := loopbackHost(*config.URL)
	if err != nil {
		return webhook.Route{}, err
	}
	roots, err := rootsOf(config)
	if err != nil {
		return webhook.Route{}, err
	}
	// The transport has no proxy, asks no name server, and keeps no connection that would have to be closed.
	transport := &http.Transport{
		TLSClientConfig:   &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12},
		DisableKeepAlives: true,
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			_, port, _ := net.SplitHostPort(address)
			return (&net.Dialer{}).DialContext(ctx, network, net.JoinHostPort(host.String(), port))
		},
	}
	return webhook.Route{Transport: transport, Outside: true}, nil
}

func loopbackHost(location string) (netip.Addr, error) {
	parsed, err := url.Parse(location)
	if err != nil {
		return netip.Addr{}, err
	}
	if parsed.Hostname() == "localhost" {
		return netip.AddrFrom4([4]byte{127, 0, 0, 1}), nil
	}
	host, err := netip.ParseAddr(parsed.Hostname())
	if err != nil || !host.IsLoopback() {
		return netip.Addr{}, errNotLoopback
	}
	return host, nil
}

// serve calls the handler on the caller's goroutine, and survives its panic as a server would.
func (o OutsideWebhooks) serve(request *http.Request) (_ *http.Response, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the handler panicked: %v", cause)
		}
	}()
	received := request.Clone(request.Context())
	received.RequestURI = request.URL.RequestURI()
	recorder := httptest.NewRecorder()
	o.Handler.ServeHTTP(recorder, received)
	if err := request.Context().Err(); err != nil {
		return nil, err
	}
	return recorder.Result(), nil
}
