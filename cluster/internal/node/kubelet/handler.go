package kubelet

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/starkube/starkube/cluster/internal/guest/proc"
	"github.com/starkube/starkube/internal/podstate"
)

const (
	probeAgent   = "kube-probe"
	maxRedirects = 10
)

// handler is what a probe or a lifecycle hook does: run a command, make a request or a connection, or sleep.
type handler struct {
	corev1.ProbeHandler
	sleep  *corev1.SleepAction
	agent  string
	isHook bool
}

func probeHandler(spec *corev1.Probe) handler {
	return handler{ProbeHandler: spec.ProbeHandler, agent: probeAgent}
}

// unknownResult is the error of a probe that could not be run, which counts neither way.
type unknownResult struct{ error }

// hook is the state of a lifecycle hook.
type hook struct {
	Done, Failed bool `json:",omitempty"`

	running bool
}

// IsZero leaves a hook that is only running out of a saved state, as it starts again on loading.
func (h hook) IsZero() bool { return !h.Done && !h.Failed }

// runHook starts a hook unless it has been, and reports whether it has returned.
func (s *podSync) runHook(c container, state *hook, spec *corev1.LifecycleHandler, name string) bool {
	if state.Done || state.running {
		return state.Done
	}
	state.running = true
	h := handler{
		ProbeHandler: corev1.ProbeHandler{Exec: spec.Exec, HTTPGet: spec.HTTPGet},
		sleep:        spec.Sleep,
		agent:        "kube-lifecycle",
	}
	h.isHook = true
	target := c.Current
	s.runHandler(c, h, 0, func(s *podSync, err error) {
		*state = hook{Done: true, Failed: err != nil}
		if err == nil {
			return
		}
		s.recordEvent(c, corev1.EventTypeWarning, "Failed"+name+"Hook", name+"Hook failed")
		if name == "PostStart" && !target.IsRunning() {
			s.recordEvent(c, corev1.EventTypeNormal, "Killing", "FailedPostStartHook")
		}
	})
	return false
}

// runHandler runs a handler as a process of the kubelet's own. When that ends, it passes the error to done and queues
// the pod. If the container has ended first, the outcome is dropped, except that a hook's command or request fails. A timeout of
// zero is none.
func (s *podSync) runHandler(c container, h handler, timeout time.Duration, done func(*podSync, error)) {
	later := new(*s) // only a sync that starts a handler costs memory
	target := c.Current
	kubelet := &proc.Machine{Tasks: s.env.Tasks, Clock: s.env.Clock, Table: &proc.Table{}, Interactive: true}
	_, _ = kubelet.Start(nil, func(p *proc.Process) int {
		err := errors.New("the container has ended")
		if target.IsRunning() {
			call := handlerRun{podSync: later, process: p, target: c, timeout: timeout, deadline: p.Deadline(timeout)}
			err = call.run(h)
		}
		failsWithContainer := h.isHook && h.sleep == nil
		isStillCurrent := c.Current == target && !later.state.SandboxLost && later.PodStates[later.state.Key] == later.state
		if p.Err() == nil && (target.IsRunning() || failsWithContainer && isStillCurrent) {
			done(later, err)
			later.queue.Add(later.state.Key)
		}
		return 0
	}, proc.Command{Args: []string{"kubelet"}})
}

// handlerRun is one run of a handler.
type handlerRun struct {
	*podSync
	process  *proc.Process
	target   container
	timeout  time.Duration
	deadline time.Time
}

func (a handlerRun) run(h handler) error {
	switch {
	case h.Exec != nil:
		return a.exec(h.Exec.Command, h.agent == probeAgent)
	case h.HTTPGet != nil:
		return a.get(h.HTTPGet, h.agent)
	case h.TCPSocket != nil:
		_, _, err := a.dial(h.TCPSocket.Host, h.TCPSocket.Port)
		return err
	case h.GRPC != nil:
		_, address, err := a.dial("", intstr.FromInt32(h.GRPC.Port))
		if err != nil {
			return fmt.Errorf("timeout: failed to connect service %q within %v: context deadline exceeded", address, a.timeout)
		}
	case h.sleep != nil:
		return a.process.Sleep(time.Duration(h.sleep.Seconds) * time.Second)
	default:
		return errors.New("invalid handler") // tcpSocket is accepted in a hook, and never works
	}
	return nil
}

