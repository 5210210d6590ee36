package kubectl

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/kubectl/pkg/cmd/portforward"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"

	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/cluster"
)

// firstFreePort is where the search starts when the user names no local port.
const firstFreePort = 40000

func portForwardCommand(r *run) *cobra.Command {
	return takeOver(portforward.NewCmdPortForward(r.factory, r.streams), newPortForwarder(r).portForward)
}

// portForwarder is kubectl port-forward.
type portForwarder struct {
	command    *cluster.Command
	cluster    kube.Client
	factory    cmdutil.Factory
	streams    genericiooptions.IOStreams
	cleanups   *cleanups
	waiter     waiter
	containers containers
}

func newPortForwarder(r *run) portForwarder {
	return portForwarder{
		command:    r.command,
		cluster:    r.cluster,
		factory:    r.factory,
		streams:    r.streams,
		cleanups:   r.cleanups,
		waiter:     r.waiter,
		containers: r.containers,
	}
}

// portForward forwards ports of the simulated localhost, which the lab's curl reaches. It opens none of the host's.
func (p portForwarder) portForward(cmd *cobra.Command, args []string) error {
	if len(args) >= 2 {
		owner, err := findOwner(p.factory, args[0])
		if err != nil {
			return err
		}
		if _, err := p.waiter.awaitPods(owner, cmdutil.GetFlagDuration(cmd, "pod-running-timeout")); err != nil {
			return err
		}
	}
	o := portforward.NewDefaultPortForwardOptions(p.streams)
	if err := o.Complete(p.factory, cmd, args); err != nil {
		return err
	}
	ref := podRef(o.Namespace, o.PodName)
	pod, err := p.waiter.awaitPod(ref, deadline{}, func(*corev1.Pod) bool { return true })
	if err != nil {
		return err
	}
	if pod.Status.Phase != corev1.PodRunning {
		return fmt.Errorf("unable to forward port because pod is not running. Current status=%v", pod.Status.Phase)
	}
	if err := p.containers.authorize(http.MethodPost, pod, "portforward", nil); err != nil {
		return fmt.Errorf("error upgrading connection: %w", err)
	}
	w, err := p.waiter.watchObject(ref)
	if err != nil {
		return err
	}
	for _, ports := range o.Ports {
		if err := p.forward(pod, ports); err != nil {
			return err
		}
	}
	lost := func(changes []cluster.Change) (bool, error) {
		if deleted(changes) {
			return true, errors.New("lost connection to pod")
		}
		return false, nil
	}
	if !p.command.Terminal {
		if err := p.waiter.await(w, p.waiter.after(longestUnattended), lost); !errors.Is(err, errTimeout) {
			return err
		}
		return errors.New("nothing has stopped port-forward for a day; run it in the background, with &")
	}
	fmt.Fprintln(p.streams.ErrOut, "Only the lab's own curl reaches this port, so run port-forward with &. For a browser, use a stock kubectl under `starkube serve`.")
	return p.waiter.follow(time.Second, func() (bool, error) {
		changes, _ := w.Changes()
		return lost(changes)
	})
}

// forward starts to forward [LOCAL:]REMOTE, until the run ends.
func (p portForwarder) forward(pod *corev1.Pod, ports string) error {
	localText, remoteText, found := strings.Cut(ports, ":")
	if !found {
		remoteText = localText
	}
	local, err := strconv.ParseUint(cmp.Or(localText, "0"), 10, 16)
	if err != nil {
		return fmt.Errorf("error parsing local port '%s': %w", localText, err)
	}
	remote, err := strconv.ParseUint(remoteText, 10, 16)
	if err != nil {
		return fmt.Errorf("error parsing remote port '%s': %w", remoteText, err)
	} else if remote == 0 {
		return errors.New("remote port must be > 0")
	}
	for port := uint16(cmp.Or(local, firstFreePort)); ; port++ {
		stop, err := p.cluster.Forward(port, pod.Namespace, pod.Name, uint16(remote))
		if err == nil {
			p.cleanups.add(stop)
			fmt.Fprintf(p.streams.Out, "Forwarding from 127.0.0.1:%d -> %d\nForwarding from [::1]:%[1]d -> %d\n", port, remote)
			return nil
		} else if local != 0 || port == math.MaxUint16 {
			fmt.Fprintf(p.streams.ErrOut, "Unable to listen on port %d: %v\n", port, err)
			return fmt.Errorf("unable to listen on any of the requested ports: [{%d %d}]", port, remote)
		}
	}
}
