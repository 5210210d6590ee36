package kubectl

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/kubectl/pkg/cmd/logs"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"
	"k8s.io/kubectl/pkg/cmd/util/podcmd"
	"k8s.io/kubectl/pkg/polymorphichelpers"
	"k8s.io/kubectl/pkg/util/podutils"

	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/cluster"
)

func logsCommand(r *run) *cobra.Command {
	return takeOver(logs.NewCmdLogs(r.factory, r.streams), newLogReader(r).logs)
}

// logReader is kubectl logs.
type logReader struct {
	ctx        context.Context
	command    *cluster.Command
	cluster    kube.Client
	factory    cmdutil.Factory
	streams    genericiooptions.IOStreams
	waiter     waiter
	containers containers
}

func newLogReader(r *run) logReader {
	return logReader{
		ctx:        r.ctx,
		command:    r.command,
		cluster:    r.cluster,
		factory:    r.factory,
		streams:    r.streams,
		waiter:     r.waiter,
		containers: r.containers,
	}
}

// logs reads the containers in the order of their pods, where the library's order is random.
func (l logReader) logs(cmd *cobra.Command, args []string) error {
	o := logs.NewLogsOptions(l.streams)
	copyFlags(cmd, o.AddFlags)
	if err := o.Complete(l.factory, cmd, args); err != nil {
		return err
	}
	if err := o.Validate(); err != nil {
		return err
	}
	pods, err := l.loggedPods(o)
	if err != nil {
		return err
	}
	var sources []*logSource
	for _, pod := range pods {
		containers, err := loggedContainers(o, pod)
		if err != nil {
			return err
		}
		if err := l.containers.authorize(http.MethodGet, pod, "log", nil); err != nil {
			return err
		}
		for _, container := range containers {
			source := &logSource{
				ctx:     l.ctx,
				command: l.command,
				cluster: l.cluster,
				streams: l.streams,
				pod:     pod,
				options: *o.Options.(*corev1.PodLogOptions),
			}
			if source.options.Container = container; o.Prefix {
				source.prefix = fmt.Sprintf("[pod/%s/%s] ", pod.Name, container)
			}
			sources = append(sources, source)
		}
	}
	if o.Follow && len(sources) > max(o.MaxFollowConcurrency, 1) {
		return fmt.Errorf("you are attempting to follow %d log streams, but maximum allowed concurrency is %d, use --max-log-requests to increase the limit",
			len(sources), o.MaxFollowConcurrency)
	}
	polled := o.Follow && (len(sources) > 1 || l.command.Background && !l.command.Terminal)
	for i, source := range sources {
		read := source.print
		if polled {
			read = source.printNew
		}
		if err := l.retryLog(o, read); err != nil && o.IgnoreLogErrors {
			fmt.Fprintf(o.Out, "error: %v\n", err)
			sources[i] = nil
		} else if err != nil {
			return err
		}
	}
	if !polled {
		return nil
	}
	return l.waiter.follow(time.Second, func() (bool, error) {
		for i, source := range sources {
			if source != nil && (source.printNew() != nil || !source.isRunning()) {
				sources[i] = nil
			}
		}
		return !slices.ContainsFunc(sources, func(source *logSource) bool { return source != nil }), nil
	})
}

// retryLog asks every second for a log that is to be followed, until its container has started.
func (l logReader) retryLog(o *logs.LogsOptions, read func() error) error {
	for end := l.waiter.after(o.GetPodTimeout); ; {
		err := read()
		if _, refused := errors.AsType[*apierrors.StatusError](err); !refused || !o.Follow || o.IgnoreLogErrors {
			return err
		}
		fmt.Fprintln(o.ErrOut, err)
		if err := l.cluster.Advance(l.ctx, time.Second); err != nil {
			return err
		}
		if !l.cluster.Now().Before(end.at) {
			return context.DeadlineExceeded
		}
	}
}

