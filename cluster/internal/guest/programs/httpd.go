package programs

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"path"
	"strings"

	"github.com/starkube/starkube/cluster/internal/guest/files"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

// httpd is BusyBox's. Without -f it leaves a child to serve, and returns.
var httpd = withOptions("f v p= h=", func(p *proc.Process, o options, _ []string) int {
	home := p.Path(cmp.Or(o.get("h"), "."))
	if _, err := p.Machine.Files.ReadDir(home); err != nil {
		return cannot(p, "change directory to", o.get("h"), err)
	}
	serve := func(p *proc.Process) int {
		status := listen(p, cmp.Or(o.get("p"), "80"), func(client *proc.Process, connection *proc.Connection, request *proc.Request) *proc.Response {
			if request.TLS {
				return proc.PlainServer
			}
			p.Served(client, request, proc.RequestCost)
			response, err := p.ServeFile(request.Path(), path.Join(home, request.Path()), "index.html")
			if request.Method != http.MethodGet && request.Method != http.MethodHead {
				response.Status = http.StatusNotImplemented
				response.SetBody("<HTML><HEAD><TITLE>501 Not Implemented</TITLE></HEAD>\n<BODY><H1>501 Not Implemented</H1>\nThe requested method is not recognized\n</BODY></HTML>\n")
			} else if err != nil {
				response.Status = http.StatusNotFound
				response.SetBody("<HTML><HEAD><TITLE>404 Not Found</TITLE></HEAD>\n<BODY><H1>404 Not Found</H1>\nThe requested URL was not found\n</BODY></HTML>\n")
			}
			if peer := fmt.Sprintf("[::ffff:%v]:%d:", connection.From, 32768+p.Machine.Chance.Below(28000)); o.has("v") {
				if len(o["v"]) > 1 {
					fmt.Fprintf(p.Stderr, "%s url:%s\n", peer, request.Path())
				}
				fmt.Fprintf(p.Stderr, "%s response:%d\n", peer, response.Status)
			}
			return response
		})
		if status != 0 {
			return status
		}
		return p.Idle(p.Deadline(0), 0)
	}
	if o.has("f") {
		return serve(p)
	}
	return p.Daemonize(serve)
})

func apache(p *proc.Process) int {
	const home = "/usr/local/apache2"
	port, pidFile := "80", home+"/logs/httpd.pid"
	config, _ := p.ReadFile(home + "/conf/httpd.conf")
	for line := range strings.Lines(string(config)) {
		if fields := strings.Fields(line); len(fields) == 2 && fields[0] == "Listen" {
			port = fields[1]
		} else if len(fields) == 2 && fields[0] == "PidFile" {
			pidFile = strings.Trim(fields[1], `"`)
		}
	}
	if err := p.CheckWritable(pidFile); err != nil {
		fmt.Fprintf(p.Stderr, "[core:error] (%d)%v: AH00099: could not create %s\n", proc.Errno(err), err, pidFile)
		fmt.Fprintf(p.Stderr, "[core:error] AH00100: httpd: could not log pid to file %s\n", pidFile)
		return 1
	}
	if listen(p, port, func(client *proc.Process, connection *proc.Connection, request *proc.Request) *proc.Response {
		if request.TLS {
			return proc.PlainServer
		}
		p.Served(client, request, proc.RequestCost)
		response, err := p.ServeFile(request.Path(), path.Join(home, "htdocs", request.Path()), "index.html")
		if errors.Is(err, files.ErrIsDir) {
			names, _ := p.Machine.Files.ReadDir(path.Join(home, "htdocs", request.Path()))
			response.Status = http.StatusOK
			response.SetBody(fmt.Sprintf("<html><body><h1>Index of %s</h1>\n%s\n</body></html>\n", request.Path(), strings.Join(names, "<br>\n")))
		} else if err != nil {
			response.SetBody(fmt.Sprintf("<html><head>\n<title>%d %s</title>\n</head><body>\n<h1>%[2]s</h1>\n</body></html>\n", response.Status, http.StatusText(response.Status)))
		}
		response.Header.Set("Server", "Apache/2.4 (Unix)")
		fmt.Fprintf(p.Stdout, "%v - - [%s] \"%s %s HTTP/1.1\" %d %d\n", connection.From, proc.LogTime(p.Machine.Clock.Now()), request.Method, request.Target, response.Status, len(response.Body))
		return response
	}) != 0 {
		return 1
	}
	fmt.Fprintf(p.Stderr, "[%s] [mpm_event:notice] [pid %d] AH00489: Apache/2.4 (Unix) configured -- resuming normal operations\n", p.Machine.Clock.Now().Format("Mon Jan 02 15:04:05.000000 2006"), p.PID)
	return serveUntilStopped(p)
}
