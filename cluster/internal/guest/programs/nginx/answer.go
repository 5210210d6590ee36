package nginx

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/starkube/starkube/cluster/internal/guest/proc"
	"github.com/starkube/starkube/cluster/internal/guest/shell"
)

// maxMoves ends a circle of internal redirects.
const maxMoves = 10

// exchange is one request being answered.
type exchange struct {
	*master
	at         netip.AddrPort
	client     *proc.Process
	connection *proc.Connection
	request    *proc.Request

	// location is the block that applies to uri and query, which start as the request's own.
	location   *directive
	uri, query string
	// rewritten says that they have changed, and moved that the location has to be found again.
	rewritten, moved bool
	variables        map[string]string
	// ownPage is the latest of nginx's own pages, which error_page may replace.
	ownPage *proc.Response
}

// ErrorPage is nginx's own page for a status.
func ErrorPage(status int, signature string, now time.Time) *proc.Response {
	title := fmt.Sprintf("%d %s", status, proc.Reason(status))
	if status == http.StatusFound {
		title = "302 Found" // unlike its status line
	}
	return proc.NewResponse(status, "text/html", "<html>\r\n<head><title>"+title+"</title></head>\r\n<body>\r\n<center><h1>"+title+
		"</h1></center>\r\n<hr><center>"+signature+"</center>\r\n</body>\r\n</html>\r\n", now)
}

func (e *exchange) errorPage(status int) *proc.Response {
	e.ownPage = ErrorPage(status, e.signature(), e.Machine.Clock.Now())
	return e.ownPage
}

func (e *exchange) signature() string {
	if e.location.setting("server_tokens", "on")[0] == "off" {
		return "nginx"
	}
	return e.version
}

func (m *master) answer(e *exchange) *proc.Response {
	request := e.request
	if request.TLS && !m.site.secure[e.at] {
		return proc.PlainServer
	}
	m.Served(e.client, request, proc.RequestCost)
	m.requests++
	server := e.server()
	e.location, e.uri = server, request.Path()
	_, e.query, _ = strings.Cut(request.Target, "?")
	var response *proc.Response
	if request.Method == "" || request.TLS != m.site.secure[e.at] {
		response = e.errorPage(http.StatusBadRequest)
	} else if response, _ = e.script(server); response == nil {
		response = e.dispatch(server, request.Method)
	}
	response = e.replaceErrorPage(server, response)
	response.Header.Set("Server", e.signature())
	response.Header.Set("Connection", cmp.Or(request.Header.Get("Connection"), "keep-alive"))
	for _, d := range e.location.inherited("add_header") {
		if response.Status < http.StatusBadRequest || len(d.args) > 2 {
			response.Header.Set(d.args[0], e.expand(d.args[1]))
		}
	}
	if request.Method == http.MethodHead {
		response.Body = nil
	}
	e.logAccess(response)
	return response
}

// moveTo is an internal redirect, to a path or to a named location.
func (e *exchange) moveTo(target string) {
	if e.moved = true; strings.HasPrefix(target, "@") {
		e.set("@", target)
		return
	}
	e.uri, e.query, _ = strings.Cut(target[:min(len(target), maxValue)], "?")
	e.rewritten = true
}

// dispatch finds the location and lets it respond, again after each internal redirect.
func (e *exchange) dispatch(server *directive, method string) *proc.Response {
	for range maxMoves {
		e.location, e.moved = cmp.Or(e.locate(server, cmp.Or(e.variables["@"], e.uri)), server), false
		delete(e.variables, "@")
		if response := e.respond(server, method); response != nil {
			return response
		}
	}
	e.logError("rewrite or internal redirection cycle while processing %q", e.uri)
	return e.errorPage(http.StatusInternalServerError)
}

