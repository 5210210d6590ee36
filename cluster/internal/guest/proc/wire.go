package proc

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// headerOrder is that of the usual servers. Any other header follows these, by name.
var headerOrder = []string{"Server", "Date", "Content-Type", "Content-Length", "Last-Modified", "Connection", "Location"}

// NewResponse returns a response with the headers that every server sends.
func NewResponse(status int, contentType, body string, now time.Time) *Response {
	return &Response{Status: status, Body: []byte(body), Header: http.Header{
		"Date": {now.Format(http.TimeFormat)}, "Content-Type": {contentType}, "Content-Length": {strconv.Itoa(len(body))},
	}}
}

// StatusLine is the first line of the response, without its line break.
func (r *Response) StatusLine() string {
	return strings.TrimSpace(fmt.Sprintf("HTTP/1.1 %d %s", r.Status, Reason(r.Status)))
}

// Reason is the phrase that follows a status, as nginx has it.
func Reason(status int) string {
	switch status {
	case http.StatusFound:
		return "Moved Temporarily"
	case http.StatusMethodNotAllowed:
		return "Not Allowed"
	case http.StatusServiceUnavailable:
		return "Service Temporarily Unavailable"
	case http.StatusGatewayTimeout:
		return "Gateway Time-out"
	}
	return http.StatusText(status)
}

// Head is the status line, the headers and the empty line, each after a prefix.
func (r *Response) Head(prefix, lineBreak string) string {
	return head(r.StatusLine(), r.Header, prefix, lineBreak)
}

// Head is the request line, the headers and the empty line, each after a prefix.
func (r *Request) Head(prefix, lineBreak string) string {
	return head(r.Method+" "+r.Target+" HTTP/1.1"+lineBreak+prefix+"Host: "+r.Host, r.Header, prefix, lineBreak)
}

func head(first string, header http.Header, prefix, lineBreak string) string {
	lines := []string{first}
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(header)), func(name string) bool { return slices.Contains(headerOrder, name) })
	for _, name := range append(slices.Clip(headerOrder), others...) {
		for _, value := range header[name] {
			lines = append(lines, name+": "+value)
		}
	}
	return prefix + strings.Join(append(lines, ""), lineBreak+prefix) + lineBreak
}

// Redirect is where the response sends the client next, or "".
func (r *Response) Redirect() string {
	if r.Status/100 != 3 {
		return ""
	}
	return r.Header.Get("Location")
}
