package ingressnginx

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/starkube/starkube/cluster/internal/addons/proxy"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

// forward sends the request to the location's backend, or to its canary. The annotations are the location's in both cases.
func (e *exchange) forward() *proc.Response {
	l := e.location
	if l.backend == (backend{}) {
		return e.toDefaultBackend(e.onward)
	}
	e.onward.Host = cmp.Or(e.expand(l.text("upstream-vhost"), nil), e.onward.Host)
	to, upstream := l, e.upstreamOf(l, l.backend)
	if len(upstream.Endpoints) == 0 && l.text("default-backend") != "" {
		if fallback := e.ownDefault(); len(fallback.Endpoints) > 0 {
			e.describeError(e.onward, http.StatusServiceUnavailable)
			return e.send(fallback, e.onward)
		}
	}
	if canary := e.config.canaryOf(l.backend); canary != nil && len(upstream.Endpoints) > 0 {
		if alternative := e.upstreamOf(canary, canary.backend); len(alternative.Endpoints) > 0 && e.prefers(canary) {
			to, upstream = canary, alternative
			e.canary = canary.backend.String()
		}
	}
	protocol := strings.ToLower(l.text("backend-protocol"))
	upstream.TLS = protocol == "https" || protocol == "auto_http" && e.Request.TLS
	if len(upstream.Endpoints) > 0 {
		e.stick(&upstream, to.backend)
	}
	return e.send(upstream, e.onward)
}

func (e *exchange) send(upstream proxy.Upstream, request *proc.Request) *proc.Response {
	response, err := e.Forward(upstream, request)
	if err != nil {
		return e.page(proxy.Status(err))
	}
	return response
}

func (e *exchange) upstreamOf(via *location, to backend) proxy.Upstream {
	l := e.location
	upstream := proxy.Upstream{
		Name:           e.pod.Namespace + "/" + to.String(),
		Endpoints:      e.endpointsOf(to),
		Hops:           []proc.Hop{{Text: "service/" + to.service, Namespace: to.namespace}},
		Retries:        max(0, l.number("proxy-next-upstream-tries")-1),
		ConnectTimeout: time.Duration(l.number("proxy-connect-timeout")) * time.Second,
		Timeout:        time.Duration(l.number("proxy-read-timeout")) * time.Second,
		Failed: func(err error) {
			e.logError("connect() failed (%v) while connecting to upstream, upstream: \"http://%s%s\"", err, e.Endpoint, e.onward.Target)
		},
	}
	if via.ingress != nil {
		upstream.Hops = slices.Insert(upstream.Hops, 0, proc.Hop{Text: "ingress/" + via.ingress.Name, Namespace: via.ingress.Namespace})
	}
	return upstream
}

// endpointsOf takes a Service's first port for a backend that names none.
func (e *exchange) endpointsOf(to backend) (addresses []string) {
	key := to.namespace + "/" + to.service
	service, exists := e.services.Named(to.namespace, to.service)
	if !exists {
		e.logOnce('W', fmt.Sprintf("Error obtaining Endpoints for Service %q: no object matching key %[1]q in local store", key))
		return nil
	}
	// The real controller also takes a port's target for its number.
	i := slices.IndexFunc(service.Spec.Ports, func(port corev1.ServicePort) bool {
		if to.port.Number == 0 {
			return to.port.Name == "" || port.Name == to.port.Name
		}
		return port.Port == to.port.Number || port.TargetPort.IntVal == to.port.Number
	})
	switch {
	case i < 0 && service.Spec.Type == corev1.ServiceTypeExternalName:
		addresses = e.balancer.Endpoints(service, corev1.ServicePort{Port: to.port.Number})
	case i < 0:
	case e.location.isTrue("service-upstream") && service.Spec.ClusterIP != "" && service.Spec.ClusterIP != corev1.ClusterIPNone:
		addresses = []string{fmt.Sprintf("%s:%d", service.Spec.ClusterIP, service.Spec.Ports[i].Port)}
	default:
		addresses = e.balancer.Endpoints(service, service.Spec.Ports[i])
	}
	if len(addresses) == 0 {
		e.logOnce('W', fmt.Sprintf("Service %q does not have any active Endpoint.", key))
	}
	return addresses
}

// toDefaultBackend uses the Service of --default-backend-service if that has an endpoint, and otherwise answers 404.
func (e *exchange) toDefaultBackend(request *proc.Request) *proc.Response {
	if namespace, name, isSet := strings.Cut(e.flags["default-backend-service"], "/"); isSet {
		if upstream := e.upstreamOf(e.location, backend{namespace: namespace, service: name}); len(upstream.Endpoints) > 0 {
			return e.send(upstream, request)
		}
	}
	return e.page(http.StatusNotFound)
}

// ownDefault is the Service that the annotation default-backend names.
func (e *exchange) ownDefault() proxy.Upstream {
	l := e.location
	if l.text("default-backend") == "" {
		return proxy.Upstream{}
	}
	e.upstream = "custom-default-backend-" + l.ingress.Namespace + "-" + l.text("default-backend")
	return e.upstreamOf(l, backend{namespace: l.ingress.Namespace, service: l.text("default-backend")})
}

