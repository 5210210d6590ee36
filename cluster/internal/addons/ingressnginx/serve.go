package ingressnginx

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/starkube/starkube/cluster/internal/addons/proxy"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
	"github.com/starkube/starkube/cluster/internal/guest/programs/nginx"
	"github.com/starkube/starkube/internal/podstate"
)

// exchange is one request being answered.
type exchange struct {
	*controller
	*proxy.Exchange
	config   *config
	settings options
	location *location

	// These are the client's, or what a load balancer in front says that they are, if it is trusted.
	remote                 netip.Addr
	scheme, bestHost, port string

	id string
	// onward is the request for the backend, and extra the headers that the response gets.
	onward *proc.Request
	extra  http.Header
	// upstream and canary are for the access log.
	upstream, canary string
}

func (c *controller) serve(secure bool) proc.Handler {
	return func(client *proc.Process, connection *proc.Connection, request *proc.Request) *proc.Response {
		if !podstate.IsReady(c.current()) || request.TLS && !secure {
			return nil
		}
		e := &exchange{controller: c, Exchange: c.balancer.Begin(c.process, client, connection, request), extra: http.Header{}}
		if request.Method == "" || secure && !request.TLS {
			return e.page(http.StatusBadRequest)
		}
		e.config, e.settings = c.currentConfig(), c.optionsOf(nil)
		e.identify()
		response := e.respond()
		for name, values := range e.extra {
			if name == "Set-Cookie" {
				values = append(values, response.Header[name]...)
			}
			response.Header[name] = values
		}
		response.Header.Del("Server")
		response.Header.Set("Connection", "keep-alive")
		if request.TLS {
			e.secure(response)
		}
		if request.Method == http.MethodHead {
			response.Body = nil
		}
		if e.location != nil && e.location.ingress != nil || response.Upstream != nil {
			e.logAccess(response)
		}
		return response
	}
}

// identify works out who asks, and prepares the request for a backend.
func (e *exchange) identify() {
	asked := e.Request.Header
	e.remote, e.scheme, e.bestHost = e.Connection.From, e.Scheme(), e.Request.Host
	e.port = strconv.Itoa(int(e.Connection.To.Port()))
	if e.Request.TLS {
		e.port = "443"
	}
	isBehindProxy := e.settings.isTrue("use-forwarded-headers")
	if isBehindProxy {
		host, _, _ := strings.Cut(asked.Get("X-Forwarded-Host"), ",")
		e.bestHost = cmp.Or(host, e.bestHost)
		e.scheme = cmp.Or(asked.Get("X-Forwarded-Proto"), e.scheme)
		e.port = cmp.Or(asked.Get("X-Forwarded-Port"), e.port)
	}
	if isBehindProxy || e.settings.isTrue("enable-real-ip") {
		for _, earlier := range slices.Backward(splitList(asked.Get("X-Forwarded-For"))) {
			address, err := netip.ParseAddr(earlier)
			if err != nil || !inRanges(e.settings.text("proxy-real-ip-cidr"), e.remote) {
				break
			}
			e.remote = address
		}
	}
	e.id = cmp.Or(asked.Get("X-Request-Id"), digest(e.process.Machine.Random().Digest()))

	e.onward = e.Onward()
	e.onward.Host = e.bestHost
	if !e.settings.isTrue("enable-underscores-in-headers") {
		maps.DeleteFunc(e.onward.Header, func(name string, _ []string) bool { return strings.Contains(name, "_") })
	}
	forwardedFor := e.remote.String()
	if isBehindProxy && e.settings.isTrue("compute-full-forwarded-for") {
		forwardedFor = strings.Join(append(slices.Clip(asked.Values("X-Forwarded-For")), e.Connection.From.String()), ", ")
	}
	setHeaders(e.onward.Header, map[string]string{
		"X-Request-Id": e.id, "X-Real-Ip": e.remote.String(), "X-Forwarded-For": forwardedFor, "X-Forwarded-Host": e.bestHost,
		"X-Forwarded-Port": e.port, "X-Forwarded-Proto": e.scheme, "X-Forwarded-Scheme": e.scheme, "X-Scheme": e.scheme,
		"X-Original-Forwarded-For": asked.Get("X-Forwarded-For"), "X-Original-Forwarded-Host": asked.Get("X-Forwarded-Host"),
		"Connection": "", "Proxy": "",
	})
}

// setHeaders removes a header whose value is empty, as nginx does.
func setHeaders(header http.Header, values map[string]string) {
	for name, value := range values {
		header.Del(name)
		if value != "" {
			header.Set(name, value)
		}
	}
}

