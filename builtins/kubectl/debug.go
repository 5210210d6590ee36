package kubectl

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"net/http"
	"slices"
	"strconv"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/kubectl/pkg/cmd/debug"
	"k8s.io/kubectl/pkg/util/completion"

	"github.com/starkube/starkube/cluster"
)

func (r *run) debugCommand() *cobra.Command {
	cmd := debug.NewCmdDebug(r.factory, r.streams)
	cmd.ValidArgsFunction = completion.ResourceTypeAndNameCompletionFunc(r.factory)
	return takeOver(cmd, r.debug)
}

func (r *run) debug(cmd *cobra.Command, args []string) error {
	o := debug.NewDebugOptions(r.streams)
	copyFlags(cmd, o.AddFlags)
	o.SetImages, _ = cmd.Flags().GetStringToString("set-image") // its text cannot be parsed again
	o.AttachFunc = func(_ context.Context, _ genericclioptions.RESTClientGetter, _, namespace, pod, container string) error {
		return r.joinDebugger(cmd, namespace, pod, container)
	}
	if err := o.Complete(r.factory, cmd, args); err != nil {
		return err
	}
	if err := o.Validate(); err != nil {
		return err
	}
	slices.SortFunc(o.Env, func(a, b corev1.EnvVar) int { return cmp.Compare(a.Name, b.Name) })
	if len(o.TargetNames) > 0 {
		owner, err := r.findOwner(o.TargetNames[0])
		if err != nil {
			return err
		}
		r.nameDebugger(o, owner.(metav1.Object))
	}
	return o.Run(r.factory, cmd)
}

// nameDebugger derives from the target the names that the library would draw at random.
func (r *run) nameDebugger(o *debug.DebugOptions, target metav1.Object) {
	quiet := o.Quiet
	say := func(format string, args ...any) {
		if !quiet {
			fmt.Fprintf(o.Out, format, args...)
		}
	}
	if node, ok := target.(*corev1.Node); ok {
		o.Quiet = true
		var ref cluster.Ref
		r.intercept = chain(amend(http.MethodPost, func(pod *corev1.Pod) { pod.Name, pod.GenerateName = "", "node-debugger-"+node.Name+"-" }),
			func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
				response, err := r.noteCreation(&ref)(request, next)
				if err == nil && response.StatusCode == http.StatusCreated {
					say("Creating debugging pod %s with container %s on node %s.\n", ref.Name, cmp.Or(o.Container, "debugger"), node.Name)
				}
				return response, err
			})
	} else if o.Container == "" && o.Image != "" {
		sum := crc32.ChecksumIEEE([]byte(string(target.GetUID()) + target.GetResourceVersion()))
		o.Container = "debugger-" + rand.SafeEncodeString(fmt.Sprintf("%05s", strconv.FormatUint(uint64(sum), 36))[:5])
		say("Defaulting debug container name to %s.\n", o.Container)
	}
}

func (r *run) joinDebugger(cmd *cobra.Command, namespace, name, container string) error {
	var state corev1.ContainerState
	pod, err := r.awaitPod(podRef(namespace, name), deadline{}, func(pod *corev1.Pod) bool {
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
	return r.join(cmd, pod, container, state.Running != nil)
}
