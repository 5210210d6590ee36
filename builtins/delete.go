package builtins

import (
	"fmt"
	"slices"
	"time"

	"go.starlark.net/starlark"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/builtins/internal/value"
	"github.com/starkube/starkube/cluster"
)

var deleteBuiltin = Builtin{
	Name: "delete", Group: "objects",
	Params: `target, name=None, *, wait=True, cascade="background", grace_period=None, force=False, ignore_not_found=False, timeout="1h", selector=None, field_selector=None, namespace=None`,
	Doc: `Deletes objects, and waits until they are gone, as kubectl delete does.
cascade="orphan" keeps what they own, and "foreground" deletes that first. force=True skips the grace period. If an
object is still there at the timeout, the error says what holds it.`,
	Example: `run("web", "nginx")
delete("pod/web")
assert.eq(get("pods"), [])`,
	Run: func(c *Call) (starlark.Value, error) {
		var what starlark.Value
		var name string
		var force, mayBeMissing bool
		wait, cascade, grace, timeout := true, "background", duration{-1}, duration{time.Hour}
		if err := c.Unpack(&what, &name, &wait, &cascade, &grace, &force, &mayBeMissing, &timeout); err != nil {
			return nil, err
		}
		options, err := deleteOptions(cascade, grace.Duration, force)
		if err != nil {
			return nil, err
		}
		t, err := c.finder().target(what, name)
		if err == nil {
			err = c.finder().requireNameOrSelector(t)
		}
		if err != nil {
			return nil, err
		}
		objects, err := c.finder().find(t, mayBeMissing)
		if err != nil {
			return nil, err
		}
		result, err := writeEach(objects, t.single && len(objects) == 1, func(obj cluster.Object) (*value.Object, error) {
			return c.writer().delete(obj, options, force)
		})
		if err == nil && wait {
			err = c.waiter().awaitGone(objects, timeout.Duration)
		}
		return result, err
	},
}

func deleteOptions(cascade string, grace time.Duration, force bool) (options metav1.DeleteOptions, _ error) {
	policy, ok := map[string]metav1.DeletionPropagation{
		"background": metav1.DeletePropagationBackground,
		"foreground": metav1.DeletePropagationForeground,
		"orphan":     metav1.DeletePropagationOrphan,
	}[cascade]
	options.PropagationPolicy = &policy
	switch {
	case !ok:
		return options, fmt.Errorf(`invalid cascade value (%s). Must be "background", "foreground", or "orphan"`, cascade)
	case force && grace > 0:
		return options, fmt.Errorf("force and a grace_period greater than 0 cannot be specified together")
	case force:
		options.GracePeriodSeconds = new(int64(0))
	case grace >= 0:
		// As in kubectl, only force removes a pod at once.
		options.GracePeriodSeconds = new(max(1, int64(grace.Seconds())))
	}
	return options, nil
}

func (w writer) delete(obj cluster.Object, options metav1.DeleteOptions, force bool) (*value.Object, error) {
	// Deleting an earlier object of the list may have collected this one.
	if err := w.client.Delete(w.ctx, kube.RefTo(obj), options); err != nil && !apierrors.IsNotFound(err) {
		return nil, err
	}
	verb := "deleted"
	if force {
		verb = "force deleted"
	}
	outcome := fmt.Sprintf("%s %q %s", kube.Qualified(kube.KindOf(obj)), obj.GetName(), verb)
	if obj.GetNamespace() != "" {
		outcome += " from " + obj.GetNamespace() + " namespace"
	}
	return value.Written(obj, outcome), nil
}

// awaitGone does not take a successor of the same name for the object itself.
func (w waiter) awaitGone(objects []cluster.Object, timeout time.Duration) error {
	left := slices.Clone(objects)
	gone, err := w.await(timeout, timeout, func() (bool, error) {
		for ; len(left) > 0; left = left[1:] {
			live, err := w.client.Get(w.ctx, kube.RefTo(left[0]))
			if err == nil && live.GetUID() == left[0].GetUID() {
				left[0] = live
				return false, nil
			} else if err != nil && !apierrors.IsNotFound(err) {
				return false, err
			}
		}
		return true, nil
	})
	if err != nil || gone {
		return err
	}
	return w.timedOut(left[0], timeout)
}
