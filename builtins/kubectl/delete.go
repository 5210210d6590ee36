package kubectl

import (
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

func (r *run) deleteCommand() *cobra.Command {
	return r.awaitingDeletions(cmddelete.NewCmdDelete(r.factory, r.streams))
}

func (r *run) replaceCommand() *cobra.Command {
	return r.awaitingDeletions(replace.NewCmdReplace(r.factory, r.streams))
}

// awaitingDeletions moves a command's waiting to the virtual clock. The library starts to wait for an object that it
// has deleted by getting it, so that request is held back until the object is gone.
func (r *run) awaitingDeletions(cmd *cobra.Command) *cobra.Command {
	cmd.PreRun = func(cmd *cobra.Command, _ []string) {
		if strategy, _ := cmdutil.GetDryRunStrategy(cmd); strategy != cmdutil.DryRunNone {
			return
		}
		end := r.after(cmdutil.GetFlagDuration(cmd, "timeout"))
		pending := map[string]kube.Watch{}
		r.intercept = func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
			path := request.URL.Path
			switch w := pending[path]; {
			case request.Method == http.MethodDelete:
				if ref, ok := r.objectAt(path); ok {
					pending[path], _ = r.watchObject(ref)
				}
			case request.Method == http.MethodGet && w != nil:
				delete(pending, path)
				ref, _ := r.objectAt(path)
				if err := r.awaitDeletion(ref, w, end); err != nil {
					return nil, err
				}
			}
			return next.RoundTrip(request)
		}
	}
	return cmd
}

// objectAt returns the object that a URL's path names.
func (r *run) objectAt(path string) (ref cluster.Ref, ok bool) {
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
	for _, kind := range r.client.kinds().kinds {
		if kind.Group == resource.Group && kind.Version == resource.Version && kind.Name == resource.Resource {
			ref.Kind = resource.GroupVersion().WithKind(kind.Kind)
			return ref, true
		}
	}
	return ref, false
}

// awaitDeletion needs a watch that began before the object could have gone, because another may take its name.
func (r *run) awaitDeletion(ref cluster.Ref, w kube.Watch, end deadline) error {
	defer w.Stop()
	if _, err := r.cluster.Get(r.ctx, ref); err != nil {
		return nil
	}
	err := r.await(w, end, func(changes []cluster.Change) (bool, error) { return deleted(changes), nil })
	if errors.Is(err, errForever) {
		if obj, _ := r.cluster.Get(r.ctx, ref); obj != nil && len(obj.GetFinalizers()) > 0 {
			return fmt.Errorf("%w: %s is held by the finalizers %s", err, r.nameOf(ref), strings.Join(obj.GetFinalizers(), ", "))
		}
	}
	return r.about(ref, err)
}

// about adds to the failure of a wait what was waited for.
func (r *run) about(ref cluster.Ref, err error) error {
	if errors.Is(err, errTimeout) || errors.Is(err, errForever) {
		return fmt.Errorf("%w on %s", err, r.nameOf(ref))
	}
	return err
}

func (r *run) nameOf(ref cluster.Ref) string {
	for _, kind := range r.client.kinds().kinds {
		if kind.Group == ref.Kind.Group && kind.Kind == ref.Kind.Kind {
			return kind.Name + "/" + ref.Name
		}
	}
	return ref.Name
}