func (e *exchange) replaceErrorPage(server *directive, response *proc.Response) *proc.Response {
	if response != e.ownPage {
		return response
	}
	for _, d := range e.location.inherited("error_page") {
		if !slices.Contains(d.args, strconv.Itoa(response.Status)) {
			continue
		}
		target, change := e.expand(d.args[len(d.args)-1]), d.args[len(d.args)-2]
		if strings.Contains(target, "://") {
			return e.redirect(http.StatusFound, target)
		}
		e.moveTo(target)
		page := e.dispatch(server, http.MethodGet)
		if status, err := strconv.Atoi(strings.TrimPrefix(change, "=")); err == nil && page != e.ownPage {
			page.Status = map[bool]int{true: status, false: response.Status}[change[0] == '=']
		}
		return page
	}
	return response
}

func (e *exchange) server() *directive {
	servers := e.site.servers[e.at]
	named := slices.IndexFunc(servers, func(server *directive) bool {
		return slices.ContainsFunc(server.own("server_name"), func(name string) bool { return shell.Match(name, e.host()) })
	})
	return servers[max(named, 0)]
}

// locate picks a location: an exact one, or else the first regular expression, or else the longest prefix.
func (e *exchange) locate(block *directive, path string) (longest *directive) {
	var matched *directive
	for _, d := range block.all("location") {
		switch modifier, pattern := d.args[0], d.args[len(d.args)-1]; {
		case modifier == "=" && pattern == path:
			return d
		case modifier == "~" || modifier == "~*":
			if matched == nil && e.matches(modifier, pattern, path) {
				matched = d
			}
		case modifier != "=" && strings.HasPrefix(path, pattern) && (longest == nil || len(pattern) > len(longest.args[len(longest.args)-1])):
			longest = d
		}
	}
	if longest == nil {
		return matched
	}
	if nested := e.locate(longest, path); nested != nil || longest.args[0] == "^~" {
		return cmp.Or(nested, longest)
	}
	return cmp.Or(matched, longest)
}

// respond returns nil after an internal redirect.
func (e *exchange) respond(server *directive, method string) *proc.Response {
	if e.location != server {
		if response, _ := e.script(e.location); response != nil || e.moved {
			return response
		}
	}
	if response := cmp.Or(e.guard(), e.tryFiles()); response != nil || e.moved {
		return response
	}
	switch target := e.location.own("proxy_pass"); {
	case target != nil:
		return e.proxy(e.location, target[0])
	case len(e.location.all("stub_status")) > 0:
		return proc.NewResponse(http.StatusOK, "text/plain", fmt.Sprintf("Active connections: 1 \nserver accepts handled requests\n %d %[1]d %[1]d \n"+
			"Reading: 0 Writing: 1 Waiting: 0 \n", e.requests), e.Machine.Clock.Now())
	case method != http.MethodGet && method != http.MethodHead:
		return e.errorPage(http.StatusMethodNotAllowed)
	}
	return e.static()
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
	} else if !e.lookUp(call) {
		return e.errorPage(http.StatusBadGateway)
	}
	asked := e.request.Target
	if e.rewritten {
		asked = strings.TrimSuffix(e.uri+"?"+e.query, "?")
	}
	if call.Location.Path == "" || len(location.args) == 0 {
		call.Target = asked
	} else if !strings.Contains(target, "$") {
		call.Target += strings.TrimPrefix(asked, location.args[len(location.args)-1])
	}
	for name, values := range e.request.Header {
		call.SetHeader(name, values...)
	}
	for _, d := range location.inherited("proxy_set_header") {
		call.SetHeader(d.args[0], e.expand(d.args[1]))
	}
	response, err := e.Relay(e.client, e.request, call)
	if err == nil {
		return response
	}
	e.logError("connect() failed (%v) while connecting to upstream", err)
	return e.errorPage(proc.GatewayStatus(err))
}

// lookUp resolves a host that a variable has named. nginx asks only its own resolver, which knows no search domains.
func (e *exchange) lookUp(call *proc.Call) bool {
	host := call.Location.Hostname()
	if _, err := netip.ParseAddr(host); err == nil {
		return true
	}
	if e.location.setting("resolver") == nil {
		e.logError("no resolver defined to resolve %s", host)
		return false
	}
	call.Location.Host = net.JoinHostPort(strings.TrimSuffix(host, ".")+".", strconv.Itoa(int(call.To.Port())))
	return true
}
