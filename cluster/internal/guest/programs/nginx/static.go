package nginx

import (
	"errors"
	"fmt"
	"html"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/starkube/starkube/cluster/internal/guest/files"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

func (e *exchange) fileOf(path string) string {
	if alias := e.location.own("alias"); alias != nil && len(e.location.args) > 0 {
		return alias[0] + strings.TrimPrefix(path, e.location.args[len(e.location.args)-1])
	}
	return e.location.setting("root", "/etc/nginx/html")[0] + path
}

// tryFiles goes on with the first candidate that exists. The last is a status, or where to redirect internally.
func (e *exchange) tryFiles() *proc.Response {
	candidates := e.location.own("try_files")
	for i, candidate := range candidates {
		path := e.expand(candidate)
		switch status, err := strconv.Atoi(strings.TrimPrefix(candidate, "=")); {
		case err == nil:
			return e.errorPage(status)
		case i == len(candidates)-1:
			e.moveTo(path)
			return nil
		}
		if info, err := e.Stat(e.fileOf(path)); err == nil && info.Mode.IsDir() == strings.HasSuffix(candidate, "/") {
			if e.uri = path; info.Mode.IsDir() {
				e.uri = path[:len(path)-1]
			}
			break
		}
	}
	return nil
}

func (e *exchange) static() *proc.Response {
	name := e.fileOf(e.uri)
	response, err := e.ServeFile(e.uri, name, e.location.setting("index", "index.html")...)
	switch {
	case errors.Is(err, files.ErrIsDir) && e.location.setting("autoindex", "off")[0] == "on":
		return e.listing(name)
	case errors.Is(err, files.ErrIsDir):
		e.logError("directory index of %q is forbidden", name)
	case err != nil:
		e.logError("open() %q failed (%d: %v)", name, map[int]int{http.StatusNotFound: 2, http.StatusForbidden: 13}[response.Status], err)
	case response.Redirect() != "":
		return e.redirect(response.Status, response.Redirect())
	default:
		response.Header.Set("Accept-Ranges", "bytes")
		return response
	}
	return e.errorPage(response.Status)
}

func (e *exchange) listing(folder string) *proc.Response {
	var page strings.Builder
	fmt.Fprintf(&page, "<html>\r\n<head><title>Index of %s</title></head>\r\n<body>\r\n<h1>Index of %[1]s</h1><hr><pre><a href=\"../\">../</a>\r\n", html.EscapeString(e.uri))
	names, _ := e.Machine.Files.ReadDir(folder)
	for _, folders := range []bool{true, false} {
		for _, name := range names {
			info, err := e.Stat(folder + "/" + name)
			if err != nil || name[0] == '.' || info.Mode.IsDir() != folders {
				continue
			}
			size := strconv.FormatInt(info.Size, 10)
			if folders {
				name, size = name+"/", "-"
			}
			fmt.Fprintf(&page, "<a href=\"%s\">%[1]s</a>%s %s %19s\r\n", html.EscapeString(name), strings.Repeat(" ", max(50-len(name), 0)), info.ModTime.Format("02-Jan-2006 15:04"), size)
		}
	}
	return proc.NewResponse(http.StatusOK, "text/html", page.String()+"</pre><hr></body>\r\n</html>\r\n", e.Machine.Clock.Now())
}

// readFile costs the server no time, since it runs on a client's task.
func (e *exchange) readFile(name string) (string, error) {
	file, err := e.Machine.Files.Open(name, 0, 0)
	if err != nil {
		return "", err
	}
	data, err := io.ReadAll(io.LimitReader(file, maxValue))
	return string(data), err
}
