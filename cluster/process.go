package cluster

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/core"
	"github.com/starkube/starkube/cluster/internal/guest/images"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
	"github.com/starkube/starkube/internal/podaccess"
	"github.com/starkube/starkube/internal/private"
)

// modelRequestCost is the CPU time that a model's server spends on a request.
const modelRequestCost = 10 * time.Millisecond

// Process is one run, in a container, of a function of an [Image].
//
// The function is a task of the cluster, as a [Program] is: it waits with its ctx, in calls such as [Cluster.Advance] and
// [Cluster.AwaitChange], and must return once they fail. Neither it nor its handlers may use the process from other
// goroutines. If it returns 0 while it listens, the process goes on serving. SIGTERM ends it.
type Process struct {
	processField
	// Args starts with the name that the program was called by.
	Args           []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer

	inner *modelProcess
}

type processField = private.Field[private.Process]

// modelProcess is the part of a [Process] that only this module's packages use.
type modelProcess struct {
	cluster *Cluster
	process *proc.Process
	// stays says that the process lives on after its function.
	stays bool
	// next is the program to run after the function, if there is one.
	next []string
}

// program runs a function as a process. It is not the cluster's own code, so it runs with the lock released.
func (c *Cluster) program(run func(context.Context, *Process) int) proc.Program {
	return func(p *proc.Process) (status int) {
		p.Machine.Glances++
		p.ExitOn(proc.SIGTERM, proc.SIGINT)
		ctx, cancel := context.WithCancel(p.Task.Context(context.Background()))
		p.AtExit(cancel)
		inner := &modelProcess{cluster: c, process: p}
		process := &Process{
			processField: private.Hold[private.Process](inner),
			Args:         slices.Clone(p.Args),
			Stdin:        lockedStream{c.core(), p.Stdin.Read},
			Stdout:       lockedStream{c.core(), p.Stdout.Write},
			Stderr:       lockedStream{c.core(), p.Stderr.Write},
			inner:        inner,
		}
		p.Task.Outside(func() { status = run(ctx, process) })
		switch {
		case status != 0 || p.Err() != nil:
			return status
		case inner.next != nil:
			return inner.runNext()
		case inner.stays:
			return p.Idle(time.Time{}, 0)
		}
		return 0
	}
}

// LookupEnv returns the value of a variable.
func (p *Process) LookupEnv(name string) (value string, ok bool) {
	p.inner.locked(func(process *proc.Process) { value, ok = process.LookupEnv(name) })
	return value, ok
}

// Environ returns all variables as NAME=value pairs. They include seven for each Service of the pod's namespace.
func (p *Process) Environ() (env []string) {
	p.inner.locked(func(process *proc.Process) { env = slices.Clone(process.Environ()) })
	return env
}

// ReadFile returns the content of a file of the container.
func (p *Process) ReadFile(name string) (data []byte, err error) {
	p.inner.locked(func(process *proc.Process) { data, err = process.ReadFile(name) })
	return data, err
}

// WriteFile replaces the content of a file of the container.
func (p *Process) WriteFile(name string, data []byte) (err error) {
	p.inner.locked(func(process *proc.Process) { err = process.WriteFile(name, data) })
	return err
}

// Listen answers requests to a port of the pod until the process ends. A nil response closes the connection.
func (p *Process) Listen(port uint16, serve func(ctx context.Context, client netip.Addr, request *Request) *Response) (err error) {
	p.inner.locked(func(process *proc.Process) {
		_, err = process.Machine.Network.Listen(process, netip.AddrPortFrom(netip.Addr{}, port),
			func(client *proc.Process, connection *proc.Connection, request *proc.Request) *proc.Response {
				process.Machine.Glances++
				process.Served(client, request, modelRequestCost)
				handler := func(ctx context.Context, _ Ref, request *Request) *Response {
					return serve(ctx, connection.From, request)
				}
				response := outsideHandler(handler)(client, connection, request)
				switch {
				case response == nil:
				case request.Method == "":
					response.Status = 0 // so the client sees the body alone
				case response.Header.Get(private.AssumedHeader) != "":
					client.PrintsUnknown(proc.Unknown("the reply of " + process.Machine.Image))
					if !process.Assume("its reply to %s is not simulated, and is assumed to be 200", request.Path()) {
						response.Status = http.StatusNotImplemented
					}
				}
				return response
			})
		p.inner.stays = p.inner.stays || err == nil
	})
	return err
}

// RoundTrip sends a request from the pod, over the simulated network. One to https://kubernetes.default.svc reaches
// the API as the pod's service account, so a rest.Config with that Host and the process as its Transport is in-cluster.
func (p *Process) RoundTrip(request *http.Request) (*http.Response, error) {
	call, err := proc.NewCall(request.Method, request.URL.String())
	if request.Body != nil {
		defer request.Body.Close() //nolint:errcheck // it has been read
	}
	if err == nil && request.Body != nil {
		call.Body, err = io.ReadAll(request.Body)
	}
	if err != nil {
		return nil, err
	}
	for name, values := range request.Header {
		call.SetHeader(name, values...)
	}
	var response *proc.Response
	p.inner.locked(func(process *proc.Process) {
		process.Machine.Glances++
		if request.URL.Scheme+"://"+request.URL.Host == podaccess.Server {
			process.BeforeAPIRequest(p.inner.cluster.core().ObjectCount())
			err = addCredentials(process, call)
		}
		if err == nil {
			response, err = call.Do(process.OnRunningTask())
		}
	})
	if err != nil {
		return nil, err
	}
	return &http.Response{
		Status:        fmt.Sprintf("%d %s", response.Status, http.StatusText(response.Status)),
		StatusCode:    response.Status,
		Header:        response.Header,
		Body:          io.NopCloser(bytes.NewReader(response.Body)),
		ContentLength: int64(len(response.Body)),
		Request:       request,
	}, nil
}

