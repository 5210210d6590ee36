package kubectl

import (
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	cmddrain "k8s.io/kubectl/pkg/cmd/drain"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"
	"k8s.io/kubectl/pkg/drain"
)

const evictionRetry = 5 * time.Second

// draining decides with the library which pods to remove. It removes them itself, because the library does so on a
// goroutine each, in real time.
type draining struct {
	*run
	helper *drain.Helper
	// skipAfter is how long a pod that is terminating is waited for. Zero is no limit.
	skipAfter time.Duration
}

func (r *run) drainCommand() *cobra.Command {
	return takeOver(cmddrain.NewCmdDrain(r.factory, r.streams), r.drain)
}

func (r *run) drain(cmd *cobra.Command, args []string) error {
	nodes, err := r.cordon(cmd, args)
	if err != nil {
		return err
	}
	d := draining{run: r, skipAfter: time.Duration(cmdutil.GetFlagInt(cmd, "skip-wait-for-delete-timeout")) * time.Second, helper: &drain.Helper{
		Ctx: r.ctx, Out: r.streams.Out, ErrOut: r.streams.ErrOut,
		Force: isOn(cmd, "force"), IgnoreAllDaemonSets: isOn(cmd, "ignore-daemonsets"), DeleteEmptyDirData: isOn(cmd, "delete-emptydir-data"),
		GracePeriodSeconds: cmdutil.GetFlagInt(cmd, "grace-period"), Timeout: cmdutil.GetFlagDuration(cmd, "timeout"),
		PodSelector: textFlag(cmd, "pod-selector"), DisableEviction: isOn(cmd, "disable-eviction"),
	}}
	d.helper.DryRunStrategy, _ = cmdutil.GetDryRunStrategy(cmd) // cordon has checked it
	if d.helper.Client, err = r.factory.KubernetesClientSet(); err != nil {
		return err
	}
	var failures []error
	pending := ""
	for _, node := range nodes {
		if err := d.empty(node); err != nil {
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

// cordon runs `kubectl cordon` on the nodes that a drain names, and returns their names.
func (r *run) cordon(cmd *cobra.Command, args []string) (nodes []string, err error) {
	if len(args) == 0 && !cmd.Flags().Changed("selector") {
		return nil, cmdutil.UsageErrorf(cmd, "USAGE: %s [flags]", cmd.Use)
	}
	cordon := cmddrain.NewCmdCordon(r.factory, r.streams)
	for _, name := range []string{"selector", "dry-run"} {
		if cmd.Flags().Changed(name) {
			_ = cordon.Flags().Set(name, textFlag(cmd, name)) // it takes any text
		}
	}
	cordon.Run(cordon, args)
	builder := r.factory.NewBuilder().Unstructured().ResourceNames("nodes", args...).Flatten()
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

func (d draining) empty(node string) error {
	list, errs := d.helper.GetPodsForDeletion(node)
	if errs != nil {
		return utilerrors.NewAggregate(errs)
	}
	if warnings := list.Warnings(); warnings != "" {
		d.warn(warnings)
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

// remove looks at the pods every second, and asks again every five for those whose eviction was refused.
func (d draining) remove(waiting []corev1.Pod) error {
	var leaving []corev1.Pod
	var failures []error
	for elapsed, lastProgress := time.Duration(0), time.Duration(0); ; elapsed += time.Second {
		before := len(waiting) + len(leaving)
		if elapsed%evictionRetry == 0 {
			waiting = slices.DeleteFunc(waiting, func(pod corev1.Pod) bool {
				retry, err := d.evict(pod)
				if err != nil {
					failures = append(failures, err)
				} else if !retry && d.dryRun() == "" {
					leaving = append(leaving, pod)
				}
				return !retry
			})
		}
		leaving = slices.DeleteFunc(leaving, d.hasLeft)
		if len(waiting)+len(leaving) < before {
			lastProgress = elapsed
		}
		switch timeout := d.helper.Timeout; {
		case len(waiting)+len(leaving) == 0:
			return utilerrors.NewAggregate(failures)
		case timeout > 0 && elapsed >= timeout:
			return utilerrors.NewAggregate(append(failures, unfinished(waiting, leaving, fmt.Errorf("global timeout reached: %v", timeout))...))
		case timeout <= 0 && elapsed-lastProgress >= patience:
			return utilerrors.NewAggregate(append(failures, unfinished(waiting, leaving, errForever)...))
		case d.broken != nil:
			return d.broken
		}
		cmdutil.CheckErr(d.cluster.Advance(d.ctx, time.Second))
	}
}

func unfinished(waiting, leaving []corev1.Pod, cause error) (errs []error) {
	for _, pod := range waiting {
		errs = append(errs, fmt.Errorf("error when evicting pods/%q -n %q: %w", pod.Name, pod.Namespace, cause))
	}
	for _, pod := range leaving {
		errs = append(errs, fmt.Errorf("error when waiting for pod %q in namespace %q to terminate: %w", pod.Name, pod.Namespace, cause))
	}
	return errs
}

func (d draining) evict(pod corev1.Pod) (retry bool, err error) {
	client := d.helper.DryRunStrategy == cmdutil.DryRunClient
	if !d.helper.DisableEviction || client {
		fmt.Fprintf(d.streams.Out, "evicting pod %s/%s%s\n", pod.Namespace, pod.Name, d.dryRun())
	}
	switch {
	case client:
	case d.helper.DisableEviction:
		err = d.helper.DeletePod(pod)
	default:
		err = d.helper.EvictPod(pod, policyv1.SchemeGroupVersion)
	}
	switch {
	case err == nil || apierrors.IsNotFound(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		return false, nil
	case apierrors.IsTooManyRequests(err):
		fmt.Fprintf(d.streams.ErrOut, "error when evicting pods/%q -n %q (will retry after %v): %v\n", pod.Name, pod.Namespace, evictionRetry, err)
		return true, nil
	}
	return false, fmt.Errorf("error when evicting pods/%q -n %q: %w", pod.Name, pod.Namespace, err)
}

func (d draining) hasLeft(pod corev1.Pod) bool {
	switch current, err := d.helper.Client.CoreV1().Pods(pod.Namespace).Get(d.ctx, pod.Name, metav1.GetOptions{}); {
	case err != nil || current.UID != pod.UID:
		fmt.Fprintf(d.streams.Out, "pod/%s %s\n", pod.Name, map[bool]string{false: "evicted", true: "deleted"}[d.helper.DisableEviction])
	case d.overdue(current):
		fmt.Fprintf(d.streams.Out, "pod %q has DeletionTimestamp older than %v seconds, skipping\n", pod.Name, d.skipAfter.Seconds())
	default:
		return false
	}
	return true
}