// intercept has a default backend answer in place of an error that custom-http-errors lists.
func (e *exchange) intercept(response *proc.Response) *proc.Response {
	if !slices.Contains(splitList(e.location.text("custom-http-errors")), strconv.Itoa(response.Status)) {
		return response
	}
	request := *e.onward
	request.Target = "/"
	request.Header.Set("X-Original-Uri", e.Request.Target)
	e.describeError(&request, response.Status)
	if upstream := e.ownDefault(); len(upstream.Endpoints) > 0 {
		return e.send(upstream, &request)
	}
	return e.toDefaultBackend(&request)
}

func (e *exchange) describeError(request *proc.Request, status int) {
	l := e.location
	setHeaders(request.Header, map[string]string{"X-Code": strconv.Itoa(status), "X-Format": e.Request.Header.Get("Accept")})
	if l.ingress != nil {
		setHeaders(request.Header, map[string]string{
			"X-Namespace": l.ingress.Namespace, "X-Ingress-Name": l.ingress.Name, "X-Service-Name": l.backend.service,
			"X-Service-Port": cmp.Or(l.backend.port.Name, strconv.Itoa(int(l.backend.port.Number))),
		})
	}
}

// prefers reports whether a request goes to the canary: by affinity, or else by header, by cookie, and last by weight.
func (e *exchange) prefers(canary *location) bool {
	if _, boundTo := e.affinity(); boundTo == digest(canary.backend.String()) || boundTo == digest(e.location.backend.String()) {
		return boundTo == digest(canary.backend.String())
	}
	wishes := []string{e.Request.Header.Get(canary.text("canary-by-header")), e.cookie(canary.text("canary-by-cookie"))}
	value, pattern := canary.text("canary-by-header-value"), canary.text("canary-by-header-pattern")
	if header := wishes[0]; header != "" && value+pattern != "" {
		if header == value || value == "" && e.match(pattern, header) != nil {
			return true
		}
		wishes = wishes[1:]
	}
	for _, wish := range wishes {
		if wish == "always" || wish == "never" {
			return wish == "always"
		}
	}
	total := max(canary.number("canary-weight-total"), 100)
	return e.env.Dice.Roll("canary", canary.ingress.Name).Below(total) < canary.number("canary-weight")
}

func digest(text string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(text))) }

func (e *exchange) cookieName() string {
	return cmp.Or(e.location.text("session-cookie-name"), "INGRESSCOOKIE")
}

// affinity reads the two parts of the session's cookie: a key for the endpoint, and the digest of the backend's name.
func (e *exchange) affinity() (key, boundTo string) {
	if e.location.text("affinity") == "cookie" {
		key, boundTo, _ = strings.Cut(e.cookie(e.cookieName()), "|")
	}
	return key, boundTo
}

// hashed gives a key the same endpoint each time. A new endpoint takes some keys from the others, and no more move.
func hashed(endpoints []string, key string) string {
	return slices.MaxFunc(endpoints, func(a, b string) int { return cmp.Compare(digest(a+key), digest(b+key)) })
}

// stick chooses the endpoint for a location that has affinity, and starts a session if there is none.
func (e *exchange) stick(upstream *proxy.Upstream, to backend) {
	l := e.location
	if l.text("affinity") != "cookie" {
		if template := l.text("upstream-hash-by"); template != "" {
			upstream.Preferred = hashed(upstream.Endpoints, e.expand(template, nil))
		}
		return
	}
	upstream.Retries = 0
	key, _ := e.affinity()
	// A persistent session names its endpoint, and so outlasts scaling.
	isPersistent := l.text("affinity-mode") == "persistent"
	if i := slices.IndexFunc(upstream.Endpoints, func(endpoint string) bool { return digest(endpoint) == key }); i >= 0 {
		upstream.Preferred = upstream.Endpoints[i]
		return
	}
	if key != "" && !isPersistent {
		upstream.Preferred = hashed(upstream.Endpoints, key)
		return
	}
	now := e.env.Clock.Now()
	key = fmt.Sprintf("%d.%03d.%d.%d", now.Unix(), now.UnixMilli()%1000, e.process.PID, e.process.Machine.Random().Below(1_000_000))
	upstream.Preferred = hashed(upstream.Endpoints, key)
	if isPersistent {
		key = digest(upstream.Preferred)
	}
	e.setCookie(key + "|" + digest(to.String()))
}

func (e *exchange) setCookie(value string) {
	l := e.location
	parts := []string{e.cookieName() + "=" + value}
	add := func(attribute, value string) {
		if value != "" {
			parts = append(parts, attribute+"="+value)
		}
	}
	if l.text("session-cookie-expires") != "" {
		lifetime := time.Duration(l.number("session-cookie-expires")) * time.Second
		add("Expires", e.env.Clock.Now().Add(lifetime).UTC().Format("Mon, 02-Jan-06 15:04:05 GMT"))
	}
	add("Max-Age", l.text("session-cookie-max-age"))
	add("Domain", l.text("session-cookie-domain"))
	add("Path", cmp.Or(l.text("session-cookie-path"), l.written))
	if l.isTrue("session-cookie-secure") || e.Request.TLS {
		parts = append(parts, "Secure")
	}
	parts = append(parts, "HttpOnly")
	add("SameSite", l.text("session-cookie-samesite"))
	e.extra.Add("Set-Cookie", strings.Join(parts, "; "))
}
