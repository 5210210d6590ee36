package httpapi_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/tools/remotecommand"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/client-go/util/exec"
	"k8s.io/streaming/pkg/httpstream"

	"github.com/starkube/starkube/cluster"
)

// withPod serves a cluster that follows the wall clock, and in which the pod "a" is running.
func withPod(t *testing.T, container corev1.Container) *api {
	a := overTLS(t)
	container.Name = "main"
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "a"}, Spec: corev1.PodSpec{Containers: []corev1.Container{container}}}
	must(a.client.CoreV1().Pods("test").Create(t.Context(), pod, metav1.CreateOptions{}))
	a.check("settle", a.cluster.Settle(t.Context()), nil)
	go a.cluster.FollowWallClock(t.Context(), 100)
	return a
}

func (a *api) podURL(subresource string, options *corev1.PodExecOptions) *url.URL {
	return a.client.CoreV1().RESTClient().Post().Namespace("test").Resource("pods").Name("a").SubResource(subresource).VersionedParams(options, scheme.ParameterCodec).URL()
}

func bothProtocols(t *testing.T, container corev1.Container, test func(a *api, run runner)) {
	for _, protocol := range []string{"SPDY", "WebSocket"} {
		t.Run(protocol, func(t *testing.T) {
			a := withPod(t, container)
			test(a, func(ctx context.Context, subresource, stdin string, options corev1.PodExecOptions) (string, error) {
				var stdout, stderr strings.Builder
				streams := remotecommand.StreamOptions{Stdout: &stdout, Tty: options.TTY}
				if options.Stdout, options.Stdin = true, stdin != ""; options.Stdin {
					streams.Stdin = strings.NewReader(stdin)
				}
				if options.Stderr = !options.TTY; options.Stderr {
					streams.Stderr = &stderr
				}
				executor := must(remotecommand.NewSPDYExecutor(a.config, "POST", a.podURL(subresource, &options)))
				if protocol == "WebSocket" {
					executor = must(remotecommand.NewWebSocketExecutor(a.config, "GET", a.podURL(subresource, &options).String()))
				}
				err := executor.StreamWithContext(ctx, streams)
				if ctx.Err() != nil {
					return "", err // the streams may still be written to
				}
				return stdout.String() + "|" + stderr.String(), err
			})
		})
	}
}

// runner returns a session's stdout and stderr, with a bar between them.
type runner = func(ctx context.Context, subresource, stdin string, options corev1.PodExecOptions) (string, error)

func TestExec(t *testing.T) {
	bothProtocols(t, corev1.Container{Image: "nginx"}, func(a *api, run runner) {
		out, err := run(a.Context(), "exec", "in\n", corev1.PodExecOptions{Command: []string{"sh", "-c", "cat; echo bad >&2; exit 3"}})
		a.check("output", out, "in\n|bad\n")
		ended, _ := errors.AsType[exec.CodeExitError](err)
		a.check("status", ended.Code, 3)
		out, _ = run(a.Context(), "exec", "abx\x7fc\x1b[A\r\x04", corev1.PodExecOptions{Command: []string{"cat"}, TTY: true})
		a.check("what a terminal shows", out, "abx\b \bc\r\nabc\r\n|")
		_, err = run(a.Context(), "exec", "", corev1.PodExecOptions{Command: []string{"nope"}})
		a.check(fmt.Sprint(err), strings.Contains(fmt.Sprint(err), "executable file not found"), true)
		_, err = run(a.Context(), "exec", "", corev1.PodExecOptions{Command: []string{"ls"}, Container: "other"})
		a.check(fmt.Sprint(err), strings.Contains(fmt.Sprint(err), "container other is not valid"), true)
	})
}

func TestACommandEndsWithItsClient(t *testing.T) {
	bothProtocols(t, corev1.Container{Image: "busybox", Command: []string{"tail", "-f", "/dev/null"}}, func(a *api, run runner) {
		awaitSleeper := func(want bool) {
			for deadline := time.Now().Add(time.Minute); ; {
				if strings.Contains(must(run(a.Context(), "exec", "", corev1.PodExecOptions{Command: []string{"ps"}})), "sleep") == want {
					return
				} else if time.Now().After(deadline) {
					a.Fatalf("whether the command is running never became %v", want)
				}
			}
		}
		ctx, leave := context.WithCancel(a.Context())
		go run(ctx, "exec", "", corev1.PodExecOptions{Command: []string{"sleep", "1000000"}}) //nolint:errcheck // it is cancelled
		awaitSleeper(true)
		leave()
		awaitSleeper(false)
	})
}

func TestAttach(t *testing.T) {
	bothProtocols(t, corev1.Container{Image: "busybox", Stdin: true, StdinOnce: true}, func(a *api, run runner) {
		a.check("output", must(run(a.Context(), "attach", "hostname\n", corev1.PodExecOptions{})), "a\n|")
	})
}

func TestLogs(t *testing.T) {
	a := withPod(t, corev1.Container{Image: "busybox", Command: []string{"sh", "-c", "seq 3; until [ -e /tmp/go ]; do sleep 1; done; echo 4; sleep 1000000"}})
	pods := a.client.CoreV1().Pods("test")
	a.check("tail", string(must(pods.GetLogs("a", &corev1.PodLogOptions{TailLines: new(int64(2))}).DoRaw(t.Context()))), "2\n3\n")
	a.refused(metav1.StatusReasonBadRequest)(pods.GetLogs("a", &corev1.PodLogOptions{Previous: true, Follow: true}).Stream(t.Context()))
	stream := must(pods.GetLogs("a", &corev1.PodLogOptions{Follow: true, TailLines: new(int64(1))}).Stream(t.Context()))
	defer func() { _ = stream.Close() }()
	lines := bufio.NewReader(stream)
	a.check("what was there", must(lines.ReadString('\n')), "3\n")
	must(a.cluster.Exec(t.Context(), cluster.Exec{Namespace: "test", Pod: "a", Command: []string{"touch", "/tmp/go"}}))
	a.check("what came later", must(lines.ReadString('\n')), "4\n")
}

func TestPortForward(t *testing.T) {
	a := withPod(t, corev1.Container{Image: "nginx"})
	address := a.podURL("portforward", &corev1.PodExecOptions{})
	transport, upgrader, err := spdy.RoundTripperFor(a.config)
	a.check("transport", err, nil)
	for _, dialer := range []httpstream.Dialer{
		spdy.NewDialerForStreaming(upgrader, &http.Client{Transport: transport}, "POST", address),
		must(portforward.NewSPDYOverWebsocketDialerForStreaming(address, a.config)),
	} {
		ready := make(chan struct{})
		forwarder := must(portforward.NewOnAddressesForStreaming(dialer, []string{"127.0.0.1"}, []string{":80"}, t.Context().Done(), ready, io.Discard, io.Discard))
		go forwarder.ForwardPorts() //nolint:errcheck // it ends with the test
		receive(t, ready)
		for path, want := range map[string]string{"/": "Welcome to nginx", "/nope": "404 Not Found"} {
			response := must(http.Get(fmt.Sprintf("http://127.0.0.1:%d%s", must(forwarder.GetPorts())[0].Local, path)))
			a.check(path, strings.Contains(string(must(io.ReadAll(response.Body))), want), true)
			_ = response.Body.Close()
		}
	}
}
