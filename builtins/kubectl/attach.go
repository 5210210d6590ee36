package kubectl

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/kubectl/pkg/cmd/attach"
	"k8s.io/kubectl/pkg/cmd/util/podcmd"

	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/internal/podaccess"
)

func attachCommand(r *run) *cobra.Command {
	return takeOver(attach.NewCmdAttach(r.factory, r.streams), func(cmd *cobra.Command, args []string) error {
		o := attach.NewAttachOptions(r.streams)
		if err := o.Complete(r.factory, cmd, args); err != nil {
			return err
		}
		if err := o.Validate(); err != nil {
			return err
		}
		owner, err := findOwner(r.factory, args...)
		if err != nil {
			return err
		}
		pod, err := r.waiter.bestPod(r.factory, owner, o.GetPodTimeout)
		if err != nil {
			return err
		}
		if hasEnded(pod) {
			return fmt.Errorf("cannot attach a container in a completed pod; current phase is %s", pod.Status.Phase)
		}
		return r.containers.attach(cmd, pod, textFlag(cmd, "container"))
	})
}

// attach connects the streams to a container's first process, as the command's --stdin, --tty and --quiet say.
func (c containers) attach(cmd *cobra.Command, pod *corev1.Pod, name string) error {
	stdin, quiet := isOn(cmd, "stdin"), isOn(cmd, "quiet")
	container, err := podcmd.FindOrDefaultContainerByName(pod, name, quiet, c.streams.ErrOut)
	if err != nil {
		return fmt.Errorf("cannot attach to the container: %w", err)
	}
	if isOn(cmd, "tty") && !container.TTY && !quiet {
		fmt.Fprintf(c.streams.ErrOut, "error: Unable to use a TTY - container %s did not allocate one\n", container.Name)
	}
	query := podaccess.StreamQuery(container.Name, nil, stdin, stdin && container.TTY)
	if err := c.authorize(http.MethodPost, pod, "attach", query); err != nil {
		return err
	}
	session := cluster.Exec{
		Namespace: pod.Namespace, Pod: pod.Name, Container: container.Name,
		Stdout: c.streams.Out, Stderr: c.command.Stderr, TTY: c.canUseTTY(stdin && container.TTY, quiet),
	}
	if stdin {
		session.Stdin = c.containerInput()
	}
	if !quiet {
		fmt.Fprint(c.streams.ErrOut, "All commands and output from this session will be recorded in container logs, including credentials and sensitive information passed through the command prompt.\n"+
			"If you don't see a command prompt, try pressing enter.\n")
	}
	if _, err := c.enter(session); err != nil || quiet || !session.TTY {
		return err
	}
	again := fmt.Sprintf("'kubectl attach %s -c %s -n %s -i -t'", pod.Name, container.Name, pod.Namespace)
	if _, path := podcmd.FindContainerByName(pod, container.Name); strings.HasPrefix(path, "spec.ephemeralContainers") {
		fmt.Fprintf(c.streams.Out, "Session ended, the ephemeral container will not be restarted but may be reattached using %s if it is still running\n", again)
	} else {
		fmt.Fprintf(c.streams.Out, "Session ended, resume using %s command\n", again)
	}
	return nil
}

// join shows what a new container has printed, and attaches to it if it is still running.
func (c containers) join(cmd *cobra.Command, pod *corev1.Pod, container string, running bool) error {
	if err := c.authorize(http.MethodGet, pod, "log", nil); err != nil {
		return err
	}
	if err := c.cluster.Logs(c.ctx, pod.Namespace, pod.Name, corev1.PodLogOptions{Container: container}, c.streams.Out); err != nil || !running {
		return err
	}
	return c.attach(cmd, pod, container)
}
