package kubectl

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"net/http"
	"slices"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/kubectl/pkg/cmd/debug"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"
	"k8s.io/kubectl/pkg/util/completion"

	"github.com/starkube/starkube/cluster"
)

func debugCommand(r *run) *cobra.Command {
	cmd := debug.NewCmdDebug(r.factory, r.streams)
	cmd.ValidArgsFunction = completion.ResourceTypeAndNameCompletionFunc(r.factory)
	return takeOver(cmd, newDebugger(r).debug)
}

// debugger is kubectl debug.
type debugger struct {
	factory    cmdutil.Factory
	streams    genericiooptions.IOStreams
	client     *client
	waiter     waiter
	containers containers
}

func newDebugger(r *run) debugger {
	return debugger{
		factory:    r.factory,
		streams:    r.streams,
		client:     r.client,
		waiter:     r.waiter,
		containers: r.containers,
	}
}

func (d debugger) debug(cmd *cobra.Command, args []string) error {
	o := debug.NewDebugOptions(d.streams)
	copyFlags(cmd, o.AddFlags)
	o.SetImages, _ = cmd.Flags().GetStringToString("set-image") // its text cannot be parsed again
	o.AttachFunc = func(_ context.Context, _ genericclioptions.RESTClientGetter, _, namespace, pod, container string) error {
		return d.joinDebugger(cmd, namespace, pod, container)
	}
	if err := o.Complete(d.factory, cmd, args); err != nil {
		return err
	}
	if err := o.Validate(); err != nil {
		return err
	}
	slices.SortFunc(o.Env, func(a, b corev1.EnvVar) int { return cmp.Compare(a.Name, b.Name) })
	if len(o.TargetNames) > 0 {
		owner, err := findOwner(d.factory, o.TargetNames[0])
		if err != nil {
			return err
		}
		d.nameDebugger(o, owner.(metav1.Object))
	}
	return o.Run(d.factory, cmd)
}

// nameDebugger derives from the target the names that the library would draw at random.
func (d debugger) nameDebugger(o *debug.DebugOptions, target metav1.Object) {
	quiet := o.Quiet
	say := func(format string, args ...any) {
		if !quiet {
			fmt.Fprintf(o.Out, format, args...)
		}
	}
	if node, ok := target.(*corev1.Node); ok {
		o.Quiet = true
		var ref cluster.Ref
		d.client.intercept = chain(amend(http.MethodPost, func(pod *corev1.Pod) { pod.Name, pod.GenerateName = "", "node-debugger-"+node.Name+"-" }),
			func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
				response, err := noteCreation(&ref)(request, next)
				if err == nil && response.StatusCode == http.StatusCreated {
					say("Creating debugging pod %s with container %s on node %s.\n", ref.Name, cmp.Or(o.Container, "debugger"), node.Name)
				}
				return response, err
			})
	} else if o.Container == "" && o.Image != "" {
		sum := crc32.ChecksumIEEE([]byte(string(target.GetUID()) + target.GetResourceVersion()))
		o.Container = "debugger-" + suffixOf(sum)
		say("Defaulting debug container name to %s.\n", o.Container)
	}
}

func (d debugger) joinDebugger(cmd *cobra.Command, namespace, name, container string) error {
	var state corev1.ContainerState
	pod, err := d.waiter.awaitPod(podRef(namespace, name), deadline{}, func(pod *corev1.Pod) bool {
		for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses, pod.Status.EphemeralContainerStatuses) {
			if status.Name == container {
				state = status.State
			}
		}
		return state.Running != nil || state.Terminated != nil || state.Waiting != nil && state.Waiting.Message != ""
	})
	switch {
	case err != nil:
		return err
	case state.Waiting != nil:
		return fmt.Errorf("container %s: %s", container, state.Waiting.Message)
	}
	return d.containers.join(cmd, pod, container, state.Running != nil)
}
