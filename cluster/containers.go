package cluster

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/core"
	"github.com/starkube/starkube/cluster/internal/guest/containers"
)

func podKey(namespace, name string) store.Key {
	return store.Key{Namespace: cmp.Or(namespace, metav1.NamespaceDefault), Name: name}
}

// Logs writes a container's log to w. If the options say to follow it, time passes until the container has ended or
// the cluster has settled.
func (c *Cluster) Logs(ctx context.Context, namespace, pod string, options corev1.PodLogOptions, w io.Writer) error {
	var container *containers.Container
	var position int
	err := c.core().Do(func(p *core.Parts) (err error) {
		if container, err = p.Kubelets.Logged(podKey(namespace, pod), options.Container, options.Previous); container == nil {
			return err
		}
		if tail := ptr.Deref(options.TailLines, -1); tail >= 0 {
			position = max(container.Log.End()-int(min(tail, math.MaxInt32)), 0)
		}
		if options.SinceSeconds != nil {
			options.SinceTime = &metav1.Time{Time: p.Clock.Now().Add(-time.Duration(*options.SinceSeconds) * time.Second)}
		}
		return nil
	})
	if container == nil {
		return err
	}
	isOver := func(p *core.Parts) bool { return !container.IsRunning() || p.Loop.Settled() && !core.IsLive(ctx) }
	for room := ptr.Deref(options.LimitBytes, math.MaxInt64); ; {
		var text []byte
		over, _ := core.Get(c.core(), func(p *core.Parts) (bool, error) {
			text, position = formatLog(container.Log.From(position), &options), container.Log.End()
			return isOver(p), nil
		})
		text = text[:min(int64(len(text)), room)]
		if _, err := w.Write(text); err != nil || over || !options.Follow {
			return err
		}
		if room -= int64(len(text)); room == 0 {
			return nil
		}
		if err := c.core().Await(ctx, func(p *core.Parts) bool { return container.Log.End() > position || isOver(p) }); err != nil {
			return err
		}
	}
}

func formatLog(lines []containers.Line, options *corev1.PodLogOptions) (text []byte) {
	for _, line := range lines {
		if options.SinceTime != nil && line.Time.Before(options.SinceTime.Time) {
			continue
		}
		if options.Timestamps {
			text = line.Time.AppendFormat(text, "2006-01-02T15:04:05.000000000Z ")
		}
		text = append(text, line.Text...)
	}
	return text
}

// Exec describes a command for [Cluster.Exec].
type Exec struct {
	// Container may be left out if the pod has only one.
	Namespace, Pod, Container string
	// Command is the program and its arguments. Without one, the streams attach to the container's first process.
	Command []string
	// Stdin is read only when the command is waiting for it. Any of the streams may be nil.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// TTY makes a shell prompt, and sends errors to Stdout. Echo and line editing are left to the caller's terminal.
	TTY bool
}

// Exec runs a command in a running container, lets time pass until it has ended, and returns its exit status.
func (c *Cluster) Exec(ctx context.Context, exec Exec) (status int, err error) {
	session, err := core.Get(c.core(), func(p *core.Parts) (*containers.Session, error) {
		container, err := p.Kubelets.Running(podKey(exec.Namespace, exec.Pod), exec.Container)
		switch {
		case err != nil:
			return nil, err
		case len(exec.Command) == 0:
			return container.Attach(exec.Stdin != nil), nil
		}
		session, err := container.Exec(exec.Command, exec.Stdin != nil, exec.TTY)
		if err != nil { // as the runtime, the kubelet and the API server in turn report it
			err = apierrors.NewInternalError(fmt.Errorf("Internal error occurred: error executing command in container: "+
				"failed to exec in container: failed to start exec %q: %w", container.Chance.Next().Digest(), err))
		}
		return session, err
	})
	if err != nil {
		return 0, err
	}
	if input, ok := exec.Stdin.(programInput); ok && exec.TTY && input.keyboard != nil {
		c.core().Locked(func() { status, err = session.Converse(input.process, input.keyboard, "[pod/"+exec.Pod+"] ") })
		return status, err
	}
	return c.core().Converse(ctx, session, exec.Stdin, exec.Stdout, exec.Stderr)
}

// Live marks a context as that of someone who is watching in real time. [Cluster.Logs], [Cluster.Exec] and
// [Cluster.Fetch] then keep to the pace of the wall clock, and a followed log goes on until ctx ends.
func Live(ctx context.Context) context.Context { return core.Live(ctx) }
