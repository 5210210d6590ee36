package kubectl

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	cmddrain "k8s.io/kubectl/pkg/cmd/drain"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"
	"k8s.io/kubectl/pkg/drain"

	"github.com/starkube/starkube/builtins/internal/eviction"
	"github.com/starkube/starkube/builtins/internal/kube"
)

// draining is one run of kubectl drain.
type draining struct {
	ctx     context.Context
	cluster kube.Client
	streams genericiooptions.IOStreams
	stdio   *stdio
	waiter  waiter

	helper *drain.Helper
	// skipAfter is how long a pod that is terminating is waited for. Zero is no limit.
	skipAfter time.Duration
}

func drainCommand(r *run) *cobra.Command {
	return takeOver(cmddrain.NewCmdDrain(r.factory, r.streams), func(cmd *cobra.Command, args []string) error {
		return drainNodes(r, cmd, args)
	})
}

func drainNodes(r *run, cmd *cobra.Command, args []string) error {
	nodes, err := cordonNodes(r.factory, r.streams, cmd, args)
	if err != nil {
		return err
	}
	d := draining{ctx: r.ctx, cluster: r.cluster, streams: r.streams, stdio: r.stdio, waiter: r.waiter}
	d.skipAfter = time.Duration(cmdutil.GetFlagInt(cmd, "skip-wait-for-delete-timeout")) * time.Second
	d.helper = &drain.Helper{
		Ctx:                 r.ctx,
		Out:                 r.streams.Out,
		ErrOut:              r.streams.ErrOut,
		Force:               isOn(cmd, "force"),
		IgnoreAllDaemonSets: isOn(cmd, "ignore-daemonsets"),
		DeleteEmptyDirData:  isOn(cmd, "delete-emptydir-data"),
		GracePeriodSeconds:  cmdutil.GetFlagInt(cmd, "grace-period"),
		Timeout:             cmdutil.GetFlagDuration(cmd, "timeout"),
		PodSelector:         textFlag(cmd, "pod-selector"),
		DisableEviction:     isOn(cmd, "disable-eviction"),
	}
	d.helper.DryRunStrategy, _ = cmdutil.GetDryRunStrategy(cmd) // cordonNodes has checked it
	if d.helper.Client, err = r.factory.KubernetesClientSet(); err != nil {
		return err
	}
	var failures []error
	pending := ""
	for _, node := range nodes {
		if err := d.drainNode(node); err != nil {
			fmt.Fprintf(r.streams.ErrOut, "error: unable to drain node %q due to error: %s, continuing command...\n", node, err)
			failures, pending = append(failures, err), pending+" "+node+"\n"
		} else {
			fmt.Fprintf(r.streams.Out, "node/%s drained%s\n", node, d.dryRun())
		}
	}
	if pending != "" {
		fmt.Fprint(r.streams.ErrOut, "There are pending nodes to be drained:\n"+pending)
	}
	return utilerrors.NewAggregate(failures)
}

// cordonNodes runs `kubectl cordon` on the nodes that a drain names, and returns their names.
func cordonNodes(
	factory cmdutil.Factory, streams genericiooptions.IOStreams, cmd *cobra.Command, args []string,
) (nodes []string, err error) {
	if len(args) == 0 && !cmd.Flags().Changed("selector") {
		return nil, cmdutil.UsageErrorf(cmd, "USAGE: %s [flags]", cmd.Use)
	}
	cordon := cmddrain.NewCmdCordon(factory, streams)
	for _, name := range []string{"selector", "dry-run"} {
		if cmd.Flags().Changed(name) {
			_ = cordon.Flags().Set(name, textFlag(cmd, name)) // it takes any text
		}
	}
	cordon.Run(cordon, args)
	builder := factory.NewBuilder().Unstructured().ResourceNames("nodes", args...).Flatten()
	if len(args) == 0 {
		builder = builder.LabelSelectorParam(textFlag(cmd, "selector")).ResourceTypes("nodes")
	}
	infos, err := builder.Do().Infos()
	for _, info := range infos {
		nodes = append(nodes, info.Name)
	}
	return nodes, err
}