func (l logReader) loggedPods(o *logs.LogsOptions) (pods []*corev1.Pod, err error) {
	switch obj := o.Object.(type) {
	case *corev1.Pod:
		return []*corev1.Pod{obj}, nil
	case *corev1.PodList:
		for i := range obj.Items {
			pods = append(pods, &obj.Items[i])
		}
		return pods, nil
	}
	if _, _, err := polymorphichelpers.SelectorsForObject(o.Object); err != nil {
		return nil, fmt.Errorf("cannot get the logs from %T: %w", o.Object, err)
	}
	if pods, err = l.waiter.awaitPods(o.Object, o.GetPodTimeout); err != nil || o.AllPods || len(pods) == 1 {
		return pods, err
	}
	sort.Stable(podutils.ByLogging(pods))
	fmt.Fprintf(o.ErrOut, "Found %v pods, using pod/%v\n", len(pods), pods[0].Name)
	return pods[:1], nil
}

func loggedContainers(o *logs.LogsOptions, pod *corev1.Pod) (names []string, err error) {
	if o.AllContainers {
		for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
			names = append(names, container.Name)
		}
		for _, container := range pod.Spec.EphemeralContainers {
			names = append(names, container.Name)
		}
		return names, nil
	}
	if found, _ := podcmd.FindContainerByName(pod, o.Container); found == nil && o.Container != "" {
		return nil, fmt.Errorf("container %s is not valid for pod %s out of: %s", o.Container, pod.Name, podcmd.AllContainerNames(pod))
	}
	container, err := podcmd.FindOrDefaultContainerByName(pod, o.Container, o.AllPods, o.ErrOut)
	if err != nil {
		return nil, err
	}
	return []string{container.Name}, nil
}

// logSource is one container's log, and a writer that puts the prefix before each of its lines.
type logSource struct {
	ctx     context.Context
	command *cluster.Command
	cluster kube.Client
	streams genericiooptions.IOStreams

	pod     *corev1.Pod
	options corev1.PodLogOptions
	prefix  string
	midLine bool
	// printed counts the lines that printNew has printed of those written at options.SinceTime.
	printed int
}

func (s *logSource) print() error {
	return s.cluster.Logs(containerContext(s.ctx, s.command), s.pod.Namespace, s.pod.Name, s.options, s)
}

func (s *logSource) Write(data []byte) (int, error) {
	var text []byte
	for line := range bytes.Lines(data) {
		if !s.midLine {
			text = append(text, s.prefix...)
		}
		text, s.midLine = append(text, line...), !bytes.HasSuffix(line, []byte("\n"))
	}
	_, err := s.streams.Out.Write(text)
	return len(data), err
}

// printNew prints the lines that it has not printed before, without waiting.
func (s *logSource) printNew() error {
	options, skip := s.options, s.printed
	options.Follow = false
	var text strings.Builder
	if err := s.cluster.Logs(s.ctx, s.pod.Namespace, s.pod.Name, options, &text); err != nil {
		return err
	}
	s.options.TailLines = nil
	for line := range strings.Lines(text.String()) {
		if skip--; skip < 0 {
			io.WriteString(s, line)
		}
	}
	return s.markPrinted()
}

func (s *logSource) isRunning() bool {
	obj, err := s.cluster.Get(s.ctx, podRef(s.pod.Namespace, s.pod.Name))
	if err != nil {
		return false
	}
	status := obj.(*corev1.Pod).Status
	return slices.ContainsFunc(slices.Concat(status.InitContainerStatuses, status.ContainerStatuses, status.EphemeralContainerStatuses),
		func(c corev1.ContainerStatus) bool { return c.Name == s.options.Container && c.State.Running != nil })
}

// markPrinted makes the present the start of the next reading.
func (s *logSource) markPrinted() error {
	s.options.SinceTime, s.options.SinceSeconds = &metav1.Time{Time: s.cluster.Now()}, nil
	var text strings.Builder
	err := s.cluster.Logs(s.ctx, s.pod.Namespace, s.pod.Name, corev1.PodLogOptions{Container: s.options.Container, SinceTime: s.options.SinceTime}, &text)
	s.printed = len(slices.Collect(strings.Lines(text.String())))
	return err
}
