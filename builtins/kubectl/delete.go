package kubectl

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime/schema"
	cmddelete "k8s.io/kubectl/pkg/cmd/delete"
	"k8s.io/kubectl/pkg/cmd/replace"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"

	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/cluster"
)

func deleteCommand(r *run) *cobra.Command {
	return newDeletionWaiter(r).awaitingDeletions(cmddelete.NewCmdDelete(r.factory, r.streams))
}

func replaceCommand(r *run) *cobra.Command {
	return newDeletionWaiter(r).awaitingDeletions(replace.NewCmdReplace(r.factory, r.streams))
}

// deletionWaiter waits for the objects that a command deletes.
type deletionWaiter struct {
	ctx     context.Context
	cluster kube.Client
	client  *client
	waiter  waiter
}

func newDeletionWaiter(r *run) deletionWaiter {
	return deletionWaiter{ctx: r.ctx, cluster: r.cluster, client: r.client, waiter: r.waiter}
}

// awaitingDeletions moves a command's waiting to the virtual clock. The library starts to wait for an object that it
// has deleted by getting it, so that request is held back until the object is gone.
func (d deletionWaiter) awaitingDeletions(cmd *cobra.Command) *cobra.Command {
	cmd.PreRun = func(cmd *cobra.Command, _ []string) {
		if strategy, _ := cmdutil.GetDryRunStrategy(cmd); strategy != cmdutil.DryRunNone {
			return
		}
		end := d.waiter.after(cmdutil.GetFlagDuration(cmd, "timeout"))
		pending := map[string]kube.Watch{}
		d.client.intercept = func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
			path := request.URL.Path
			switch w := pending[path]; {
			case request.Method == http.MethodDelete:
				if ref, ok := d.client.objectAt(path); ok {
					pending[path], _ = d.waiter.watchObject(ref)
				}
			case request.Method == http.MethodGet && w != nil:
				delete(pending, path)
				ref, _ := d.client.objectAt(path)
				if err := d.awaitDeletion(ref, w, end); err != nil {
					return nil, err
				}
			}
			return next.RoundTrip(request)
		}
	}
	return cmd
}

// objectAt returns the object that a URL's path names.
func (c *client) objectAt(path string) (ref cluster.Ref, ok bool) {
	var resource schema.GroupVersionResource
	switch parts := strings.Split(strings.Trim(path, "/"), "/"); {
	case parts[0] == "api" && len(parts) > 3:
		resource.Version, path = parts[1], strings.Join(parts[2:], "/")
	case parts[0] == "apis" && len(parts) > 4:
		resource.Group, resource.Version, path = parts[1], parts[2], strings.Join(parts[3:], "/")
	default:
		return ref, false
	}
	switch parts := strings.Split(path, "/"); len(parts) {
	case 2:
		resource.Resource, ref.Name = parts[0], parts[1]
	case 4:
		ref.Namespace, resource.Resource, ref.Name = parts[1], parts[2], parts[3]
	default:
		return ref, false
	}
	for _, kind := range c.kinds().kinds {
		if kind.Group == resource.Group && kind.Version == resource.Version && kind.Name == resource.Resource {
			ref.Kind = resource.GroupVersion().WithKind(kind.Kind)
			return ref, true
		}
	}
	return ref, false
}

// awaitDeletion needs a watch that began before the object could have gone, because another may take its name.
func (d deletionWaiter) awaitDeletion(ref cluster.Ref, w kube.Watch, end deadline) error {
	defer w.Stop()
	if _, err := d.cluster.Get(d.ctx, ref); err != nil {
		return nil
	}
	err := d.waiter.await(w, end, func(changes []cluster.Change) (bool, error) { return deleted(changes), nil })
	if errors.Is(err, errForever) {
		if obj, _ := d.cluster.Get(d.ctx, ref); obj != nil && len(obj.GetFinalizers()) > 0 {
			return fmt.Errorf("%w: %s is held by the finalizers %s", err, d.client.nameOf(ref), strings.Join(obj.GetFinalizers(), ", "))
		}
	}
	return d.client.withObjectName(ref, err)
}

// withObjectName adds to the failure of a wait what was waited for.
func (c *client) withObjectName(ref cluster.Ref, err error) error {
	if errors.Is(err, errTimeout) || errors.Is(err, errForever) {
		return fmt.Errorf("%w on %s", err, c.nameOf(ref))
	}
	return err
}

func (c *client) nameOf(ref cluster.Ref) string {
	for _, kind := range c.kinds().kinds {
		if kind.Group == ref.Kind.Group && kind.Kind == ref.Kind.Kind {
			return kind.Name + "/" + ref.Name
		}
	}
	return ref.Name
}
