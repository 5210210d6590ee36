package builtins

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	startime "go.starlark.net/lib/time"
	"go.starlark.net/starlark"

	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/builtins/internal/value"
	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/internal/private"
)

const processKey = "starkube.process"

// modelRun is a Starlark function of an image, running as a process.
type modelRun struct {
	process *cluster.Process
	private private.Process
	// client acts as the pod's service account.
	client kube.Client
	// nesting counts the builtins that it is running.
	nesting int
}

// runOf returns the process that a thread belongs to, or nil.
func runOf(thread *starlark.Thread) *modelRun {
	run, _ := thread.Local(processKey).(*modelRun)
	return run
}

// programOf makes a program of a function. If that fails, the process logs why and exits with 1.
func programOf(c *cluster.Cluster, function starlark.Callable) func(context.Context, *cluster.Process) int {
	return func(ctx context.Context, process *cluster.Process) int {
		r := &modelRun{process: process, private: private.Of(process), client: kube.InPod(c, process)}
		result, ok := r.call(ctx, function, r.value())
		if !ok {
			return 1
		}
		status := 0
		if result != starlark.None && starlark.AsInt(result, &status) != nil {
			fmt.Fprintf(process.Stderr, "starkube: %s returned %s, want an exit status or None\n", place(function), value.Brief(result))
			return 1
		}
		return status
	}
}

func (r *modelRun) call(ctx context.Context, function starlark.Callable, argument starlark.Value) (_ starlark.Value, ok bool) {
	thread := &starlark.Thread{Print: func(_ *starlark.Thread, text string) { fmt.Fprintln(r.process.Stdout, text) }}
	thread.SetLocal(contextKey, ctx)
	thread.SetLocal(handlerKey, true)
	thread.SetLocal(processKey, r)
	startime.SetNow(thread, func() (time.Time, error) { return r.private.Now(), nil })
	// A process may run for ever, but not without letting time pass.
	checked := r.private.Now()
	thread.SetMaxExecutionSteps(handlerSteps)
	thread.OnMaxSteps = func(*starlark.Thread) {
		now := r.private.Now()
		if !now.After(checked) {
			thread.Cancel("it loops without waiting")
		}
		checked = now
		thread.SetMaxExecutionSteps(thread.Steps + handlerSteps)
	}
	result, err := starlark.Call(thread, function, starlark.Tuple{argument}, nil)
	if err != nil {
		fmt.Fprintln(r.process.Stderr, messageOf(err))
	}
	return result, err == nil
}

// mayCall refuses a process the builtins that would act as the administrator.
func (r *modelRun) mayCall(b *Builtin) error {
	administers := []string{"cluster", "add_node", "stop_node", "start_node", "image", "controller", "always", "curl", "timeline"}
	if b.Group == "tools" || slices.Contains(administers, b.Name) {
		return errors.New("an image's function cannot call this; it acts only as its pod, through its process and the API")
	}
	return nil
}

// A processMethod unpacks its arguments as [starlark.UnpackArgs] does. Its nil result is None.
type processMethod func(thread *starlark.Thread, unpack func(pairs ...any) error) (starlark.Value, error)

func (r *modelRun) env() starlark.Value {
	pairs := r.process.Environ()
	env := starlark.NewDict(len(pairs))
	for _, pair := range pairs {
		name, text, _ := strings.Cut(pair, "=")
		_ = env.SetKey(starlark.String(name), starlark.String(text))
	}
	return env
}

func (r *modelRun) getenv(_ *starlark.Thread, unpack func(...any) error) (starlark.Value, error) {
	var name string
	var otherwise starlark.Value
	if err := unpack("name", &name, "default?", &otherwise); err != nil {
		return nil, err
	}
	if text, ok := r.process.LookupEnv(name); ok {
		return starlark.String(text), nil
	}
	return otherwise, nil
}