// respond goes through nginx's phases. Their order decides, for example, that a redirect needs no password.
func (e *exchange) respond() *proc.Response {
	path := e.Request.Path()
	if to := e.config.wwwTwin(e.Host); to != "" {
		to = fmt.Sprintf("%s://%s:%s%s", e.scheme, to, e.port, strings.TrimSuffix(e.Request.Target, "/"))
		return e.redirect(e.settings.number("http-redirect-code"), to)
	}
	s := e.config.serverFor(e.Host)
	var lacksSlash bool
	e.location, lacksSlash = s.locate(path)
	if path == "/" {
		for _, l := range s.locations {
			if root := l.text("app-root"); strings.HasPrefix(root, "/") && !l.isCatchAllBackend() {
				return e.redirect(http.StatusFound, e.Scheme()+"://"+e.Request.Host+root)
			}
		}
	}
	switch {
	case s.host == catchAll && strings.HasPrefix(path, "/healthz") && e.location.path == "/":
		e.location = nil
		return proc.NewResponse(http.StatusOK, "text/html", "", e.env.Clock.Now())
	case e.isTooLarge():
		e.logError("client intended to send too large body: %d bytes", len(e.Request.Body))
		return e.intercept(e.page(http.StatusRequestEntityTooLarge))
	case lacksSlash:
		_, query, _ := strings.Cut(e.Request.Target, "?")
		return e.redirect(http.StatusMovedPermanently, strings.TrimSuffix(e.Scheme()+"://"+e.Host+path+"/?"+query, "?"))
	case e.location.denial() != nil:
		return e.page(http.StatusServiceUnavailable)
	}
	for _, phase := range []func() *proc.Response{e.cors, e.redirectAsAnnotated, e.rewrite, e.redirectToTLS, e.limitRate} {
		if response := phase(); response != nil {
			return e.intercept(response)
		}
	}
	return e.intercept(e.limitConnections(func() *proc.Response {
		if response := e.guard(); response != nil {
			return response
		}
		return e.forward()
	}))
}

func (e *exchange) page(status int) *proc.Response {
	return nginx.ErrorPage(status, "nginx", e.env.Clock.Now())
}

func (e *exchange) redirect(status int, to string) *proc.Response {
	response := e.page(status)
	response.Header.Set("Location", to)
	return response
}

// wwwTwin returns the host that from-to-www-redirect sends another to, or "".
func (conf *config) wwwTwin(host string) string {
	twin, hasPrefix := strings.CutPrefix(host, "www.")
	if !hasPrefix {
		twin = "www." + host
	}
	asksForIt := func(l *location) bool { return l.isTrue("from-to-www-redirect") }
	if s := conf.server(twin); s == nil || conf.server(host) != nil || !slices.ContainsFunc(s.locations, asksForIt) {
		return ""
	}
	return twin
}

func (e *exchange) redirectAsAnnotated() *proc.Response {
	name, status, highest := "temporal-redirect", http.StatusFound, http.StatusTemporaryRedirect
	if e.location.text(name) == "" {
		name, status, highest = "permanent-redirect", http.StatusMovedPermanently, http.StatusPermanentRedirect
	}
	to := e.location.text(name)
	if to == "" || e.location.isCatchAllBackend() || status == http.StatusFound && !strings.HasPrefix(to, "http") {
		return nil
	}
	if code := e.location.number(name + "-code"); http.StatusMultipleChoices <= code && code <= highest {
		status = code
	}
	if strings.HasPrefix(to, "/") {
		to = "$scheme://$host" + to
	}
	return e.redirect(status, e.expand(to, nil))
}

func (e *exchange) rewrite() *proc.Response {
	e.onward.Target = e.rewritten()
	switch target := e.onward.Target; {
	case strings.HasPrefix(target, "http://"), strings.HasPrefix(target, "https://"):
		return e.redirect(http.StatusFound, target)
	case target == "" || target[0] == '?':
		e.logError("the rewritten URI has a zero length")
		return e.page(http.StatusInternalServerError)
	}
	if prefix := e.location.text("x-forwarded-prefix"); prefix != "" && e.location.rewriteTarget() != "" {
		e.onward.Header.Set("X-Forwarded-Prefix", e.expand(prefix, e.match("(?i)"+e.location.path, e.Request.Path())))
	}
	return nil
}

func (e *exchange) logAccess(response *proc.Response) {
	request, upstreamStatus := e.Request, "- - -"
	if response.Upstream != nil {
		upstreamStatus = fmt.Sprintf("%d 0.000 %d", len(response.Body), response.Status)
	}
	user, _, _ := (&http.Request{Header: request.Header}).BasicAuth()
	fmt.Fprintf(e.process.Stdout, "%v - %s [%s] \"%s %s HTTP/1.1\" %d %d %q %q %d 0.000 [%s] [%s] %s %s %s\n",
		e.remote, cmp.Or(user, "-"), proc.LogTime(e.env.Clock.Now()), request.Method, request.Target, response.Status, len(response.Body),
		cmp.Or(request.Header.Get("Referer"), "-"), cmp.Or(request.Header.Get("User-Agent"), "-"),
		len(request.Head("", "\r\n"))+len(request.Body), cmp.Or(e.upstream, e.location.backend.String()), e.canary,
		cmp.Or(e.Endpoint, "-"), upstreamStatus, e.id)
}

func (e *exchange) logError(format string, args ...any) {
	fmt.Fprintf(e.process.Stderr, "%s [error] %s, client: %v, request: \"%s %s HTTP/1.1\", host: %q\n",
		e.env.Clock.Now().Format("2006/01/02 15:04:05"), fmt.Sprintf(format, args...),
		e.remote, e.Request.Method, e.Request.Target, e.Request.Host)
}
