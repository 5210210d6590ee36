package kubectl

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	cmdrun "k8s.io/kubectl/pkg/cmd/run"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"
	"k8s.io/kubectl/pkg/util/podutils"
	"k8s.io/utils/exec"

	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/cluster"
)

// runCommand lets the library create the pod, and attaches to it itself.
func runCommand(r *run) *cobra.Command {
	cmd := cmdrun.NewCmdRun(r.factory, r.streams)
	create := cmd.Run
	return takeOver(cmd, func(cmd *cobra.Command, args []string) error {
		attached := isOn(cmd, "attach") || isOn(cmd, "stdin") && !cmd.Flags().Changed("attach")
		if dryRun, _ := cmdutil.GetDryRunStrategy(cmd); !attached || dryRun != cmdutil.DryRunNone {
			create(cmd, args)
			return nil
		}
		remove, stdout := isOn(cmd, "rm"), r.command.Stdout
		cmdutil.CheckErr(errors.Join(cmd.Flags().Set("attach", "false"), cmd.Flags().Set("rm", "false")))
		var ref cluster.Ref
		r.client.intercept, r.command.Stdout = noteCreation(&ref), io.Discard
		create(cmd, args)
		r.client.intercept, r.command.Stdout = nil, stdout
		if remove {
			defer newPodRunner(r).deleteCreated(cmd, ref)
		}
		return newPodRunner(r).attachUntilEnd(cmd, ref)
	})
}

// noteCreation learns the name of the pod, which --overrides may have changed.
func noteCreation(ref *cluster.Ref) interceptor {
	return func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		request = request.Clone(request.Context())
		request.Header.Set("Accept", "application/json")
		response, err := next.RoundTrip(request)
		if err != nil || ref.Name != "" || response.StatusCode != http.StatusCreated {
			return response, err
		}
		return response, rewrite(response, func(pod *corev1.Pod) error {
			*ref = podRef(pod.Namespace, pod.Name)
			return nil
		})
	}
}

// podRunner is kubectl run, once it has created a pod to attach to.
type podRunner struct {
	ctx        context.Context
	cluster    kube.Client
	streams    genericiooptions.IOStreams
	waiter     waiter
	containers containers
}

func newPodRunner(r *run) podRunner {
	return podRunner{
		ctx:        r.ctx,
		cluster:    r.cluster,
		streams:    r.streams,
		waiter:     r.waiter,
		containers: r.containers,
	}
}

// attachUntilEnd attaches to a new pod and, unless it will be restarted, ends with its status.
func (p podRunner) attachUntilEnd(cmd *cobra.Command, ref cluster.Ref) error {
	timeout := cmdutil.GetFlagDuration(cmd, "pod-running-timeout")
	pod, err := p.waiter.awaitPod(ref, p.waiter.after(timeout), func(pod *corev1.Pod) bool { return hasEnded(pod) || podutils.IsPodReady(pod) })
	if err != nil {
		return err
	}
	if err := p.containers.join(cmd, pod, pod.Spec.Containers[0].Name, !hasEnded(pod)); err != nil {
		return err
	}
	if pod.Spec.RestartPolicy == corev1.RestartPolicyAlways || isOn(cmd, "leave-stdin-open") {
		return nil
	}
	if pod, err = p.waiter.awaitPod(ref, p.waiter.after(timeout), hasEnded); err != nil || pod.Status.Phase == corev1.PodSucceeded {
		return err
	}
	if statuses := pod.Status.ContainerStatuses; len(statuses) > 0 {
		if end := statuses[0].State.Terminated; end != nil && end.ExitCode != 0 {
			return exec.CodeExitError{Err: fmt.Errorf("pod %s/%s terminated (%s)\n%s", pod.Namespace, pod.Name, end.Reason, end.Message), Code: int(end.ExitCode)}
		}
	}
	return fmt.Errorf("pod %s/%s failed with unknown exit code", pod.Namespace, pod.Name)
}

func (p podRunner) deleteCreated(cmd *cobra.Command, pod cluster.Ref) {
	created := []cluster.Ref{pod}
	if isOn(cmd, "expose") {
		created = append(created, cluster.Ref{Kind: corev1.SchemeGroupVersion.WithKind("Service"), Namespace: pod.Namespace, Name: pod.Name})
	}
	for _, ref := range created {
		if p.cluster.Delete(p.ctx, ref, metav1.DeleteOptions{}) == nil && !isOn(cmd, "quiet") {
			fmt.Fprintf(p.streams.Out, "%s %q deleted from %s namespace\n", strings.ToLower(ref.Kind.Kind), ref.Name, ref.Namespace)
		}
	}
}
