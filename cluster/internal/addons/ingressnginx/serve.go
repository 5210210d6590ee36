package ingressnginx

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/starkube/starkube/cluster/internal/guest/proc"
	"github.com/starkube/starkube/cluster/internal/guest/programs/nginx"
	"github.com/starkube/starkube/internal/podstate"
)

// maxTries is how many endpoints a request is offered to.
const maxTries = 3

// exchange is one request being answered.
type exchange struct {
	*controller
	client     *proc.Process
	connection *proc.Connection
	request    *proc.Request
	host       string
	// upstream and endpoint are for the access log.
	upstream, endpoint string
}

func (c *controller) serve(secure bool) proc.Handler {
	return func(client *proc.Process, connection *proc.Connection, request *proc.Request) *proc.Response {
		if !podstate.IsReady(c.current()) || request.TLS && !secure {
			return nil
		}
		c.process.Machine.Glances++
		c.process.Served(client, request, proc.RequestCost)
		e := &exchange{controller: c, client: client, connection: connection, request: request, host: strings.ToLower(strings.Split(request.Host, ":")[0])}
		if request.Method == "" || secure && !request.TLS {
			return e.page(http.StatusBadRequest)
		}
		ingresses := c.own()
		response := e.respond(ingresses)
		response.Header.Del("Server")
		if response.Header.Set("Connection", "keep-alive"); request.TLS {
			response.Header.Set("Strict-Transport-Security", "max-age=31536000; includeSubDomains")
			response.Certificate = e.certificate(ingresses)
		}
		if request.Method == http.MethodHead {
			response.Body = nil
		}
		return response
	}
}

func (e *exchange) page(status int) *proc.Response {
	return nginx.ErrorPage(status, "nginx", e.env.Clock.Now())
}

func (e *exchange) respond(ingresses []*networkingv1.Ingress) *proc.Response {
	server := serverFor(ingresses, e.host)
	l, groups := locate(ingresses, server, e.request.Path())
	switch {
	case server == "" && e.request.Path() == "/healthz":
		return proc.NewResponse(http.StatusOK, "text/html", "", e.env.Clock.Now())
	case l == nil && e.flags["default-backend-service"] == "":
		return e.page(http.StatusNotFound)
	case l == nil:
		l = e.ownDefault()
	}
	response := e.redirect(ingresses, l)
	if response == nil {
		response = e.forward(cmp.Or(e.canaryOf(ingresses, l, e.request), l), l, rewrite(l, groups, e.request.Target))
	}
	request, upstreamStatus := e.request, "- - -"
	if response.Upstream != nil {
		upstreamStatus = fmt.Sprintf("%d 0.000 %d", len(response.Body), response.Status)
	}
	fmt.Fprintf(e.process.Stdout, "%v - - [%s] \"%s %s HTTP/1.1\" %d %d %q %q %d 0.000 [%s] [] %s %s %s\n", e.connection.From, proc.LogTime(e.env.Clock.Now()),
		request.Method, request.Target, response.Status, len(response.Body), cmp.Or(request.Header.Get("Referer"), "-"), cmp.Or(request.Header.Get("User-Agent"), "-"),
		len(request.Head("", "\r\n"))+len(request.Body), e.upstream, cmp.Or(e.endpoint, "-"), upstreamStatus, e.process.Machine.Random().Digest()[:32])
	return response
}

// ownDefault is the Service of --default-backend-service, at its first port.
func (e *exchange) ownDefault() *location {
	namespace, name, _ := strings.Cut(e.flags["default-backend-service"], "/")
	l := &location{ingress: &networkingv1.Ingress{}}
	l.ingress.Namespace, l.Backend.Service = namespace, &networkingv1.IngressServiceBackend{Name: name}
	if service, ok := e.services.Named(namespace, name); ok && len(service.Spec.Ports) > 0 {
		l.Backend.Service.Port.Number = service.Spec.Ports[0].Port
	}
	return l
}

func (e *exchange) redirect(ingresses []*networkingv1.Ingress, l *location) *proc.Response {
	get := func(name string) string { return annotation(l.ingress, name) }
	status, to := 0, ""
	switch _, hasTLS := e.tlsSecret(ingresses); {
	case !e.request.TLS && (get("force-ssl-redirect") == "true" || hasTLS && cmp.Or(get("ssl-redirect"), e.setting("ssl-redirect")) != "false"):
		status, to = http.StatusPermanentRedirect, "https://"+e.host+strings.TrimSuffix(e.request.Target, "/")
	case get("app-root") != "" && e.request.Path() == "/":
		status, to = http.StatusFound, strings.TrimSuffix(e.request.URL(), e.request.Target)+get("app-root")
	case get("temporal-redirect") != "":
		status, to = http.StatusFound, get("temporal-redirect")
	case get("permanent-redirect") != "":
		code, _ := strconv.Atoi(get("permanent-redirect-code"))
		status, to = cmp.Or(code, http.StatusMovedPermanently), get("permanent-redirect")
	default:
		return nil
	}
	response := e.page(status)
	response.Header.Set("Location", strings.ReplaceAll(to, "$request_uri", e.request.Target))
	return response
}

