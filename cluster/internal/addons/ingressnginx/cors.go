package ingressnginx

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

const (
	corsMethods = "GET, PUT, POST, DELETE, PATCH, OPTIONS"
	corsHeaders = "DNT,Keep-Alive,User-Agent,X-Requested-With,If-Modified-Since,Cache-Control,Content-Type,Range,Authorization"
	corsMaxAge  = "1728000"
)

// cors adds its headers to any response for an allowed origin, and answers OPTIONS itself.
func (e *exchange) cors() *proc.Response {
	l := e.location
	if !l.isTrue("enable-cors") {
		return nil
	}
	origin := e.Request.Header.Get("Origin")
	isOrigin := func(allowed string) bool {
		pattern := strings.Replace(regexp.QuoteMeta(allowed), `\*`, `[A-Za-z0-9-]+`, 1)
		return (allowed == "null" || strings.Contains(allowed, "://")) && e.match("(?i)"+pattern+"$", origin) != nil
	}
	if allowed := splitList(cmp.Or(l.text("cors-allow-origin"), "*")); slices.Contains(allowed, "*") {
		origin = "*"
	} else if !slices.ContainsFunc(allowed, isOrigin) {
		return nil
	}
	setHeaders(e.extra, map[string]string{
		"Access-Control-Allow-Origin":   origin,
		"Access-Control-Allow-Methods":  cmp.Or(l.text("cors-allow-methods"), corsMethods),
		"Access-Control-Allow-Headers":  cmp.Or(l.text("cors-allow-headers"), corsHeaders),
		"Access-Control-Expose-Headers": l.text("cors-expose-headers"),
		"Access-Control-Max-Age":        cmp.Or(l.text("cors-max-age"), corsMaxAge),
	})
	if l.text("cors-allow-credentials") == "" || l.isTrue("cors-allow-credentials") {
		e.extra.Set("Access-Control-Allow-Credentials", "true")
	}
	if e.Request.Method != http.MethodOptions {
		return nil
	}
	return proc.NewResponse(http.StatusNoContent, "text/plain charset=UTF-8", "", e.env.Clock.Now())
}