func (r *modelRun) value() *value.Record {
	var args []starlark.Value
	for _, arg := range r.process.Args {
		args = append(args, starlark.String(arg))
	}
	hostname, _ := r.process.ReadFile("/etc/hostname")
	fields := starlark.StringDict{
		"args":     starlark.NewList(args),
		"image":    starlark.String(r.private.Image()),
		"hostname": starlark.String(strings.TrimSpace(string(hostname))),
	}
	for name, method := range map[string]processMethod{
		"getenv": r.getenv, "read": r.read, "write": r.write, "read_file": r.readFile, "write_file": r.writeFile,
		"listen": r.listen, "fetch": r.fetch, "send": r.send, "watch": r.watch, "wait": r.wait, "assume": r.assume,
		"sleep": r.sleep, "idle": r.idle, "use": r.use, "run": r.run, "exec": r.exec, "exit": r.exit,
	} {
		fields[name] = starlark.NewBuiltin(name, method.call)
	}
	return &value.Record{
		Name:   "process",
		Fields: fields,
		Lazy:   map[string]func() starlark.Value{"env": sync.OnceValue(r.env)},
		Text:   func() string { return "<process " + r.process.Args[0] + ">" },
	}
}

func (m processMethod) call(
	thread *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple,
) (starlark.Value, error) {
	thread.Steps += stepsPerCall
	result, err := m(thread, func(pairs ...any) error { return starlark.UnpackArgs(b.Name(), args, kwargs, pairs...) })
	if err != nil {
		return nil, fmt.Errorf("%s: %s", b.Name(), strings.TrimPrefix(err.Error(), b.Name()+": "))
	}
	if result == nil {
		return starlark.None, nil
	}
	return result, nil
}

func (r *modelRun) read(_ *starlark.Thread, unpack func(...any) error) (starlark.Value, error) {
	const maxInput = 64 << 20
	if err := unpack(); err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(r.process.Stdin, maxInput+1))
	if len(data) > maxInput {
		return nil, errors.New("the input is over 64 MiB")
	}
	return starlark.String(data), err
}

func (r *modelRun) write(_ *starlark.Thread, unpack func(...any) error) (starlark.Value, error) {
	var text string
	var stderr bool
	if err := unpack("text", &text, "stderr?", &stderr); err != nil {
		return nil, err
	}
	to := r.process.Stdout
	if stderr {
		to = r.process.Stderr
	}
	_, err := io.WriteString(to, text)
	return nil, err
}

func (r *modelRun) readFile(_ *starlark.Thread, unpack func(...any) error) (starlark.Value, error) {
	var name string
	if err := unpack("path", &name); err != nil {
		return nil, err
	}
	data, err := r.process.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return starlark.None, nil
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return starlark.String(data), nil
}

func (r *modelRun) writeFile(_ *starlark.Thread, unpack func(...any) error) (starlark.Value, error) {
	var name, text string
	if err := unpack("path", &name, "text", &text); err != nil {
		return nil, err
	}
	if err := r.process.WriteFile(name, []byte(text)); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return starlark.None, nil
}

func (r *modelRun) listen(_ *starlark.Thread, unpack func(...any) error) (starlark.Value, error) {
	var port uint16
	var given starlark.Value
	var raw bool
	var certificate string
	if err := unpack("port", &port, "handler??", &given, "raw?", &raw, "certificate??", &certificate); err != nil {
		return nil, err
	}
	if certificate != "" {
		if err := r.private.Present(port, certificate); err != nil {
			return nil, err
		}
	}
	handler, isFunction := given.(starlark.Callable)
	if given != nil && !isFunction {
		reply, err := responseFrom(given)
		if err == nil {
			err = r.private.ListenFixed(port, reply.Status, reply.Header, reply.Body)
		}
		return nil, err
	}
	err := r.process.Listen(port, func(ctx context.Context, client netip.Addr, request *cluster.Request) *cluster.Response {
		switch {
		case handler == nil || raw != (request.Method == ""):
			return nil
		case raw:
			return r.answerRaw(ctx, handler, request)
		}
		return r.answer(ctx, handler, client, request)
	})
	if err != nil {
		return nil, fmt.Errorf("port %d: %w", port, err)
	}
	return starlark.None, nil
}

