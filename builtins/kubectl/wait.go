package kubectl

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/resource"
	"k8s.io/kubectl/pkg/cmd/wait"

	"github.com/starkube/starkube/cluster"
)

func waitCommand(r *run) *cobra.Command {
	return takeOver(wait.NewCmdWait(r.factory, r.streams), conditionWaiter(r.waiting()).wait)
}

// conditionWaiter is kubectl wait.
type conditionWaiter waitingCommand

// wait has the library check each condition once, with no timeout, whenever the object has changed.
func (c conditionWaiter) wait(cmd *cobra.Command, args []string) error {
	flags := wait.NewWaitFlags(c.factory, c.streams)
	copyFlags(cmd, flags.AddFlags)
	o, err := flags.ToOptions(args)
	if err != nil {
		return err
	}
	if o.Timeout == 0 {
		o.ForCondition = slices.DeleteFunc(o.ForCondition, isCreate)
		return o.RunWaitContext(c.ctx)
	}
	end := c.waiter.after(o.Timeout)
	if slices.ContainsFunc(o.ForCondition, isCreate) {
		if err := c.awaitCreation(o, end); err != nil {
			return err
		}
	}
	for i, check := range o.ConditionFn {
		o.ConditionFn[i] = c.untilMet(check, strings.EqualFold(o.ForCondition[i], "delete"), end)
	}
	o.Timeout, o.ForCondition = 0, slices.DeleteFunc(o.ForCondition, isCreate)
	return o.RunWaitContext(c.ctx)
}

func isCreate(condition string) bool { return strings.EqualFold(condition, "create") }

func (c conditionWaiter) awaitCreation(o *wait.WaitOptions, end deadline) error {
	created, err := c.waiter.until(end).Until(func() (found bool, err error) {
		err = o.ResourceFinder.Do().Visit(func(*resource.Info, error) error {
			found = true
			return nil
		})
		if apierrors.IsNotFound(err) {
			return false, nil
		}
		return found, err
	})
	if err == nil && !created {
		return errTimeout
	}
	return err
}

func (c conditionWaiter) untilMet(check wait.ConditionFunc, forDeletion bool, end deadline) wait.ConditionFunc {
	return func(ctx context.Context, info *resource.Info, o *wait.WaitOptions) (last runtime.Object, met bool, err error) {
		w, err := c.waiter.watchObject(refOf(info))
		if err != nil {
			return nil, false, err
		}
		defer w.Stop()
		err = c.waiter.await(w, end, func(changes []cluster.Change) (bool, error) {
			if forDeletion && deleted(changes) {
				return true, nil
			}
			var err error
			last, met, err = check(ctx, info, o)
			if err != nil && (strings.HasPrefix(err.Error(), "condition not met") || len(changes) > 0 && apierrors.IsNotFound(err)) {
				err = nil
			}
			return met, err
		})
		return last, err == nil, c.client.withObjectName(refOf(info), c.waiter.witnessed(refOf(info), err))
	}
}

func refOf(info *resource.Info) cluster.Ref {
	return cluster.Ref{Kind: info.Mapping.GroupVersionKind, Namespace: info.Namespace, Name: info.Name}
}