// addCredentials does what client-go's in-cluster configuration does.
func addCredentials(p *proc.Process, call *proc.Call) error {
	if address, err := netip.ParseAddr(p.Getenv("KUBERNETES_SERVICE_HOST")); err == nil {
		call.To = netip.AddrPortFrom(address, call.To.Port())
	}
	if call.Header.Get("Authorization") != "" {
		return nil
	}
	token, err := p.ReadFile(podaccess.TokenFile)
	if err != nil {
		return fmt.Errorf("open %s: %w", podaccess.TokenFile, err)
	}
	call.Header.Set("Authorization", "Bearer "+string(token))
	return nil
}

// Watch is [Cluster.Watch] as the pod's service account. The watch ends with the process.
func (p *Process) Watch(ctx context.Context, gvk schema.GroupVersionKind, namespace string, options metav1.ListOptions) (*Watch, error) {
	c := p.inner.cluster
	location, err := withKind(c, gvk, func(_ *core.Parts, kind *kinds.Kind) (string, error) {
		if !kind.Namespaced {
			namespace = ""
		}
		query := url.Values{"watch": {"true"}, "fieldSelector": {options.FieldSelector}}
		return podaccess.Path(gvk.GroupVersion(), namespace, kind.Plural) + "?" + query.Encode(), nil
	})
	if err == nil {
		err = podaccess.Check(ctx, p, http.MethodGet, location)
	}
	if err != nil {
		return nil, err
	}
	w, err := c.Watch(ctx, gvk, namespace, options)
	if err == nil {
		p.inner.locked(func(process *proc.Process) { process.AtExit(w.stop) })
	}
	return w, err
}

func (m *modelProcess) locked(use func(*proc.Process)) {
	m.cluster.core().Locked(func() { use(m.process) })
}

func (m *modelProcess) Idle()              { m.stays = true }
func (m *modelProcess) Exec(args []string) { m.next = append([]string{}, args...) }

func (m *modelProcess) runNext() int {
	p := m.process
	const stepsPerExec = 200 // a program that runs itself slows down as a busy loop does
	if p.Spend(stepsPerExec) != nil {
		return 1
	}
	name, args := images.Unmodelled, p.Args
	if len(m.next) > 0 {
		name, args = m.next[0], m.next
	} else if !p.Assume("%s is not simulated, and is assumed to work", strings.Join(args[:min(len(args), 2)], " ")) {
		return 1
	}
	program, err := p.Machine.Find(p, name)
	if err != nil {
		p.Failf("exec %s: %v", name, err)
		return 127
	}
	return p.Exec(program, args)
}

func (m *modelProcess) Run(args []string, input string) (status int, _ string, err error) {
	var output boundedOutput
	m.locked(func(p *proc.Process) { status, err = p.Run(args, proc.Input(input), &proc.Stream{Writer: &output}) })
	return status, output.text.String(), err
}

// boundedOutput fails a program that writes without end.
type boundedOutput struct{ text strings.Builder }

func (o *boundedOutput) Write(data []byte) (int, error) {
	const maxOutput = 16 << 20
	if o.text.Len()+len(data) > maxOutput {
		return 0, proc.ErrOutOfMemory
	}
	return o.text.Write(data)
}

func (m *modelProcess) Image() string   { return m.process.Machine.Image }
func (m *modelProcess) Exit(status int) { m.locked(func(p *proc.Process) { p.Exit(status) }) }
func (m *modelProcess) Dir() string     { return m.process.Dir }
func (m *modelProcess) Now() time.Time  { return m.cluster.Now() }

func (m *modelProcess) Sleep(d time.Duration) (err error) {
	m.locked(func(p *proc.Process) { err = cmp.Or(p.OnRunningTask().Sleep(d), p.Err()) })
	return err
}

func (m *modelProcess) Use(milliCPU, bytes int64) (err error) {
	m.locked(func(p *proc.Process) { err = p.Hold(milliCPU, bytes) })
	return err
}

func (m *modelProcess) ReadDir(name string) (names []string, err error) {
	m.locked(func(p *proc.Process) { names, err = p.Machine.Files.ReadDir(p.Path(name)) })
	return names, err
}

func (m *modelProcess) Assume(what string) (assumed bool) {
	m.locked(func(p *proc.Process) {
		assumed = p.Machine.Assumed && p.Machine.Assume != nil && p.Machine.Assume(what) == nil
	})
	return assumed
}

func (m *modelProcess) Send(host string, port uint16, data []byte) (reply []byte, err error) {
	m.locked(func(p *proc.Process) {
		p = p.OnRunningTask()
		var connection *proc.Connection
		connection, err = p.Connect(host, strconv.Itoa(int(port)), 0)
		if err != nil {
			return
		}
		var response *proc.Response
		response, err = connection.RoundTrip(p, &proc.Request{Body: data})
		if err == nil {
			reply = response.Body
		}
	})
	return reply, err
}
