package kubectl

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/cli-runtime/pkg/printers"
	"k8s.io/cli-runtime/pkg/resource"
	"k8s.io/kubectl/pkg/cmd/get"
	"k8s.io/kubectl/pkg/util/completion"

	"github.com/starkube/starkube/cluster"
)

func getCommand(r *run) *cobra.Command {
	cmd := get.NewCmdGet("kubectl", r.factory, r.streams)
	cmd.ValidArgsFunction = completion.ResourceTypeAndNameCompletionFunc(r.factory)
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if !isOn(cmd, "server-print") {
			r.client.intercept = getter(r.waiting()).plainTables
		}
		if err := getter(r.waiting()).prepareRaw(textFlag(cmd, "raw")); err != nil {
			return err
		}
		return cmd.Flags().Set("server-print", "true")
	}
	return takeOverWith(cmd, getter(r.waiting()).getAndWatch, "watch", "watch-only")
}

// getter does the parts of kubectl get that depend on the clock.
type getter waitingCommand

func (g getter) getAndWatch(cmd *cobra.Command, args []string) error {
	o := get.NewGetOptions("kubectl", g.streams)
	copyFlags(cmd, o.PrintFlags.AddFlags)
	o.Watch, o.WatchOnly, o.OutputWatchEvents = isOn(cmd, "watch"), isOn(cmd, "watch-only"), isOn(cmd, "output-watch-events")
	o.Raw, o.AllNamespaces, o.FilenameOptions = textFlag(cmd, "raw"), isOn(cmd, "all-namespaces"), fileOptions(cmd)
	o.LabelSelector, o.FieldSelector = textFlag(cmd, "selector"), textFlag(cmd, "field-selector")
	if err := o.Complete(g.factory, cmd, args); err != nil {
		return err
	}
	if err := o.Validate(); err != nil {
		return err
	}
	infos, err := g.factory.NewBuilder().Unstructured().
		NamespaceParam(o.Namespace).DefaultNamespace().AllNamespaces(o.AllNamespaces).
		FilenameParam(o.ExplicitNamespace, &o.FilenameOptions).LabelSelectorParam(o.LabelSelector).FieldSelectorParam(o.FieldSelector).
		ResourceTypeOrNameArgs(true, args...).SingleResourceType().Latest().Do().Infos()
	switch {
	case apierrors.IsNotFound(err) && isOn(cmd, "ignore-not-found"):
		return nil
	case err != nil:
		return err
	case len(infos) != 1:
		return fmt.Errorf("watch is only supported on individual resources and resource collections - %d resources were found", len(infos))
	}
	return g.printChanges(o, infos[0])
}

// printChanges prints an object or a list, and then what happens to it.
func (g getter) printChanges(o *get.GetOptions, info *resource.Info) error {
	kind := info.Mapping.GroupVersionKind
	selection := metav1.ListOptions{LabelSelector: o.LabelSelector, FieldSelector: o.FieldSelector}
	if !meta.IsListType(info.Object) {
		selection = metav1.SingleObject(metav1.ObjectMeta{Name: info.Name})
	}
	w, err := g.waiter.watch(kind, info.Namespace, selection)
	if err != nil {
		return err
	}
	existing, err := g.cluster.List(g.ctx, kind, info.Namespace, selection)
	if err != nil {
		return err
	}
	printer, err := o.ToPrinter(info.Mapping, nil, o.AllNamespaces, false)
	if err != nil {
		return err
	}
	columns := printers.GetNewTabWriter(o.Out)
	show := func(eventType watch.EventType, objects []cluster.Object, at time.Time) error {
		shown, err := g.printable(o, kind, objects, at)
		for _, obj := range shown {
			if o.OutputWatchEvents {
				obj = &metav1.WatchEvent{Type: string(eventType), Object: runtime.RawExtension{Object: obj}}
			}
			err = errors.Join(err, printer.PrintObj(obj, columns))
		}
		return errors.Join(err, columns.Flush())
	}
	if !o.WatchOnly {
		if err := show(watch.Added, existing, g.cluster.Now()); err != nil {
			return fmt.Errorf("unable to output the provided object: %w", err)
		}
	}
	return g.waiter.followChanges(w, func(change cluster.Change) error {
		return show(change.Type, []cluster.Object{change.Object}, change.Time)
	})
}

// printable returns what the server would have sent for objects: one table, or each of them.
func (g getter) printable(
	o *get.GetOptions, kind schema.GroupVersionKind, objects []cluster.Object, at time.Time,
) (shown []runtime.Object, err error) {
	if o.IsHumanReadablePrinter {
		table, err := g.cluster.Table(kind, objects, at)
		if err != nil {
			return nil, err
		}
		return []runtime.Object{table}, nil
	}
	for _, obj := range objects {
		plain, err := toUnstructured(obj)
		if err != nil {
			return nil, err
		}
		shown = append(shown, plain)
	}
	return shown, nil
}

func toUnstructured(obj runtime.Object) (*unstructured.Unstructured, error) {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	return &unstructured.Unstructured{Object: content}, err
}
