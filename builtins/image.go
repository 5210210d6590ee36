package builtins

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"go.starlark.net/starlark"

	"github.com/starkube/starkube/builtins/internal/value"
	"github.com/starkube/starkube/cluster"
)

const imageParams = "name, like=None, *, command=None, startup_time=None, run_time=None, exit_code=None, ports=None, " +
	"cpu=None, memory=None, handler=None, missing=False, " +
	"user=None, env=None, files=None, paths=None, needs=None, writes=None, " +
	"entrypoint=None, workdir=None, main=None, programs=None, archive=None, dockerfile=None"

var imageBuiltin = Builtin{
	Name: "image", Group: "containers",
	Params: imageParams,
	Doc: `Says how containers of an image behave, from now on.
A name without a tag covers every tag, and it may be a glob such as "*/shop". like names a built-in image whose files
and command it has. Otherwise it is a server that listens on its ports after startup_time, and answers with its pod's
name. With exit_code or run_time it ends. cpu and memory are what it uses, and missing=True makes it fail to pull.

archive (from docker save, or an OCI layout) or dockerfile gives the real image's user, command, variables, ports and
files. Nothing in it runs.

user, env and files say what is in it. Any path but its paths gets 404. It logs why and exits with 1 if it lacks a
variable or a file that it needs, or if its user cannot write to a folder that it writes.

handler answers its requests, probes included. It gets a request with method, url, path, headers, body and pod, and
returns a body, a status, or a tuple of status, body and perhaps headers.

main is a function that runs as its entrypoint, and programs maps the names of its other programs to functions. Each
gets a process, as docs/images.md describes, and in it builtins such as get and apply act as the pod's service account.`,
	Example: `image("shop", ports=[8080], handler=lambda request: "you asked for " + request.path)
run("shop", "shop:1.0")
expose(wait("pod/shop"), 8080)
assert.eq(curl("http://shop:8080/cart", from_pod="shop").body, "you asked for /cart")`,
	Run: func(c *Call) (starlark.Value, error) {
		var source imageSource
		image, err := unpackImage(c, c.session.env.Cluster, &source)
		if err != nil {
			return nil, err
		}
		if err := source.read(c, image.Name); err != nil {
			return nil, err
		}
		return nil, c.session.env.Cluster.DefineImage(image)
	},
}

func unpackImage(c *Call, target *cluster.Cluster, source *imageSource) (image cluster.Image, err error) {
	var startup, run duration
	var exitCode optionalInt
	var cpu, memory quantity
	var handler, main starlark.Callable
	var programs *starlark.Dict
	var env, files pairs
	err = c.Unpack(&image.Name, &image.Like, (*texts)(&image.Command), &startup, &run, &exitCode, (*ports)(&image.Ports),
		&cpu, &memory, &handler, &image.Missing,
		(*userName)(&image.User), &env, &files, (*texts)(&image.Paths), (*texts)(&image.Needs), (*texts)(&image.Writes),
		(*texts)(&image.Entrypoint), &image.WorkingDir, &main, &programs, &source.archive, &source.dockerfile)
	if err != nil {
		return image, err
	}
	image.StartupTime, image.RunTime = startup.Duration, run.Duration
	image.MilliCPU, image.Memory = cpu.MilliValue(), memory.Value()
	image.Env, image.Files = env.toMap(), files.toMap()
	if exitCode.given {
		image.ExitCode = &exitCode.value
	}
	if handler != nil {
		image.Handler = c.session.serveWith(handler)
	}
	if main != nil {
		image.Main = programOf(target, main)
	}
	if programs != nil {
		image.Programs, err = programsOf(target, programs)
	}
	return image, err
}

func programsOf(target *cluster.Cluster, functions *starlark.Dict) (map[string]func(context.Context, *cluster.Process) int, error) {
	programs := map[string]func(context.Context, *cluster.Process) int{}
	for key, item := range functions.Entries() {
		name, isText := key.(starlark.String)
		function, isFunction := item.(starlark.Callable)
		switch {
		case isText && isFunction:
			programs[string(name)] = programOf(target, function)
		case isText && item == starlark.None:
			programs[string(name)] = nil
		default:
			return nil, fmt.Errorf("for parameter programs: got %s: %s, want a name with a function or None", key, item.Type())
		}
	}
	return programs, nil
}

