package builtins

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"go.starlark.net/starlark"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/kubernetes"
	"k8s.io/kubectl/pkg/drain"

	"github.com/starkube/starkube/builtins/internal/eviction"
	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/builtins/internal/value"
	"github.com/starkube/starkube/cluster"
)

var drainBuiltin = Builtin{
	Name: "drain", Group: "nodes",
	Params: `node, *, ignore_daemonsets=False, delete_emptydir_data=False, force=False, grace_period=None, timeout="1h", selector=None`,
	Doc: `Cordons nodes, evicts their pods and waits until those are gone, as kubectl drain does.
It refuses pods of a DaemonSet, pods with an emptyDir and pods that nothing would replace, unless ignore_daemonsets,
delete_emptydir_data and force say otherwise. An eviction that a disruption budget forbids is tried until the timeout.`,
	Example: `run("web", "nginx")
node = get("pod/web").spec.nodeName
assert.fails(lambda: drain(node, ignore_daemonsets=True), "declare no controller")
drain(node, ignore_daemonsets=True, force=True)
assert.eq(get("pods"), [])`,
	Run: func(c *Call) (starlark.Value, error) {
		var what starlark.Value
		helper := &drain.Helper{Ctx: c.Context(), Out: io.Discard, ErrOut: io.Discard}
		grace, timeout := duration{-time.Second}, duration{time.Hour}
		if err := c.Unpack(&what, &helper.IgnoreAllDaemonSets, &helper.DeleteEmptyDirData, &helper.Force, &grace, &timeout); err != nil {
			return nil, err
		}
		helper.GracePeriodSeconds = int(grace.Seconds())
		nodes, single, err := c.finder().findNodes(what)
		if err != nil {
			return nil, err
		}
		if helper.Client, err = kubernetes.NewForConfig(kube.LeanConfig(c.client())); err != nil {
			return nil, err
		}
		for _, node := range nodes {
			if err := drain.RunCordonOrUncordon(helper, node.DeepCopy(), true); err != nil {
				return nil, err
			}
		}
		return writeEach(nodes, single, func(node *corev1.Node) (*value.Object, error) {
			if err := c.waiter().drainNode(node.Name, helper, timeout.Duration); err != nil {
				return nil, err
			}
			return c.writer().reread(node, "drained")
		})
	},
}

func (w waiter) drainNode(node string, helper *drain.Helper, timeout time.Duration) error {
	list, errs := helper.GetPodsForDeletion(node)
	if errs != nil {
		return fmt.Errorf("unable to drain node %q: %w", node, explainDrainFlags(errors.Join(errs...)))
	}
	refusals := map[*corev1.Pod]error{}
	left, err := eviction.Drain{
		Helper:     helper,
		Wait:       w.newWait(0, timeout, 0),
		RetryAfter: max(eviction.RetryInterval, pollInterval(timeout)),
		Refused:    func(pod *corev1.Pod, err error) { refusals[pod] = err },
		Failed:     func(err error) error { return err },
		IsGone: func(pod *corev1.Pod) (bool, error) {
			live, err := w.client.Get(w.ctx, cluster.Ref{Kind: podKind, Namespace: pod.Namespace, Name: pod.Name})
			if apierrors.IsNotFound(err) {
				return true, nil
			} else if err != nil {
				return false, err
			}
			if live.GetUID() != pod.UID {
				return true, nil
			}
			*pod = *live.(*corev1.Pod) // for the diagnosis at a timeout
			return false, nil
		},
	}.Run(list.Pods())
	switch {
	case err != nil:
		return err
	case len(left.NotEvicted) > 0:
		var reasons []error
		for _, pod := range left.NotEvicted {
			cause, _ := apierrors.StatusCause(refusals[pod], policyv1.DisruptionBudgetCause)
			reasons = append(reasons, fmt.Errorf("  pod/%s: %s %s", pod.Name, refusals[pod].Error(), cause.Message))
		}
		return fmt.Errorf("unable to drain node %q: global timeout reached: %v\n%w", node, timeout, errors.Join(reasons...))
	case len(left.Terminating) > 0:
		return w.timedOut(left.Terminating[0], timeout)
	}
	return nil
}

// explainDrainFlags keeps kubectl's text, and says how its flags are spelled here.
func explainDrainFlags(err error) error {
	var keywords []string
	for _, name := range []string{"ignore-daemonsets", "delete-emptydir-data", "force"} {
		if strings.Contains(err.Error(), "use --"+name) {
			keywords = append(keywords, strings.ReplaceAll(name, "-", "_")+"=True")
		}
	}
	if keywords == nil {
		return err
	}
	return fmt.Errorf("%w; pass %s", err, strings.Join(keywords, ", "))
}

// findNodes returns the nodes that a name or a target stands for, and whether it asks for exactly one.
func (f finder) findNodes(v starlark.Value) (nodes []*corev1.Node, single bool, _ error) {
	t, err := f.target(f.namesOf("node", v), "")
	if err == nil {
		err = f.requireNameOrSelector(t)
	}
	if err != nil {
		return nil, false, err
	}
	objects, err := f.find(t, false)
	for _, obj := range objects {
		node, ok := obj.(*corev1.Node)
		if !ok {
			return nil, false, fmt.Errorf("%s is not a node", kube.ShortName(obj))
		}
		nodes = append(nodes, node)
	}
	return nodes, t.single, err
}

// reread returns a node as it is after something was done to it.
func (w writer) reread(node *corev1.Node, outcome string) (*value.Object, error) {
	current, err := w.client.Get(w.ctx, kube.RefTo(node))
	if err != nil {
		return nil, err
	}
	return value.Written(current, kube.FullName(current)+" "+outcome), nil
}
