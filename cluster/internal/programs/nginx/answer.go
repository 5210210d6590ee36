package nginx

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/starkube/starkube/cluster/internal/files"
	"github.com/starkube/starkube/cluster/internal/proc"
	"github.com/starkube/starkube/cluster/internal/shell"
)

// exchange is one request being answered.
type exchange struct {
	*master
	at         netip.AddrPort
	client     *proc.Process
	connection *proc.Connection
	request    *proc.Request
}

// ErrorPage is nginx's own page for a status.
func ErrorPage(status int, signature string, now time.Time) *proc.Response {
	title := fmt.Sprintf("%d %s", status, proc.Reason(status))
	return proc.NewResponse(status, "text/html", "<html>\r\n<head><title>"+title+"</title></head>\r\n<body>\r\n<center><h1>"+title+
		"</h1></center>\r\n<hr><center>"+signature+"</center>\r\n</body>\r\n</html>\r\n", now)
}

func (e *exchange) errorPage(status int) *proc.Response {
	return ErrorPage(status, e.version, e.Machine.Clock.Now())
}

func (m *master) answer(e *exchange) *proc.Response {
	request := e.request
	if request.TLS && !m.site.secure[e.at] {
		return nil
	}
	m.Served(e.client, request, proc.RequestCost)
	server := e.server()
	location := cmp.Or(locate(server, request.Path()), server)
	response := e.errorPage(http.StatusBadRequest)
	if request.Method != "" && request.TLS == m.site.secure[e.at] {
		response = e.respond(server, location)
	}
	response.Header.Set("Server", m.version)
	response.Header.Set("Connection", cmp.Or(request.Header.Get("Connection"), "keep-alive"))
	for block := location; block != nil; block = block.parent {
		for _, d := range block.all("add_header") {
			if len(d.args) > 1 && (response.Status < http.StatusBadRequest || len(d.args) > 2) {
				response.Header.Set(d.args[0], e.expand(d.args[1]))
			}
		}
	}
	if request.Method == http.MethodHead {
		response.Body = nil
	}
	e.logAccess(location.setting("access_log", "/dev/stdout")[0], response)
	return response
}

func (e *exchange) logAccess(file string, response *proc.Response) {
	request := e.request
	line := fmt.Sprintf("%v - - [%s] \"%s %s HTTP/1.1\" %d %d %q %q %q\n", e.connection.From, proc.LogTime(e.Machine.Clock.Now()), request.Method, request.Target,
		response.Status, len(response.Body), cmp.Or(request.Header.Get("Referer"), "-"), cmp.Or(request.Header.Get("User-Agent"), "-"),
		cmp.Or(request.Header.Get("X-Forwarded-For"), "-"))
	if file == "off" {
		return
	}
	if info, _ := e.Machine.Files.Lstat(file); info.Target == "/dev/stdout" {
		file = info.Target
	}
	if log, err := e.Open(file, os.O_WRONLY|os.O_CREATE|os.O_APPEND); err == nil {
		_, _ = log.Write([]byte(line))
		_ = log.Close()
	}
}

func (e *exchange) host() string { return strings.ToLower(strings.Split(e.request.Host, ":")[0]) }

func (e *exchange) server() *directive {
	servers := e.site.servers[e.at]
	named := slices.IndexFunc(servers, func(server *directive) bool {
		return slices.ContainsFunc(server.own("server_name"), func(name string) bool { return shell.Match(name, e.host()) })
	})
	return servers[max(named, 0)]
}

// locate picks a location: an exact one, or else the first regular expression, or else the longest prefix.
func locate(server *directive, path string) (longest *directive) {
	var matched *directive
	for _, d := range server.all("location") {
		switch modifier, pattern := d.args[0], d.args[len(d.args)-1]; {
		case modifier == "=" && pattern == path:
			return d
		case modifier == "~" || modifier == "~*":
			if matches, _ := regexp.MatchString(map[string]string{"~*": "(?i)"}[modifier]+pattern, path); matches && matched == nil {
				matched = d
			}
		case modifier != "=" && strings.HasPrefix(path, pattern) && (longest == nil || len(pattern) > len(longest.args[len(longest.args)-1])):
			longest = d
		}
	}
	if longest != nil && longest.args[0] == "^~" {
		return longest
	}
	return cmp.Or(matched, longest)
}

func (e *exchange) respond(server, location *directive) *proc.Response {
	for _, block := range []*directive{server, location} {
		if args := block.own("return"); args != nil {
			return e.literal(location, args)
		}
	}
	if target := location.own("proxy_pass"); target != nil {
		return e.proxy(location, target[0])
	}
	if method := e.request.Method; method != http.MethodGet && method != http.MethodHead {
		return e.errorPage(http.StatusMethodNotAllowed)
	}
	return e.static(location)
}

