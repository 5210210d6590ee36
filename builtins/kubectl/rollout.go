package kubectl

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/cli-runtime/pkg/resource"
	"k8s.io/kubectl/pkg/cmd/rollout"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"
	"k8s.io/kubectl/pkg/polymorphichelpers"

	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/cluster"
)

func rolloutCommand(r *run) *cobra.Command {
	cmd := rollout.NewCmdRollout("kubectl", r.factory, r.streams)
	takeOver(child(cmd, "status"), rollouts(r.waiting()).rolloutStatus)
	takeOver(child(cmd, "restart"), rollouts(r.waiting()).rolloutRestart)
	return cmd
}

// rollouts is kubectl rollout status and restart.
type rollouts waitingCommand

func (ro rollouts) rolloutStatus(cmd *cobra.Command, args []string) error {
	o := rollout.NewRolloutStatusOptions(ro.streams)
	*o.FilenameOptions, o.Watch, o.Timeout = fileOptions(cmd), isOn(cmd, "watch"), cmdutil.GetFlagDuration(cmd, "timeout")
	o.Revision = cmdutil.GetFlagInt64(cmd, "revision")
	if err := errors.Join(o.Complete(ro.factory, args), o.Validate()); err != nil {
		return err
	}
	found := false
	err := o.Builder().Unstructured().NamespaceParam(o.Namespace).DefaultNamespace().
		LabelSelectorParam(textFlag(cmd, "selector")).FilenameParam(o.EnforceNamespace, o.FilenameOptions).
		ResourceTypeOrNameArgs(true, args...).ContinueOnError().Latest().Flatten().Do().
		Visit(func(info *resource.Info, _ error) error {
			found = true
			return ro.waiter.witnessed(refOf(info), ro.reportRollout(o, info))
		})
	if err == nil && !found {
		fmt.Fprintf(o.ErrOut, "No resources found in %s namespace.\n", o.Namespace)
	}
	return err
}

func (ro rollouts) reportRollout(o *rollout.RolloutStatusOptions, info *resource.Info) error {
	viewer, err := polymorphichelpers.StatusViewerFn(info.Mapping)
	if err != nil {
		return err
	}
	w, err := ro.waiter.watchObject(refOf(info))
	if err != nil {
		return err
	}
	current, err := ro.cluster.Get(ro.ctx, refOf(info))
	if err != nil {
		return err
	}
	return ro.waiter.await(w, ro.waiter.after(o.Timeout), func(changes []cluster.Change) (bool, error) {
		if changes == nil {
			changes = []cluster.Change{{Type: watch.Added, Object: current}}
		}
		for _, change := range changes {
			if change.Type == watch.Deleted {
				return false, errors.New("object has been deleted")
			}
			status, done, err := kube.RolloutStatus(viewer, change.Object, o.Revision)
			fmt.Fprint(o.Out, status)
			if done || err != nil || !o.Watch {
				return true, err
			}
		}
		return false, nil
	})
}

func (ro rollouts) rolloutRestart(cmd *cobra.Command, args []string) error {
	o := rollout.NewRolloutRestartOptions(ro.streams)
	copyFlags(cmd, o.PrintFlags.AddFlags)
	o.FilenameOptions, o.LabelSelector = fileOptions(cmd), textFlag(cmd, "selector")
	if err := errors.Join(o.Complete(ro.factory, cmd, args), o.Validate()); err != nil {
		return err
	}
	ro.client.intercept = asManager(textFlag(cmd, "field-manager"))
	stamp := regexp.MustCompile(`("kubectl\.kubernetes\.io/restartedAt":")[^"]*`)
	o.Restarter = func(obj runtime.Object) ([]byte, error) {
		data, err := polymorphichelpers.ObjectRestarterFn(obj)
		return stamp.ReplaceAll(data, []byte("${1}"+ro.cluster.Now().Format(time.RFC3339))), err
	}
	return o.RunRestart()
}

// asManager names the field manager for options that do not export theirs.
func asManager(name string) interceptor {
	return func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if request.Method != http.MethodGet {
			request = request.Clone(request.Context())
			query := request.URL.Query()
			query.Set("fieldManager", name)
			request.URL.RawQuery = query.Encode()
		}
		return next.RoundTrip(request)
	}
}
