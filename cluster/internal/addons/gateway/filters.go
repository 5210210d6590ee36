package gateway

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

// filter applies filters in order. It returns a response if one of them answers the request.
func (e *exchange) filter(filters []gatewayv1.HTTPRouteFilter) (response *proc.Response) {
	for _, f := range filters {
		switch p := checkFilter(f); {
		case f.ResponseHeaderModifier != nil:
			e.afterwards = append(e.afterwards, func(header http.Header) { modify(header, f.ResponseHeaderModifier) })
		case response != nil:
		case p != nil:
			response = e.refuse(http.StatusInternalServerError, p.message)
		case f.RequestHeaderModifier != nil:
			modify(e.onward.Header, f.RequestHeaderModifier)
			e.onward.Host = cmp.Or(e.onward.Header.Get("Host"), e.onward.Host)
			e.onward.Header.Del("Host")
		case f.URLRewrite != nil:
			e.onward.Host = cmp.Or(string(ptr.Deref(f.URLRewrite.Hostname, "")), e.onward.Host)
			e.onward.Target = e.rewrite(f.URLRewrite.Path)
		case f.RequestRedirect != nil:
			response = e.redirect(f.RequestRedirect)
		case f.RequestMirror != nil:
			e.mirror(f.RequestMirror)
		case f.CORS != nil:
			response = e.cors(f.CORS)
		}
	}
	return response
}

func modify(header http.Header, filter *gatewayv1.HTTPHeaderFilter) {
	for _, h := range filter.Set {
		header.Set(string(h.Name), h.Value)
	}
	for _, h := range filter.Add {
		header.Set(string(h.Name), strings.Join(append(header.Values(string(h.Name)), h.Value), ","))
	}
	for _, name := range filter.Remove {
		header.Del(name)
	}
}

// rewrite returns the request's target with a new path, and the same query.
func (e *exchange) rewrite(modifier *gatewayv1.HTTPPathModifier) string {
	path, query, hasQuery := strings.Cut(e.Request.Target, "?")
	switch {
	case modifier == nil:
	case modifier.ReplaceFullPath != nil:
		path = *modifier.ReplaceFullPath
	case modifier.ReplacePrefixMatch != nil:
		path = strings.TrimSuffix(*modifier.ReplacePrefixMatch, "/") + strings.TrimPrefix(path, strings.TrimSuffix(e.match.Path, "/"))
	}
	path = "/" + strings.TrimPrefix(path, "/")
	if hasQuery {
		return path + "?" + query
	}
	return path
}

var usualPorts = map[string]int32{"http": 80, "https": 443}

func (e *exchange) redirect(filter *gatewayv1.HTTPRequestRedirectFilter) *proc.Response {
	scheme := ptr.Deref(filter.Scheme, e.Scheme())
	host := cmp.Or(string(ptr.Deref(filter.Hostname, "")), e.Host)
	port := cmp.Or(ptr.Deref(filter.Port, 0), usualPorts[ptr.Deref(filter.Scheme, "")], e.listener.Port)
	if port != usualPorts[scheme] {
		host = fmt.Sprintf("%s:%d", host, port)
	}
	response := e.empty(ptr.Deref(filter.StatusCode, http.StatusFound))
	response.Header.Set("Location", scheme+"://"+host+e.rewrite(filter.Path))
	return response
}

// mirror sends a copy from a process of its own, so that the client does not wait for it.
func (e *exchange) mirror(filter *gatewayv1.HTTPRequestMirrorFilter) {
	share := ptr.Deref(filter.Fraction, gatewayv1.Fraction{Numerator: ptr.Deref(filter.Percent, 100)})
	upstream, p := e.upstream(filter.BackendRef)
	if p != nil || e.roll("mirror", max(1, int(ptr.Deref(share.Denominator, 100)))) >= int(share.Numerator) {
		return
	}
	request, aside := *e.onward, *e.Exchange
	request.Header, request.Deadline = request.Header.Clone(), time.Time{}
	// A copy that cannot be sent, or that fails, is dropped.
	_, _ = e.Server.Machine.Start(nil, func(sender *proc.Process) int {
		aside.Client = sender
		_, _ = aside.Forward(upstream, &request)
		return 0
	}, proc.Command{Args: e.Server.Args, Dir: "/"})
}

// cors answers a preflight request, and has any other's response say what its origin may do.
func (e *exchange) cors(filter *gatewayv1.HTTPCORSFilter) (response *proc.Response) {
	asked := e.Request.Header
	origin := asked.Get("Origin")
	isPreflight := origin != "" && e.Request.Method == http.MethodOptions && asked.Get("Access-Control-Request-Method") != ""
	if isPreflight {
		response = e.empty(http.StatusOK)
	}
	fits := func(allowed gatewayv1.CORSOrigin) bool { return isOrigin(allowed, origin) }
	if origin == "" || !slices.ContainsFunc(filter.AllowOrigins, fits) {
		return response
	}
	granted := map[string]string{"Allow-Origin": origin, "Expose-Headers": listOr(filter.ExposeHeaders, "*")}
	if ptr.Deref(filter.AllowCredentials, false) {
		granted["Allow-Credentials"] = "true"
		granted["Expose-Headers"] = listOr(filter.ExposeHeaders, "")
	}
	if isPreflight {
		granted["Allow-Methods"] = listOr(filter.AllowMethods, asked.Get("Access-Control-Request-Method"))
		granted["Allow-Headers"] = listOr(filter.AllowHeaders, asked.Get("Access-Control-Request-Headers"))
		granted["Max-Age"] = strconv.Itoa(int(cmp.Or(filter.MaxAge, 5)))
	}
	e.afterwards = append(e.afterwards, func(header http.Header) {
		for name, value := range granted {
			if value != "" {
				header.Set("Access-Control-"+name, value)
			}
		}
	})
	return response
}

// isOrigin compares an origin with a pattern that may hold one "*". A scheme's usual port may be left out of either.
func isOrigin(pattern gatewayv1.CORSOrigin, origin string) bool {
	shorten := func(text string) string {
		scheme, _, _ := strings.Cut(text, ":")
		return strings.TrimSuffix(text, fmt.Sprint(":", usualPorts[scheme]))
	}
	origin = shorten(origin)
	before, after, isWildcard := strings.Cut(shorten(string(pattern)), "*")
	return origin == before || isWildcard && strings.HasPrefix(origin, before) && strings.HasSuffix(origin, after)
}

// listOr joins names, or returns what stands for the wildcard if they have it.
func listOr[Name ~string](names []Name, wildcard string) string {
	var texts []string
	for _, name := range names {
		if name == "*" {
			return wildcard
		}
		texts = append(texts, string(name))
	}
	return strings.Join(texts, ", ")
}