// userName is a user's name or number.
type userName string

func (u *userName) Unpack(v starlark.Value) error {
	switch v := v.(type) {
	case starlark.String:
		*u = userName(v)
	case starlark.Int:
		*u = userName(v.String())
	default:
		return fmt.Errorf("got %s, want a number or a name", v.Type())
	}
	return nil
}

type ports []int32

func (p *ports) Unpack(v starlark.Value) error {
	items, ok := v.(starlark.Iterable)
	if !ok {
		return fmt.Errorf("got %s, want a list of numbers", v.Type())
	}
	for item := range starlark.Elements(items) {
		var port int32
		if err := starlark.AsInt(item, &port); err != nil {
			return err
		}
		*p = append(*p, port)
	}
	return nil
}

const (
	// handlerSteps ends a handler that loops, since Ctrl-C does not reach a container.
	handlerSteps = 10_000_000
	handlerKey   = "starkube.handler"
)

// serveWith calls a handler as a task of the cluster, while the script waits. Its error is a 500 to the client, and
// fails the builtin during which it happened.
func (s *session) serveWith(handler starlark.Callable) func(context.Context, cluster.Ref, *cluster.Request) *cluster.Response {
	return func(ctx context.Context, pod cluster.Ref, request *cluster.Request) *cluster.Response {
		thread := s.NewThread(ctx)
		thread.SetLocal(handlerKey, true)
		thread.SetMaxExecutionSteps(handlerSteps)
		result, err := starlark.Call(thread, handler, starlark.Tuple{requestRecord(pod, request)}, nil)
		var response *cluster.Response
		if err == nil {
			response, err = responseFrom(result)
		}
		if err != nil {
			s.handlerFailure = fmt.Errorf("the handler %s failed for %s %s\n%s", place(handler), request.Method, request.URL, messageOf(err))
			return &cluster.Response{Status: http.StatusInternalServerError}
		}
		return response
	}
}

func requestRecord(pod cluster.Ref, request *cluster.Request) *value.Record {
	path := ""
	if address, err := url.Parse(request.URL); err == nil {
		path = address.Path
	}
	return &value.Record{Name: "request", Text: func() string { return request.Method + " " + request.URL }, Fields: starlark.StringDict{
		"method": starlark.String(request.Method), "url": starlark.String(request.URL), "path": starlark.String(path),
		"headers": headerDict(request.Header), "body": starlark.String(request.Body), "pod": starlark.String(pod.Name),
	}}
}

func responseFrom(result starlark.Value) (*cluster.Response, error) {
	parts, _ := result.(starlark.Tuple)
	switch result.(type) {
	case starlark.String:
		parts = starlark.Tuple{starlark.MakeInt(http.StatusOK), result}
	case starlark.Int:
		parts = starlark.Tuple{result}
	}
	var status int
	var body string
	var headers pairs
	if starlark.UnpackPositionalArgs("", parts, nil, 1, &status, &body, &headers) != nil {
		return nil, fmt.Errorf("it returned %s, want a body, a status, or (status, body, headers)", value.Brief(result))
	} else if status < http.StatusOK || status > 599 {
		return nil, errors.New("a status is between 200 and 599")
	}
	return &cluster.Response{Status: status, Body: []byte(body), Header: headers.toHeader()}, nil
}

// noteAssumedImages names each image once, so that nobody trusts a result that was only assumed.
func (s *session) noteAssumedImages(to io.Writer) {
	if assumed := s.env.Cluster.AssumedImages(); len(assumed) > s.assumedNoted {
		fmt.Fprintf(to, "Note: no model of %s; assuming that it works. See assumptions() and help(image).\n",
			strings.Join(assumed[s.assumedNoted:], ", "))
		s.assumedNoted = len(assumed)
	}
}
