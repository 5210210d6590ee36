package core

import (
	"bytes"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/webhook"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
	"github.com/starkube/starkube/cluster/internal/node/network"
)

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

// routeWebhook finds the server that a webhook's configuration names. Like a real API server, it connects to the
// Service's cluster IP from the control plane's node, so endpoints and NetworkPolicies decide.
func (c *Cluster) routeWebhook(config registrationv1.WebhookClientConfig) (webhook.Route, error) {
	ref := config.Service
	if ref == nil {
		return c.outside.route(config)
	}
	service, exists := control.ViewOf[*corev1.Service](c.parts.Env, kinds.Service).Named(ref.Namespace, ref.Name)
	switch {
	case !exists && c.outside.Handler != nil:
		return c.outside.route(config)
	case !exists:
		return webhook.Route{}, fmt.Errorf("service %q not found", ref.Name)
	case service.Spec.Type == corev1.ServiceTypeExternalName:
		return webhook.Route{}, errSealed
	case service.Spec.ClusterIP == corev1.ClusterIPNone:
		return webhook.Route{}, errors.New(`cannot route to service with ClusterIP "None"`)
	case !slices.ContainsFunc(service.Spec.Ports, func(port corev1.ServicePort) bool { return port.Port == *ref.Port }):
		return webhook.Route{}, fmt.Errorf("no service port %d found for service %q", *ref.Port, ref.Name)
	}
	address := netip.AddrPortFrom(netip.MustParseAddr(service.Spec.ClusterIP), uint16(*ref.Port))
	return c.dialWebhook(address, config, c.parts.Tasks.HasReady())
}

// dialWebhook connects to a Service. mayStart says that processes have yet to take their turn at this instant, as those
// of a cluster that has just been loaded do, and so may be about to listen.
func (c *Cluster) dialWebhook(address netip.AddrPort, config registrationv1.WebhookClientConfig, mayStart bool) (webhook.Route, error) {
	connection, pod, err := c.parts.Kubelets.ControlPlane().Connect(address)
	if err != nil && pod.Name != "" && mayStart {
		return webhook.Route{Transport: roundTripper(func(request *http.Request) (*http.Response, error) {
			_ = c.parts.Tasks.Running().Sleep(time.Millisecond)
			route, err := c.dialWebhook(address, config, false)
			if err != nil {
				return nil, err
			}
			return route.Transport.RoundTrip(request)
		})}, nil
	}
	if image, record := c.parts.Kubelets.AssumedServer(pod, connection); record != nil {
		return webhook.Route{}, &webhook.Assumed{Image: image, Record: record}
	}
	if err != nil {
		return c.failToDial(address, err)
	}
	if err := c.shakeHands(connection, config); err != nil {
		return webhook.Route{}, err
	}
	return webhook.Route{Transport: roundTripper(func(request *http.Request) (*http.Response, error) {
		return c.exchange(connection, request)
	})}, nil
}

// failToDial takes as long as the failure of the connection does.
func (c *Cluster) failToDial(address netip.AddrPort, cause error) (webhook.Route, error) {
	err := fmt.Errorf("dial tcp %s: connect: %s", address, strings.ToLower(cause.Error()))
	delay := network.TimeToFail(cause)
	if delay == 0 {
		return webhook.Route{}, err
	}
	return webhook.Route{Transport: roundTripper(func(*http.Request) (*http.Response, error) {
		_ = c.parts.Tasks.Running().Sleep(delay)
		return nil, err
	})}, nil
}

// shakeHands checks the server's certificate, if its model presents one.
func (c *Cluster) shakeHands(connection *proc.Connection, config registrationv1.WebhookClientConfig) error {
	roots, err := rootsOf(config)
	certificate := connection.Certificate()
	if err != nil || certificate == nil {
		return err
	}
	name := config.Service.Name + "." + config.Service.Namespace + ".svc"
	if err := certificate.Verify(name, roots, c.parts.Clock.Now()); err != nil {
		return fmt.Errorf("tls: failed to verify certificate: %w", err)
	}
	return nil
}

// rootsOf returns the authorities that a configuration trusts. Without a bundle there is none.
func rootsOf(config registrationv1.WebhookClientConfig) (*x509.CertPool, error) {
	roots := x509.NewCertPool()
	if len(config.CABundle) > 0 && !roots.AppendCertsFromPEM(config.CABundle) {
		return nil, webhook.ErrBadBundle
	}
	return roots, nil
}

// exchange sends a request over a simulated connection, on the task that is running.
func (c *Cluster) exchange(connection *proc.Connection, request *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return nil, err
	}
	machine := &proc.Machine{Tasks: c.parts.Tasks, Clock: c.parts.Clock, Table: &proc.Table{}}
	response, err := connection.RoundTrip((&proc.Process{Machine: machine}).OnRunningTask(), &proc.Request{
		Method: request.Method,
		Host:   request.URL.Host,
		Target: request.URL.RequestURI(),
		Header: request.Header,
		Body:   body,
		TLS:    true,
	})
	if errors.Is(err, proc.ErrPlainServer) {
		return nil, http.ErrSchemeMismatch
	}
	if err != nil {
		return nil, err
	}
	header := http.Header{}
	header.Set("Content-Type", response.Header.Get("Content-Type"))
	return &http.Response{StatusCode: response.Status, Header: header, Body: io.NopCloser(bytes.NewReader(response.Body))}, nil
}