// tlsSecret returns the Secret that an Ingress names for the request's host. It is nil if that does not exist.
func (e *exchange) tlsSecret(ingresses []*networkingv1.Ingress) (_ *corev1.Secret, hasTLS bool) {
	for _, ingress := range ingresses {
		for _, tls := range ingress.Spec.TLS {
			if slices.ContainsFunc(tls.Hosts, func(host string) bool { return hostMatches(host, e.host) }) {
				secret, _ := e.secrets.Named(ingress.Namespace, tls.SecretName)
				return secret, true
			}
		}
	}
	return nil, false
}

// certificate is the Secret's if it is made out to the host, and otherwise the controller's own fake one.
func (e *exchange) certificate(ingresses []*networkingv1.Ingress) *proc.Certificate {
	secret, _ := e.tlsSecret(ingresses)
	if secret != nil {
		if certificate := proc.ParseCertificate(secret.Data[corev1.TLSCertKey]); certificate != nil && certificate.Covers(e.host) {
			return certificate
		}
		e.logOnce('W', fmt.Sprintf("SSL certificate \"%s/%s\" is not valid for server %q. Using default certificate", secret.Namespace, secret.Name, e.host))
	}
	return &proc.Certificate{Subject: "O=Acme Co; CN=Kubernetes Ingress Controller Fake Certificate"}
}

// forward goes past the Service, straight to its endpoints in turn. The settings are those of the main location.
func (e *exchange) forward(to, main *location, target string) *proc.Response {
	backend := to.Backend.Service
	if backend == nil {
		return e.page(http.StatusServiceUnavailable)
	}
	e.upstream = fmt.Sprintf("%s-%s-%s", to.ingress.Namespace, backend.Name, cmp.Or(backend.Port.Name, strconv.Itoa(int(backend.Port.Number))))
	addresses := e.addressesOf(to.ingress.Namespace, backend)
	response := e.page(http.StatusServiceUnavailable)
	for range min(len(addresses), maxTries) {
		counter := e.pod.Namespace + "/" + e.upstream
		e.endpoint = addresses[e.turns[counter]%len(addresses)]
		e.turns[counter]++
		call, err := proc.NewCall(e.request.Method, strings.ToLower(cmp.Or(annotation(main.ingress, "backend-protocol"), "http"))+"://"+e.endpoint)
		if err == nil {
			e.prepare(call, main, target)
			response, err = e.process.Relay(e.client, e.request, call)
		}
		if err == nil {
			hops := []string{"ingress/" + to.ingress.Name, "service/" + backend.Name}
			response.Upstream.Route = append(hops[map[bool]int{true: 1}[to.ingress.Name == ""]:], response.Upstream.Route...)
			break
		}
		fmt.Fprintf(e.process.Stderr, "%s [error] connect() failed (%v) while connecting to upstream, upstream: \"http://%s%s\", host: %q\n",
			e.env.Clock.Now().Format("2006/01/02 15:04:05"), err, e.endpoint, target, e.request.Host)
		response = e.page(proc.GatewayStatus(err))
	}
	return response
}

func (e *exchange) prepare(call *proc.Call, main *location, target string) {
	for name, values := range e.request.Header {
		call.SetHeader(name, values...)
	}
	call.Host, call.Target = cmp.Or(annotation(main.ingress, "upstream-vhost"), e.request.Host), target
	call.SetHeader("X-Real-Ip", e.connection.From.String())
	call.SetHeader("X-Forwarded-For", e.connection.From.String())
	call.SetHeader("X-Forwarded-Host", e.request.Host)
	call.SetHeader("X-Forwarded-Proto", strings.Split(e.request.URL(), ":")[0])
}

func (e *exchange) addressesOf(namespace string, backend *networkingv1.IngressServiceBackend) (addresses []string) {
	service, ok := e.services.Named(namespace, backend.Name)
	switch {
	case !ok:
		e.logOnce('W', fmt.Sprintf("Error obtaining Endpoints for Service \"%s/%s\": no object matching key \"%[1]s/%[2]s\" in local store", namespace, backend.Name))
		return nil
	case service.Spec.Type == corev1.ServiceTypeExternalName:
		return []string{fmt.Sprintf("%s:%d", service.Spec.ExternalName, backend.Port.Number)}
	}
	// The real controller also takes a port's target for its number.
	i := slices.IndexFunc(service.Spec.Ports, func(port corev1.ServicePort) bool {
		return backend.Port.Name != "" && port.Name == backend.Port.Name || backend.Port.Number != 0 && slices.Contains([]int32{port.Port, port.TargetPort.IntVal}, backend.Port.Number)
	})
	if i >= 0 {
		for _, endpoint := range e.network.Endpoints(service, service.Spec.Ports[i].Name, "") {
			if endpoint.Conditions.Ready == nil || *endpoint.Conditions.Ready {
				addresses = append(addresses, endpoint.AddrPort.String())
			}
		}
	}
	if len(addresses) == 0 {
		e.logOnce('W', fmt.Sprintf("Service \"%s/%s\" does not have any active Endpoint.", namespace, backend.Name))
	}
	return addresses
}
