package ingressnginx

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/starkube/starkube/cluster/internal/guest/proc"
	"github.com/starkube/starkube/cluster/internal/guest/programs/nginx"
)

// denial says why an Ingress's paths answer 503: a guard that cannot be set up must not leave them open.
func (o options) denial() error {
	if o.ingress == nil {
		return nil
	}
	_, err := o.accounts()
	if text := o.text("auth-url"); text != "" && !strings.Contains(text, "://") {
		err = errors.New("could not parse auth-url annotation: url scheme is empty")
	}
	return cmp.Or(o.invalid(denyLocation), err, o.controller.assumeHarmless(o))
}

// accounts returns the lines of the password file for basic authentication, if the Ingress asks for that.
func (o options) accounts() (string, error) {
	if o.text("auth-type") != "basic" {
		return "", nil
	}
	namespace, name, isElsewhere := strings.Cut(o.text("auth-secret"), "/")
	if !isElsewhere {
		namespace, name = o.ingress.Namespace, namespace
	}
	secret, exists := o.controller.secrets.Named(namespace, name)
	switch {
	case name == "":
		return "", errors.New("error reading secret name from annotation: ingress rule without annotations")
	case namespace != o.ingress.Namespace && !o.controller.isOn("allow-cross-namespace-resources", !o.controller.isSince(12)):
		return "", errors.New("cross namespace usage of secrets is not allowed")
	case !exists:
		return "", fmt.Errorf(`unexpected error reading secret %s/%s: no object matching key "%[1]s/%[2]s" in local store`, namespace, name)
	case o.text("auth-secret-type") == "auth-map":
		var lines []string
		for _, user := range slices.Sorted(maps.Keys(secret.Data)) {
			lines = append(lines, user+":"+string(secret.Data[user]))
		}
		return strings.Join(lines, "\n"), nil
	case secret.Data["auth"] == nil:
		return "", fmt.Errorf("the secret %s does not contain a key with value auth", name)
	}
	return string(secret.Data["auth"]), nil
}

// guard returns nil for a request that passes all of the location's checks or, with "satisfy: any", one of them.
func (e *exchange) guard() (refusal *proc.Response) {
	l := e.location
	allowed := cmp.Or(l.text("allowlist-source-range"), l.text("whitelist-source-range"))
	var checks []func() *proc.Response
	if isDenied := inRanges(l.text("denylist-source-range"), e.remote); isDenied || allowed != "" {
		checks = append(checks, func() *proc.Response {
			if !isDenied && inRanges(allowed, e.remote) {
				return nil
			}
			e.logError("access forbidden by rule")
			return e.page(http.StatusForbidden)
		})
	}
	if l.text("auth-type") == "basic" && !strings.HasPrefix(l.path, acmePath) {
		checks = append(checks, e.checkPassword)
		defer e.onward.Header.Del("Authorization")
	}
	if l.text("auth-url") != "" && !strings.HasPrefix(l.path, acmePath) {
		checks = append(checks, e.askAuthService)
	}
	anyWillDo := l.text("satisfy") == "any"
	for _, check := range checks {
		response := check()
		if anyWillDo == (response == nil) {
			return response
		}
		if refusal == nil || refusal.Status == http.StatusForbidden {
			refusal = response
		}
	}
	return refusal
}

func (e *exchange) checkPassword() *proc.Response {
	accounts, _ := e.location.accounts()
	user, password, isGiven := (&http.Request{Header: e.Request.Header}).BasicAuth()
	if isGiven && nginx.HasAccount(accounts, user, password) {
		return nil
	}
	response := e.page(http.StatusUnauthorized)
	response.Header.Set("WWW-Authenticate", `Basic realm="`+e.location.text("auth-realm")+`"`)
	return response
}

func (e *exchange) askAuthService() *proc.Response {
	l := e.location
	answer, err := e.callAuthService()
	switch {
	case err != nil:
		e.logError("auth request to %s failed: %v", l.text("auth-url"), err)
		return e.page(http.StatusInternalServerError)
	case answer.Status/100 == 2:
		for _, name := range splitList(l.text("auth-response-headers")) {
			setHeaders(e.onward.Header, map[string]string{name: answer.Header.Get(name)})
		}
		if cookie := answer.Header.Get("Set-Cookie"); cookie != "" {
			e.extra.Add("Set-Cookie", cookie)
		}
		return nil
	case answer.Status == http.StatusUnauthorized && l.text("auth-signin") != "":
		return e.redirect(http.StatusFound, e.signInURL())
	case answer.Status == http.StatusUnauthorized, answer.Status == http.StatusForbidden:
		response := e.page(answer.Status)
		setHeaders(response.Header, map[string]string{"WWW-Authenticate": answer.Header.Get("WWW-Authenticate")})
		return response
	}
	e.logError("auth request unexpected status: %d", answer.Status)
	return e.page(http.StatusInternalServerError)
}

// callAuthService sends the client's headers, and no body.
func (e *exchange) callAuthService() (*proc.Response, error) {
	call, err := proc.NewCall(cmp.Or(e.location.text("auth-method"), http.MethodGet), e.expand(e.location.text("auth-url"), nil))
	if err != nil {
		return nil, err
	}
	call.Host = call.Location.Hostname()
	if _, err := netip.ParseAddr(call.Host); err != nil {
		// nginx has a resolver of its own, which knows no search path. So a Service needs its full name.
		call.Location.Host = strings.TrimSuffix(call.Host, ".") + "."
	}
	maps.Copy(call.Header, e.Request.Header)
	setHeaders(call.Header, map[string]string{
		"X-Request-Id": e.id, "X-Real-Ip": e.remote.String(), "X-Forwarded-For": e.remote.String(),
		"X-Original-Url": e.Request.URL(), "X-Original-Method": e.Request.Method, "X-Auth-Request-Redirect": e.Request.Target,
		"Content-Length": "", "X-Forwarded-Proto": "", "X-Sent-From": "nginx-ingress-controller",
	})
	bodiless := *e.Request
	bodiless.Body = nil
	return e.process.Relay(e.Client, &bodiless, call)
}

// signInURL adds where the client wanted to go, unless the annotation has a parameter for that.
func (e *exchange) signInURL() string {
	to, parameter := e.location.text("auth-signin"), cmp.Or(e.location.text("auth-signin-redirect-param"), "rd")
	_, query, hasQuery := strings.Cut(to, "?")
	if parsed, _ := url.ParseQuery(query); parsed.Get(parameter) == "" {
		separator := "?"
		if hasQuery {
			separator = "&"
		}
		to += separator + parameter + "=$pass_access_scheme://$http_host$escaped_request_uri"
	}
	return e.expand(to, nil)
}
