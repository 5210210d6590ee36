package nginx

import (
	"cmp"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

// maxValue keeps a configuration that doubles a variable from taking all memory.
const maxValue = 1 << 16

func (e *exchange) set(name, value string) {
	if e.variables == nil {
		e.variables = map[string]string{}
	}
	e.variables[name] = value[:min(len(value), maxValue)]
}

func (e *exchange) expand(text string) string { return os.Expand(text, e.variable) }

func (e *exchange) host() string { return strings.ToLower(strings.Split(e.request.Host, ":")[0]) }

func (e *exchange) scheme() string {
	if e.request.TLS {
		return "https"
	}
	return "http"
}

func (e *exchange) variable(name string) string {
	if value, isSet := e.variables[name]; isSet {
		return value
	}
	request, now := e.request, e.Machine.Clock.Now()
	switch family, key, _ := strings.Cut(name, "_"); {
	case name == "http_host":
		return request.Host
	case family == "http":
		return request.Header.Get(strings.ReplaceAll(key, "_", "-"))
	case family == "arg":
		return valueIn(strings.Split(e.query, "&"), key)
	case family == "cookie":
		return valueIn(strings.Split(request.Header.Get("Cookie"), "; "), key)
	}
	switch name {
	case "hostname":
		return e.Machine.Hostname
	case "host":
		return e.host()
	case "server_name":
		return e.location.setting("server_name", "")[0]
	case "uri", "document_uri":
		return e.uri
	case "args", "query_string":
		return e.query
	case "is_args":
		return "?"[:min(len(e.query), 1)]
	case "request":
		return request.Method + " " + request.Target + " HTTP/1.1"
	case "request_uri":
		return request.Target
	case "request_method":
		return request.Method
	case "request_filename":
		return e.fileOf(e.uri)
	case "request_time":
		return "0.000"
	case "server_protocol":
		return "HTTP/1.1"
	case "scheme":
		return e.scheme()
	case "nginx_version":
		return strings.TrimPrefix(e.version, "nginx/")
	case "remote_addr":
		return e.connection.From.String()
	case "remote_user":
		user, _, _ := (&http.Request{Header: request.Header}).BasicAuth()
		return user
	case "proxy_add_x_forwarded_for":
		return strings.TrimPrefix(request.Header.Get("X-Forwarded-For")+", "+e.connection.From.String(), ", ")
	case "server_addr":
		return e.connection.To.Addr().String()
	case "server_port":
		return strconv.Itoa(int(e.at.Port()))
	case "time_local":
		return proc.LogTime(now)
	case "time_iso8601":
		return now.Format("2006-01-02T15:04:05-07:00")
	case "msec":
		return strconv.FormatFloat(float64(now.UnixMilli())/float64(time.Second/time.Millisecond), 'f', 3, 64)
	}
	return e.mapped(name)
}

func valueIn(pairs []string, key string) string {
	for _, pair := range pairs {
		if value, found := strings.CutPrefix(pair, key+"="); found {
			return value
		}
	}
	return ""
}

// mapped works out a variable that a map defines: by an equal key, or else the first regular expression, or else the default.
func (e *exchange) mapped(name string) string {
	table := e.site.maps["$"+name]
	if table == nil {
		return ""
	}
	e.set(name, "") // a map may refer to itself
	source := e.expand(table.args[0])
	chosen := table.own(cmp.Or(source, `""`))
	if source == "" && chosen == nil {
		chosen = table.own("''")
	}
	for _, entry := range table.block {
		pattern, isExpression := strings.CutPrefix(entry.name, "~")
		pattern, folds := strings.CutPrefix(pattern, "*")
		if chosen == nil && isExpression && e.matches(map[bool]string{true: "~*"}[folds], pattern, source) {
			chosen = entry.args
		}
	}
	e.set(name, e.expand(cmp.Or(strings.Join(chosen, ""), strings.Join(table.own("default"), ""))))
	return e.variables[name]
}
