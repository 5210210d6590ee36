package ingressnginx

import (
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dlclark/regexp2"
)

// matchLimit stands for PCRE's limit on backtracking.
const matchLimit = time.Second

// compile reads one of nginx's regular expressions, which may look ahead and behind.
func (c *controller) compile(pattern string) (*regexp2.Regexp, error) {
	if c.compiled[pattern] == nil {
		expression, err := regexp2.Compile(pattern, regexp2.RE2)
		if err != nil {
			return nil, err
		}
		expression.MatchTimeout = matchLimit
		c.compiled[pattern] = expression
	}
	return c.compiled[pattern], nil
}

// match returns the whole match and its groups, or nil.
func (c *controller) match(pattern, text string) (groups []string) {
	expression, err := c.compile(pattern)
	if err != nil {
		return nil
	}
	if found, _ := expression.FindStringMatch(text); found != nil {
		for _, group := range found.Groups() {
			groups = append(groups, group.String())
		}
	}
	return groups
}

// locate returns the location for a path, as nginx finds it. lacksSlash says that the client is to ask again with one.
func (s *server) locate(path string) (_ *location, lacksSlash bool) {
	// One location that needs it makes regular expressions of all the paths of its host.
	if s.isRegex {
		for _, l := range s.locations {
			if l.controller.match("(?i)^"+l.path, path) != nil {
				return l, false
			}
		}
	}
	if exact := s.byPath[pathKey{path: path, isExact: true}]; exact != nil {
		return exact, false
	}
	if slashed := s.from(path + "/"); len(slashed) > 0 && slashed[0].path == path+"/" {
		return slashed[0], true
	}
	for prefix := path; ; prefix = prefix[:len(prefix)-1] { // there is always the prefix "/"
		for _, l := range s.from(prefix) {
			if l.path != prefix {
				break
			}
			if !l.isExact {
				return l, false
			}
		}
	}
}

// from returns the locations from the first with a path on, or from where that would be.
func (s *server) from(path string) []*location {
	i, _ := slices.BinarySearchFunc(s.locations, path, (*location).compare)
	return s.locations[i:]
}

// rewritten returns the request's target after rewrite-target.
func (e *exchange) rewritten() string {
	template := e.location.rewriteTarget()
	groups := e.match("(?i)"+e.location.path, e.Request.Path())
	if template == "" || groups == nil {
		return e.Request.Target
	}
	for i, group := range groups {
		groups[i] = (&url.URL{Path: group}).EscapedPath()
	}
	target := e.expand(template, groups)
	_, query, _ := strings.Cut(e.Request.Target, "?")
	switch {
	case query == "" || strings.HasSuffix(template, "?"):
		return strings.TrimSuffix(target, "?")
	case strings.Contains(target, "?"):
		return target + "&" + query
	}
	return target + "?" + query
}

// expand fills in nginx's variables, and the groups of a match.
func (e *exchange) expand(template string, groups []string) string {
	_, query, _ := strings.Cut(e.Request.Target, "?")
	known := map[string]string{
		"scheme": e.Scheme(), "pass_access_scheme": e.scheme, "host": e.Host, "http_host": e.Request.Host, "best_http_host": e.bestHost,
		"request_uri": e.Request.Target, "escaped_request_uri": url.QueryEscape(e.Request.Target), "uri": e.Request.Path(), "args": query,
		"request_method": e.Request.Method, "remote_addr": e.remote.String(), "binary_remote_addr": e.remote.String(),
	}
	return os.Expand(template, func(name string) string {
		value, isKnown := known[name]
		number, err := strconv.Atoi(name)
		switch family, member, _ := strings.Cut(name, "_"); {
		case isKnown:
		case err == nil && number >= 0 && number < len(groups):
			value = groups[number]
		case family == "http":
			value = e.Request.Header.Get(strings.ReplaceAll(member, "_", "-"))
		case family == "cookie":
			value = e.cookie(member)
		case family == "arg":
			parsed, _ := url.ParseQuery(query)
			value = parsed.Get(member)
		case err != nil:
			e.logOnce('W', "starkube does not simulate the variable $"+name+", which is empty here")
		}
		return value
	})
}

func (e *exchange) cookie(name string) string {
	cookie, err := (&http.Request{Header: e.Request.Header}).Cookie(name)
	if err != nil {
		return ""
	}
	return cookie.Value
}
