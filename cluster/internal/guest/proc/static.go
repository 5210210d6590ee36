package proc

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/starkube/starkube/cluster/internal/guest/files"
)

// RequestCost is the CPU time that a web server spends on a request.
const RequestCost = 2 * time.Millisecond

// contentTypes is fixed, because Go's own table is read from the host.
var contentTypes = map[string]string{
	".html": "text/html", ".htm": "text/html", ".txt": "text/plain", ".css": "text/css", ".js": "application/javascript",
	".json": "application/json", ".xml": "text/xml", ".svg": "image/svg+xml", ".png": "image/png", ".jpg": "image/jpeg",
}

// Served accounts for the work of answering a client's request.
func (p *Process) Served(client *Process, request *Request, cost time.Duration) {
	if !request.IsProbe() {
		p.Machine.Work(cost * client.thinning())
	}
}

// Path is the request's path, decoded and without "..". A final slash is kept.
func (r *Request) Path() string {
	raw, _, _ := strings.Cut(r.Target, "?")
	if decoded, err := url.PathUnescape(raw); err == nil {
		raw = decoded
	}
	if clean := path.Clean("/" + raw); clean == "/" || !strings.HasSuffix(raw, "/") {
		return clean
	}
	return path.Clean("/"+raw) + "/"
}

// ServeFile answers as a web server does when the path asked for is a file or a folder.
// It leaves the page of an error to its caller, and
// returns the cause: files.ErrIsDir is a folder without an index.
func (p *Process) ServeFile(asked, name string, indexes ...string) (*Response, error) {
	now := p.Machine.Clock.Now()
	info, err := p.Machine.Files.Stat(name)
	if err == nil && info.Mode.IsDir() && !strings.HasSuffix(asked, "/") {
		response := NewResponse(http.StatusMovedPermanently, "text/html", "", now)
		response.Header.Set("Location", asked+"/")
		return response, nil
	}
	for _, index := range indexes {
		if found, missing := p.Machine.Files.Stat(path.Join(name, index)); info.Mode.IsDir() && missing == nil {
			name, info = path.Join(name, index), found
		}
	}
	var data []byte
	if err == nil {
		var file io.Reader
		if file, err = p.Machine.Files.Open(name, 0, 0); err == nil {
			data, err = io.ReadAll(io.LimitReader(file, files.MaxVolumeSize))
		}
	}
	switch {
	case errors.Is(err, fs.ErrPermission) || errors.Is(err, files.ErrIsDir):
		return NewResponse(http.StatusForbidden, "text/html", "", now), err
	case err != nil:
		return NewResponse(http.StatusNotFound, "text/html", "", now), err
	}
	response := NewResponse(http.StatusOK, cmp.Or(contentTypes[path.Ext(name)], "application/octet-stream"), string(data), now)
	response.Header.Set("Last-Modified", info.ModTime.Format(http.TimeFormat))
	return response, nil
}

// SetBody replaces the response's body.
func (r *Response) SetBody(body string) {
	r.Body = []byte(body)
	r.Header.Set("Content-Length", strconv.Itoa(len(body)))
}

// LogTime is the time as an access log has it.
func LogTime(t time.Time) string { return t.Format("02/Jan/2006:15:04:05 -0700") }