func (r *modelRun) answer(ctx context.Context, handler starlark.Callable, client netip.Addr, request *cluster.Request) *cluster.Response {
	record := requestRecord(cluster.Ref{}, request)
	delete(record.Fields, "pod")
	record.Fields["client"] = starlark.String(client.String())
	if address, err := url.Parse(request.URL); err == nil {
		record.Fields["host"] = starlark.String(address.Host)
		record.Fields["target"] = starlark.String(address.RequestURI())
		record.Fields["query"] = headerDict(http.Header(address.Query()))
	}
	result, ok := r.call(ctx, handler, record)
	if !ok {
		return &cluster.Response{Status: http.StatusInternalServerError}
	}
	if result == starlark.None {
		return &cluster.Response{Header: http.Header{private.AssumedHeader: {"true"}}, Body: []byte("starkube does not simulate this reply\n")}
	}
	response, err := responseFrom(result)
	if err != nil {
		fmt.Fprintf(r.process.Stderr, "starkube: the handler %s failed: %v\n", place(handler), err)
		return &cluster.Response{Status: http.StatusInternalServerError}
	}
	return response
}

// answerRaw closes the connection unless the handler returns text.
func (r *modelRun) answerRaw(ctx context.Context, handler starlark.Callable, request *cluster.Request) *cluster.Response {
	result, _ := r.call(ctx, handler, starlark.String(request.Body))
	if reply, isText := result.(starlark.String); isText {
		return &cluster.Response{Body: []byte(reply)}
	}
	return nil
}

// fetch gives a failure of the network the status 0, since a server has to outlive it.
func (r *modelRun) fetch(thread *starlark.Thread, unpack func(...any) error) (starlark.Value, error) {
	var location, body string
	var headers pairs
	method := http.MethodGet
	if err := unpack("url", &location, "method?", &method, "headers?", &headers, "body?", &body); err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(contextOf(thread), method, location, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = headers.toHeader()
	response, err := r.process.RoundTrip(request)
	if err != nil {
		return responseRecord(&cluster.Response{Body: []byte(err.Error())}), contextOf(thread).Err()
	}
	defer response.Body.Close() //nolint:errcheck // it is in memory
	data, err := io.ReadAll(response.Body)
	return responseRecord(&cluster.Response{Status: response.StatusCode, Header: response.Header, Body: data}), err
}

func (r *modelRun) send(thread *starlark.Thread, unpack func(...any) error) (starlark.Value, error) {
	var host, text string
	var port uint16
	if err := unpack("host", &host, "port", &port, "text", &text); err != nil {
		return nil, err
	}
	reply, err := r.private.Send(host, port, []byte(text))
	if err != nil {
		return starlark.None, contextOf(thread).Err()
	}
	return starlark.String(reply), nil
}

func (r *modelRun) sleep(_ *starlark.Thread, unpack func(...any) error) (starlark.Value, error) {
	var d duration
	if err := unpack("duration", &d); err != nil {
		return nil, err
	}
	return nil, r.private.Sleep(d.Duration)
}

func (r *modelRun) assume(_ *starlark.Thread, unpack func(...any) error) (starlark.Value, error) {
	var text string
	if err := unpack("text", &text); err != nil {
		return nil, err
	}
	return nil, r.private.Record(text)
}

func (r *modelRun) idle(_ *starlark.Thread, unpack func(...any) error) (starlark.Value, error) {
	r.private.Idle()
	return starlark.None, unpack()
}

func (r *modelRun) use(_ *starlark.Thread, unpack func(...any) error) (starlark.Value, error) {
	var cpu, memory quantity
	if err := unpack("cpu?", &cpu, "memory?", &memory); err != nil {
		return nil, err
	}
	return nil, r.private.Use(cpu.MilliValue(), memory.Value())
}

func (r *modelRun) run(_ *starlark.Thread, unpack func(...any) error) (starlark.Value, error) {
	var args texts
	var input string
	if err := unpack("args", &args, "input?", &input); err != nil {
		return nil, err
	}
	if len(args) == 0 {
		return nil, errors.New("args is empty")
	}
	status, output, err := r.private.Run(args, input)
	return starlark.Tuple{starlark.MakeInt(status), starlark.String(output)}, err
}

func (r *modelRun) exec(_ *starlark.Thread, unpack func(...any) error) (starlark.Value, error) {
	var args texts
	if err := unpack("args?", &args); err != nil {
		return nil, err
	}
	r.private.Exec(args)
	return starlark.None, nil
}

func (r *modelRun) exit(_ *starlark.Thread, unpack func(...any) error) (starlark.Value, error) {
	var status uint8
	if err := unpack("status", &status); err != nil {
		return nil, err
	}
	r.private.Exit(int(status))
	return nil, errors.New("the process has ended")
}