func (e *exchange) literal(location *directive, args []string) *proc.Response {
	status, err := strconv.Atoi(args[0])
	if err != nil {
		status, args = http.StatusFound, []string{"", args[0]}
	}
	switch {
	case len(args) > 1 && status/100 == 3:
		response := e.errorPage(status)
		response.Header.Set("Location", e.expand(args[1]))
		return response
	case len(args) == 1 && status >= http.StatusMultipleChoices:
		return e.errorPage(status)
	}
	return proc.NewResponse(status, location.setting("default_type", "text/plain")[0], e.expand(append(args[1:len(args):len(args)], "")[0]), e.Machine.Clock.Now())
}

func (e *exchange) expand(text string) string {
	return os.Expand(text, func(name string) string {
		if header, ok := strings.CutPrefix(name, "http_"); ok && header != "host" {
			return e.request.Header.Get(strings.ReplaceAll(header, "_", "-"))
		}
		_, query, _ := strings.Cut(e.request.Target, "?")
		return map[string]string{
			"hostname": e.Machine.Hostname, "host": e.host(), "http_host": e.request.Host, "uri": e.request.Path(), "request_uri": e.request.Target, "args": query,
			"request_method": e.request.Method, "scheme": strings.Split(e.request.URL(), ":")[0], "nginx_version": strings.TrimPrefix(e.version, "nginx/"),
			"remote_addr": e.connection.From.String(), "proxy_add_x_forwarded_for": e.connection.From.String(),
			"server_addr": e.connection.To.Addr().String(), "server_port": strconv.Itoa(int(e.at.Port())),
		}[name]
	})
}

func (e *exchange) static(location *directive) *proc.Response {
	fileOf := func(path string) string {
		if alias := location.own("alias"); alias != nil && len(location.args) > 0 {
			return alias[0] + strings.TrimPrefix(path, location.args[len(location.args)-1])
		}
		return location.setting("root", "/etc/nginx/html")[0] + path
	}
	name, candidates := fileOf(e.request.Path()), location.own("try_files")
	for i, candidate := range candidates {
		if status, err := strconv.Atoi(strings.TrimPrefix(candidate, "=")); err == nil {
			return e.errorPage(status)
		}
		name = fileOf(e.expand(candidate))
		if info, err := e.Stat(name); err == nil && info.Mode.IsDir() == strings.HasSuffix(candidate, "/") || i == len(candidates)-1 {
			break
		}
	}
	response, err := e.ServeFile(e.request, name, location.setting("index", "index.html")...)
	switch {
	case errors.Is(err, files.ErrIsDir):
		e.logError("directory index of %q is forbidden", name)
	case err != nil:
		e.logError("open() %q failed (%d: %v)", name, map[int]int{http.StatusNotFound: 2, http.StatusForbidden: 13}[response.Status], err)
	case response.Status == http.StatusOK:
		return response
	}
	page := e.errorPage(response.Status)
	if moved := response.Redirect(); moved != "" {
		page.Header.Set("Location", strings.TrimSuffix(e.request.URL(), e.request.Target)+moved)
	}
	return page
}

func (e *exchange) logError(format string, args ...any) {
	e.log("error", "*1 %s, client: %v, server: localhost, request: \"%s %s HTTP/1.1\", host: %q",
		fmt.Sprintf(format, args...), e.connection.From, e.request.Method, e.request.Target, e.request.Host)
}

func (e *exchange) proxy(location *directive, target string) *proc.Response {
	call, err := proc.NewCall(e.request.Method, e.expand(target))
	if err != nil {
		return e.errorPage(http.StatusInternalServerError)
	}
	if backends := e.site.backends[call.Location.Host]; len(backends) > 0 {
		if e.turns == nil {
			e.turns = map[string]int{}
		}
		call.To = backends[e.turns[call.Location.Host]%len(backends)]
		e.turns[call.Location.Host]++
	}
	if call.Location.Path == "" || len(location.args) == 0 {
		call.Target = e.request.Target
	} else if !strings.Contains(target, "$") {
		call.Target += strings.TrimPrefix(e.request.Target, location.args[len(location.args)-1])
	}
	for name, values := range e.request.Header {
		call.SetHeader(name, values...)
	}
	for _, d := range slices.Concat(location.parent.all("proxy_set_header"), location.all("proxy_set_header")) {
		if len(d.args) == 2 {
			call.SetHeader(d.args[0], e.expand(d.args[1]))
		}
	}
	response, err := e.Relay(e.client, e.request, call)
	if err == nil {
		return response
	}
	e.logError("connect() failed (%v) while connecting to upstream", err)
	return e.errorPage(proc.GatewayStatus(err))
}
