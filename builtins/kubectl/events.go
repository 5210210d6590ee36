package kubectl

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/cli-runtime/pkg/printers"
	"k8s.io/kubectl/pkg/cmd/events"

	"github.com/starkube/starkube/builtins/internal/describer"
	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/cluster"
)

func eventsCommand(r *run) *cobra.Command {
	return takeOver(events.NewCmdEvents(r.factory, r.streams), func(cmd *cobra.Command, args []string) error {
		return listEvents(r, cmd, args)
	})
}

func listEvents(r *run, cmd *cobra.Command, _ []string) error {
	flags := events.NewEventsFlags(r.factory, r.streams)
	copyFlags(cmd, flags.AddFlags, flags.PrintFlags.AddFlags)
	o, err := flags.ToOptions()
	if err != nil {
		return err
	}
	if err := o.Validate(); err != nil {
		return err
	}
	table := eventTable{now: r.cluster.Now(), headed: flags.NoHeaders, namespaces: o.AllNamespaces}
	if *flags.PrintFlags.OutputFormat == "" {
		o.PrintObj = table.print
	}
	if !o.Watch {
		return o.Run()
	}
	var selection metav1.ListOptions // the library's reading of --for
	r.client.intercept = func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		selection.FieldSelector = request.URL.Query().Get("fieldSelector")
		return next.RoundTrip(request)
	}
	columns, printObj := printers.GetNewTabWriter(o.Out), o.PrintObj
	o.Watch, o.ErrOut = false, io.Discard
	o.PrintObj = func(list runtime.Object, _ io.Writer) error {
		for _, event := range list.(*corev1.EventList).Items {
			_ = printObj(&event, columns) // the library ignores it too
		}
		return columns.Flush()
	}
	if err := o.Run(); err != nil {
		return err
	}
	if o.AllNamespaces {
		o.Namespace = ""
	}
	w, err := r.waiter.watch(kube.EventKind, o.Namespace, selection)
	if err != nil {
		return err
	}
	return r.waiter.followChanges(w, func(change cluster.Change) error {
		event := change.Object.(*corev1.Event)
		wanted := len(o.FilterTypes) == 0 || slices.ContainsFunc(o.FilterTypes, func(t string) bool { return strings.EqualFold(t, event.Type) })
		if change.Type == watch.Deleted || !wanted {
			return nil
		}
		table.now = change.Time
		return errors.Join(printObj(event, columns), columns.Flush())
	})
}

// eventTable prints as the library's EventPrinter does, which takes its ages from the wall clock.
type eventTable struct {
	now                time.Time
	headed, namespaces bool
}

func (t *eventTable) print(obj runtime.Object, out io.Writer) error {
	row := func(namespace string, cells ...string) {
		if t.namespaces {
			cells = append([]string{namespace}, cells...)
		}
		for i := range cells {
			cells[i] = printers.EscapeTerminal(cells[i])
		}
		fmt.Fprintln(out, strings.Join(cells, "\t"))
	}
	if !t.headed {
		t.headed = true
		row("NAMESPACE", "LAST SEEN", "TYPE", "REASON", "OBJECT", "MESSAGE")
	}
	list, ok := obj.(*corev1.EventList)
	if !ok {
		list = &corev1.EventList{Items: []corev1.Event{*obj.(*corev1.Event)}}
	}
	for _, e := range list.Items {
		row(e.Namespace, describer.EventAge(&e, t.now), e.Type, e.Reason, e.InvolvedObject.Kind+"/"+e.InvolvedObject.Name, strings.TrimSpace(e.Message))
	}
	return nil
}
