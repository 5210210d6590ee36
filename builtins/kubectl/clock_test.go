package kubectl_test

import (
	"bufio"
	"context"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/starkube/starkube/builtins/kubectl"
	"github.com/starkube/starkube/cluster"
)

func (l *lab) sleep(d time.Duration) {
	if err := l.cluster.Advance(l.Context(), d); err != nil {
		l.Fatal(err)
	}
}

// takes checks how far a command moves the clock.
func (l *lab) takes(want time.Duration, line string, status int, output string) {
	l.Helper()
	start := l.cluster.Now()
	l.expect(line, status, output)
	if got := l.cluster.Now().Sub(start); got != want {
		l.Errorf("kubectl %s took %v, want %v", line, got, want)
	}
}

func TestAgesFollowTheVirtualClock(t *testing.T) {
	l := newLab(t)
	l.expect("create deployment web --image=nginx", 0, "created")
	l.sleep(17 * time.Minute)
	for _, line := range []string{"get deploy", "get deploy -w", "get deploy --server-print=false", "describe deploy web", "events", "events -w", "get events"} {
		l.takes(0, line, 0, "17m")
	}
	l.expect("rollout restart deploy/web -o yaml", 0, `restartedAt: "`+l.cluster.Now().Format(time.RFC3339))
}

func TestWaitsRunTheClockToTheirDeadline(t *testing.T) {
	l := newLab(t)
	l.expect("create deployment web --image=nginx:missing", 0, "created")
	l.takes(3*time.Minute, "rollout status deploy/web --timeout=3m", 1, "timed out waiting for the condition")
	l.takes(48*time.Hour, "wait deploy/web --for=condition=Available --timeout=48h", 1, "timed out waiting for the condition on deployments/web")
	l.takes(0, "rollout status deploy/web", 1, "exceeded its progress deadline")
	l.takes(time.Minute, "get deploy -w --request-timeout=1m", 0, "web")
}

func TestFollowingSeveralLogsPrintsEachLineOnce(t *testing.T) {
	l := newLab(t)
	l.write("pod.yaml", `{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [
{name: odd, image: busybox, command: [sh, -c, "echo 1; sleep 20; echo 3; echo 3; sleep 1000000"]},
{name: even, image: busybox, command: [sh, -c, "sleep 10; echo 2; sleep 20; echo 4; sleep 1000000"]}]}}`)
	l.expect("create -f pod.yaml", 0, "created")
	l.expect("wait pod/a --for=condition=Ready", 0, "met")
	const want = "[pod/a/odd] 1\n[pod/a/even] 2\n[pod/a/odd] 3\n[pod/a/odd] 3\n[pod/a/even] 4\n"
	if out, _ := l.try("logs a -f --all-containers --prefix --request-timeout=1m", ""); out != want {
		t.Errorf("got\n%swant\n%s", out, want)
	}
	l.takes(24*time.Hour, "port-forward a :80", 1, "run it in the background")
}

func TestAHopelessWaitEnds(t *testing.T) {
	l := newLab(t)
	l.write("held.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: held, finalizers: [example.com/hold]}}")
	l.expect("create -f held.yaml", 0, "created")
	l.takes(time.Hour, "delete -f held.yaml", 1, "configmaps/held is held by the finalizers example.com/hold")
	l.takes(time.Minute, "replace --force -f held.yaml --timeout=1m", 1, "timed out")
}

func TestAWatchAtATerminalLastsUntilInterrupted(t *testing.T) {
	l := newLab(t)
	ctx, interrupt := context.WithCancel(t.Context())
	shown, stdout := io.Pipe()
	status := make(chan int)
	go func() {
		status <- l.tool.Run(ctx, &cluster.Command{Args: strings.Fields("k get ns -w -o name"), Stdout: stdout, Stderr: io.Discard, Terminal: true})
	}()
	for lines := bufio.NewScanner(shown); lines.Scan() && lines.Text() != "namespace/late"; {
		if lines.Text() == "namespace/default" {
			l.expect("create ns late", 0, "created")
		}
	}
	go io.Copy(io.Discard, shown) //nolint:errcheck // it ends with the pipe
	interrupt()
	if got := <-status; got != 130 {
		t.Errorf("status %d", got)
	}
	_ = stdout.Close()
}

func TestTheSameCommandsPrintTheSameBytes(t *testing.T) {
	session := func() (outputs []string) {
		l := newLab(t)
		l.write("a.yaml", configMap)
		for _, line := range []string{
			"create deployment web --image=nginx --replicas=6", "get pods -w -o wide", "rollout restart deploy/web", "rollout status deploy/web",
			"drain lab-worker", "diff -f a.yaml", "apply -f a.yaml", "events -A", "describe deploy,rs,pods,nodes --show-events",
			"get all,cm -A -o yaml --show-managed-fields", "api-resources -o wide", "config view", "delete deploy web --cascade=foreground",
		} {
			out, _ := l.try(line, "")
			outputs = append(outputs, out)
		}
		return outputs
	}
	if diff := cmp.Diff(session(), session()); diff != "" {
		t.Error(diff)
	}
}

func BenchmarkCommands(b *testing.B) {
	c, err := cluster.New()
	if err != nil {
		b.Fatal(err)
	}
	defer c.Close()
	tool := kubectl.New(c)
	for _, line := range []string{"apply -f -", "get configmaps", "describe configmap a", "label configmap a a=b --overwrite", "help"} {
		b.Run(line, func(b *testing.B) {
			for b.Loop() {
				command := &cluster.Command{Args: strings.Fields("k " + line), Stdin: strings.NewReader(configMap), Stdout: io.Discard, Stderr: b.Output()}
				if tool.Run(b.Context(), command) != 0 {
					b.FailNow()
				}
			}
		})
	}
}
