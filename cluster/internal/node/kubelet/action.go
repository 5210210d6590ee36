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

// action is what a probe or a hook does.
type action struct {
	corev1.ProbeHandler
	sleep  *corev1.SleepAction
	agent  string
	isHook bool
}

func actionOfProbe(spec *corev1.Probe) action {
	return action{ProbeHandler: spec.ProbeHandler, agent: probeAgent}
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
func (s *sync) runHook(c container, state *hook, spec *corev1.LifecycleHandler, name string) bool {
	if state.Done || state.running {
		return state.Done
	}
	state.running = true
	what := action{ProbeHandler: corev1.ProbeHandler{Exec: spec.Exec, HTTPGet: spec.HTTPGet}, sleep: spec.Sleep, agent: "kube-lifecycle"}
	what.isHook = true
	target := c.Current
	s.act(c, what, 0, func(err error) {
		*state = hook{Done: true, Failed: err != nil}
		if err == nil {
			return
		}
		s.record(c, corev1.EventTypeWarning, "Failed"+name+"Hook", name+"Hook failed")
		if name == "PostStart" && !target.IsRunning() {
			s.record(c, corev1.EventTypeNormal, "Killing", "FailedPostStartHook")
		}
	})
	return false
}

// act performs an action as a process of the kubelet's own. It passes the result to done and looks at the pod
// again, unless the container has ended by then. A hook's command fails by that instead. A timeout of zero is none.
func (s *sync) act(c container, what action, timeout time.Duration, done func(error)) {
	target := c.Current
	kubelet := &proc.Machine{Tasks: s.env.Tasks, Clock: s.env.Clock, Table: &proc.Table{}, Interactive: true}
	_, _ = kubelet.Start(nil, func(p *proc.Process) int {
		err := errors.New("the container has ended")
		if target.IsRunning() {
			err = attempt{sync: s, process: p, target: c, timeout: timeout, deadline: p.Deadline(timeout)}.perform(what)
		}
		isCutShort := what.isHook && what.Exec != nil && c.Current == target && !s.run.Interrupted && s.Runs[s.run.Key] == s.run
		if p.Err() == nil && (target.IsRunning() || isCutShort) {
			done(err)
			s.queue.Add(s.run.Key)
		}
		return 0
	}, proc.Command{Args: []string{"kubelet"}})
}

type attempt struct {
	*sync
	process  *proc.Process
	target   container
	timeout  time.Duration
	deadline time.Time
}

func (a attempt) perform(what action) error {
	switch {
	case what.Exec != nil:
		return a.exec(what.Exec.Command, what.agent == probeAgent)
	case what.HTTPGet != nil:
		return a.get(what.HTTPGet, what.agent)
	case what.TCPSocket != nil:
		_, _, err := a.dial(what.TCPSocket.Host, what.TCPSocket.Port)
		return err
	case what.GRPC != nil:
		_, address, err := a.dial("", intstr.FromInt32(what.GRPC.Port))
		if err != nil {
			return fmt.Errorf("timeout: failed to connect service %q within %v: context deadline exceeded", address, a.timeout)
		}
	case what.sleep != nil:
		return a.process.Sleep(time.Duration(what.sleep.Seconds) * time.Second)
	default:
		return errors.New("invalid handler") // tcpSocket is accepted in a hook, and never works
	}
	return nil
}

func (a attempt) exec(command []string, expand bool) error {
	running := a.target.Current
	if expand {
		command = expandAll(command, running.Env)
	}
	session, err := running.Exec(command, false, false)
	if err != nil {
		return unknownResult{fmt.Errorf("rpc error: code = Unknown desc = failed to exec in container: failed to start exec %q: %w", running.Chance.Next().Digest(), err)}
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

func (a attempt) dial(host string, port intstr.IntOrString) (*proc.Connection, string, error) {
	own := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Ports: a.target.Ports}}}}
	number := int(podstate.Port(own, port, corev1.ProtocolTCP))
	if number == 0 {
		var err error
		if number, err = strconv.Atoi(port.StrVal); err != nil {
			return nil, "", unknownResult{err}
		}
	}
	to := netip.AddrPortFrom(a.run.Address, uint16(number))
	var connection *proc.Connection
	var err error = proc.ErrRefused
	if host == "" || host == a.run.Address.String() {
		connection, err = a.run.host.Accept(a.machine.gateway(), to)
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

func (a attempt) get(spec *corev1.HTTPGetAction, agent string) error {
	connection, address, err := a.dial(spec.Host, spec.Port)
	if _, unknown := errors.AsType[unknownResult](err); unknown {
		return err
	}
	request := &proc.Request{
		Method: http.MethodGet, Target: "/" + strings.TrimPrefix(spec.Path, "/"), TLS: spec.Scheme == corev1.URISchemeHTTPS, Deadline: a.deadline,
		Header: http.Header{"User-Agent": {fmt.Sprintf("%s/1.%d", agent, a.env.API.Catalog.Profile().Minor)}, "Accept": {"*/*"}},
	}
	for _, header := range spec.HTTPHeaders {
		request.Header.Set(header.Name, header.Value)
	}
	request.Host = cmp.Or(request.Header.Get("Host"), address)
	var response *proc.Response
	if err == nil {
		if response, err = a.follow(connection, request, spec.Host); errors.Is(err, proc.ErrTimedOut) {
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

// follow sends a request, and follows redirects for as long as they stay on its host.
func (a attempt) follow(connection *proc.Connection, request *proc.Request, host string) (*proc.Response, error) {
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
			if connection, _, err = a.dial(host, intstr.FromInt32(int32(call.To.Port()))); err != nil {
				return nil, err
			}
		}
		call.Header, call.Deadline = request.Header, request.Deadline
		request = &call.Request
	}
	return nil, fmt.Errorf("stopped after %d redirects", maxRedirects)
}