func (d draining) dryRun() string {
	return map[cmdutil.DryRunStrategy]string{cmdutil.DryRunClient: " (dry run)", cmdutil.DryRunServer: " (server dry run)"}[d.helper.DryRunStrategy]
}

func (d draining) overdue(pod *corev1.Pod) bool {
	return d.skipAfter > 0 && pod.DeletionTimestamp != nil && d.cluster.Now().Sub(pod.DeletionTimestamp.Time) > d.skipAfter
}

func (d draining) drainNode(node string) error {
	list, errs := d.helper.GetPodsForDeletion(node)
	if errs != nil {
		return utilerrors.NewAggregate(errs)
	}
	if warnings := list.Warnings(); warnings != "" {
		d.stdio.warn(warnings)
	}
	err := d.remove(slices.DeleteFunc(list.Pods(), func(pod corev1.Pod) bool { return d.overdue(&pod) }))
	if list, _ = d.helper.GetPodsForDeletion(node); err != nil && list != nil && len(list.Pods()) > 0 {
		fmt.Fprintf(d.streams.ErrOut, "There are pending pods in node %q when an error occurred: %v\n", node, err)
		for _, pod := range list.Pods() {
			fmt.Fprintf(d.streams.ErrOut, "pod/%s\n", pod.Name)
		}
	}
	return err
}

// remove looks at the pods every second, as kubectl does.
func (d draining) remove(pods []corev1.Pod) error {
	var failures []error
	removal := eviction.Drain{
		Helper:     d.helper,
		Wait:       d.waiter.until(d.waiter.after(d.helper.Timeout)),
		RetryAfter: eviction.RetryInterval,
		Evicting:   d.announce,
		Refused: func(pod *corev1.Pod, err error) {
			fmt.Fprintf(d.streams.ErrOut, "error when evicting pods/%q -n %q (will retry after %v): %v\n",
				pod.Name, pod.Namespace, eviction.RetryInterval, err)
		},
		Failed: func(err error) error {
			failures = append(failures, err)
			return nil
		},
		IsGone: func(pod *corev1.Pod) (bool, error) { return d.isGone(pod), nil },
	}
	removal.Wait.Pause = func(time.Duration) error {
		if d.stdio.broken == nil {
			cmdutil.CheckErr(d.cluster.Advance(d.ctx, time.Second))
		}
		return d.stdio.broken
	}
	cause := fmt.Errorf("global timeout reached: %v", d.helper.Timeout)
	if d.helper.Timeout <= 0 {
		removal.Patience, cause = patience, errForever
	}
	left, err := removal.Run(pods)
	if err != nil {
		return err
	}
	for _, pod := range left.NotEvicted {
		failures = append(failures, eviction.Error(pod, cause))
	}
	for _, pod := range left.Terminating {
		failures = append(failures,
			fmt.Errorf("error when waiting for pod %q in namespace %q to terminate: %w", pod.Name, pod.Namespace, cause))
	}
	return utilerrors.NewAggregate(failures)
}

func (d draining) announce(pod *corev1.Pod) {
	if !d.helper.DisableEviction || d.helper.DryRunStrategy == cmdutil.DryRunClient {
		fmt.Fprintf(d.streams.Out, "evicting pod %s/%s%s\n", pod.Namespace, pod.Name, d.dryRun())
	}
}

func (d draining) isGone(pod *corev1.Pod) bool {
	current, err := d.helper.Client.CoreV1().Pods(pod.Namespace).Get(d.ctx, pod.Name, metav1.GetOptions{})
	gone := err != nil || current.UID != pod.UID
	switch {
	case gone && d.helper.DisableEviction:
		fmt.Fprintf(d.streams.Out, "pod/%s deleted\n", pod.Name)
	case gone:
		fmt.Fprintf(d.streams.Out, "pod/%s evicted\n", pod.Name)
	case d.overdue(current):
		fmt.Fprintf(d.streams.Out, "pod %q has DeletionTimestamp older than %v seconds, skipping\n", pod.Name, d.skipAfter.Seconds())
	default:
		return false
	}
	return true
}