func (a handlerRun) exec(command []string, expand bool) error {
	running := a.target.Current
	if expand {
		command = expandAll(command, &proc.Command{Env: running.Env, Deferred: running.Deferred})
	}
	session, err := running.ExecHandler(command)
	if err != nil {
		const format = "rpc error: code = Unknown desc = failed to exec in container: failed to start exec %q: %w"
		return unknownResult{error: fmt.Errorf(format, running.Chance.Next().Digest(), err)}
	}
	defer session.Close()
	session.Process().AtExit(a.process.Task.Wake)
	for {
		switch status, ended := session.Ended(); {
		case ended && status == 0:
			return nil
		case ended:
			return errors.New(strings.TrimSpace(session.Text()))
		case !a.deadline.IsZero() && !a.env.Clock.Now().Before(a.deadline):
			return fmt.Errorf("command timed out: %q timed out after %v", strings.Join(command, " "), a.timeout)
		}
		if err := a.process.Task.Block(a.deadline); err != nil {
			return err
		}
	}
}

// dial connects to a port of the pod, or of another host, from the node. It also returns the address for messages.
func (a handlerRun) dial(host string, port intstr.IntOrString) (*proc.Connection, string, error) {
	own := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Ports: a.target.Ports}}}}
	number := int(podstate.Port(own, port, corev1.ProtocolTCP))
	if number == 0 {
		var err error
		number, err = strconv.Atoi(port.StrVal)
		if err != nil {
			return nil, "", unknownResult{error: err}
		}
	}
	to := netip.AddrPortFrom(a.state.Address, uint16(number))
	var connection *proc.Connection
	var err error = proc.ErrRefused
	if host == "" || host == a.state.Address.String() {
		connection, err = a.state.host.Accept(a.machine.gateway(), to)
	} else if address, _ := netip.ParseAddr(strings.Replace(host, "localhost", "127.0.0.1", 1)); address.IsValid() {
		// The address is dialled from the node, so a pod's own loopback is out of reach.
		to = netip.AddrPortFrom(address, to.Port())
		a.target.Current.Machine.Glances++
		connection, err = a.machine.host.Dial(a.process, to, a.deadline)
	} else {
		return nil, host, fmt.Errorf("dial tcp: lookup %s: no such host", host)
	}
	if err != nil {
		err = fmt.Errorf("dial tcp %v: connect: %s", to, strings.ToLower(err.Error()))
	}
	return connection, to.String(), err
}

func (a handlerRun) get(spec *corev1.HTTPGetAction, agent string) error {
	connection, address, err := a.dial(spec.Host, spec.Port)
	if _, unknown := errors.AsType[unknownResult](err); unknown {
		return err
	}
	request := &proc.Request{
		Method:   http.MethodGet,
		Target:   "/" + strings.TrimPrefix(spec.Path, "/"),
		TLS:      spec.Scheme == corev1.URISchemeHTTPS,
		Deadline: a.deadline,
		Header: http.Header{
			"User-Agent": {fmt.Sprintf("%s/1.%d", agent, a.env.API.Catalog.Profile().Minor)},
			"Accept":     {"*/*"},
		},
	}
	for _, header := range spec.HTTPHeaders {
		request.Header.Set(header.Name, header.Value)
	}
	request.Host = cmp.Or(request.Header.Get("Host"), address)
	var response *proc.Response
	if err == nil {
		response, err = a.followRedirects(connection, request, spec.Host)
		if errors.Is(err, proc.ErrTimedOut) {
			err = errors.New("context deadline exceeded (Client.Timeout exceeded while awaiting headers)")
		}
	}
	switch {
	case err != nil:
		return fmt.Errorf("Get %q: %w", strings.ToLower(string(spec.Scheme))+"://"+address+request.Target, err)
	case agent == probeAgent && response.Status >= http.StatusBadRequest:
		return fmt.Errorf("HTTP probe failed with statuscode: %d", response.Status)
	}
	return nil
}

// followRedirects sends a request, and follows redirects for as long as they stay on its host.
func (a handlerRun) followRedirects(connection *proc.Connection, request *proc.Request, host string) (*proc.Response, error) {
	for range maxRedirects {
		response, err := connection.RoundTrip(a.process, request)
		if err != nil || response.Redirect() == "" {
			return response, err
		}
		here, _ := url.Parse(request.URL())
		next, err := url.Parse(response.Redirect())
		if here == nil || err != nil || next.Host != "" && next.Hostname() != here.Hostname() {
			return response, nil
		}
		call, err := proc.NewCall(request.Method, here.ResolveReference(next).String())
		if err != nil {
			return nil, err
		}
		if next.Host != "" {
			connection, _, err = a.dial(host, intstr.FromInt32(int32(call.To.Port())))
			if err != nil {
				return nil, err
			}
		}
		call.Header = request.Header
		call.Deadline = request.Deadline
		request = &call.Request
	}
	return nil, fmt.Errorf("stopped after %d redirects", maxRedirects)
}
