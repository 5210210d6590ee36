package builtins

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.starlark.net/starlark"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	fieldselector "k8s.io/apimachinery/pkg/fields"
	"k8s.io/cli-runtime/pkg/printers"

	"github.com/starkube/starkube/builtins/internal/describer"
	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/builtins/internal/value"
	"github.com/starkube/starkube/cluster"
)

var eventsBuiltin = Builtin{
	Name: "events", Group: "objects", Params: "target=None, name=None, *, type=None, reason=None, selector=None, namespace=None, all_namespaces=False",
	Doc: `Returns the events about a target, or all in the namespace, oldest first.
They print as kubectl events does, and each has a reason, a message, a count and a type, "Normal" or "Warning". A name
also finds the events of earlier objects of that name; an object finds only its own. Events expire after an hour.`,
	Example: `run("web", "nginx")
settle()
assert.eq(events("pod/web")[0].reason, "Scheduled")
assert.eq(events(type="Warning"), [])`,
	Run: func(c *Call) (starlark.Value, error) {
		var what starlark.Value
		var name, eventType, reason string
		if err := c.Unpack(&what, &name, &eventType, &reason); err != nil {
			return nil, err
		}
		if !slices.Contains([]string{"", corev1.EventTypeNormal, corev1.EventTypeWarning}, eventType) {
			return nil, fmt.Errorf(`for parameter type: got %q, want "Normal" or "Warning"`, eventType)
		}
		about, err := c.finder().subjects(what, name)
		if err != nil {
			return nil, err
		}
		objects, err := about.list(c.Context(), c.client())
		objects = slices.DeleteFunc(objects, func(obj cluster.Object) bool {
			e := obj.(*corev1.Event)
			return !about.includes(e.InvolvedObject) || e.Type != cmp.Or(eventType, e.Type) || e.Reason != cmp.Or(reason, e.Reason)
		})
		slices.SortStableFunc(objects, func(a, b cluster.Object) int { return compareEvents(a.(*corev1.Event), b.(*corev1.Event)) })
		print := eventPrinter(c.client().Now(), c.finder().scope())
		return value.ListOf(snapshotsOf(objects, print), print), err
	},
}

// subjects says which objects' events are wanted.
type subjects struct {
	includes func(corev1.ObjectReference) bool
	// namespace narrows the search, unless it is empty.
	namespace string
	// fieldSelectors, if there are any, together cover the events that are wanted, and do not overlap.
	fieldSelectors []string
}

func (s subjects) list(ctx context.Context, client kube.Client) (events []cluster.Object, _ error) {
	if len(s.fieldSelectors) == 0 {
		s.fieldSelectors = []string{""}
	}
	for _, selector := range s.fieldSelectors {
		listed, err := client.List(ctx, kube.EventKind, s.namespace, metav1.ListOptions{FieldSelector: selector})
		if err != nil {
			return nil, err
		}
		events = append(events, listed...)
	}
	return events, nil
}

func involving(field, value string) string {
	return fieldselector.OneTermEqualSelector("involvedObject."+field, value).String()
}

func (f finder) subjects(what starlark.Value, name string) (subjects, error) {
	if what == nil && (name != "" || f.hasSelector()) {
		return subjects{}, fmt.Errorf("a name or a selector needs a kind as the target")
	} else if what == nil {
		return subjects{namespace: f.scope(), includes: func(corev1.ObjectReference) bool { return true }}, nil
	}
	if obj, ok := what.(*value.Object); ok {
		uid, name := string(obj.Raw.GetUID()), obj.Raw.GetName() // the kubelet gives a node's name as its UID
		return subjects{
			namespace:      obj.Raw.GetNamespace(),
			fieldSelectors: slices.Compact([]string{involving("uid", uid), involving("uid", name)}),
			includes: func(subject corev1.ObjectReference) bool {
				return string(subject.UID) == uid || subject.Kind == obj.Type()
			},
		}, nil
	}
	t, err := f.target(what, name)
	if err == nil && f.hasSelector() {
		var selected []cluster.Object
		selected, err = f.find(t, false)
		t.refs = refsTo(selected)
	}
	about := subjects{includes: func(subject corev1.ObjectReference) bool {
		return slices.ContainsFunc(t.refs, func(ref cluster.Ref) bool {
			return subject.Kind == ref.Kind.Kind && subject.Name == cmp.Or(ref.Name, subject.Name) && subject.Namespace == cmp.Or(ref.Namespace, subject.Namespace)
		})
	}}
	if len(t.refs) == 1 && t.refs[0].Name != "" {
		about.fieldSelectors = []string{involving("name", t.refs[0].Name)}
	}
	return about, err
}

// compareEvents breaks the ties of timestamps, which have whole seconds, by the order of writing.
func compareEvents(a, b *corev1.Event) int {
	return cmp.Or(lastSeen(a).Compare(lastSeen(b)), len(a.ResourceVersion)-len(b.ResourceVersion), strings.Compare(a.ResourceVersion, b.ResourceVersion))
}

func lastSeen(e *corev1.Event) time.Time {
	switch {
	case e.Series != nil:
		return e.Series.LastObservedTime.Truncate(time.Second)
	case e.LastTimestamp.IsZero():
		return e.EventTime.Truncate(time.Second)
	}
	return e.LastTimestamp.Time
}

func eventPrinter(now time.Time, namespace string) value.Printer {
	return func(events []*value.Object) string {
		if len(events) == 0 && namespace == metav1.NamespaceAll {
			return "No events found."
		} else if len(events) == 0 {
			return "No events found in " + namespace + " namespace."
		}
		var out strings.Builder
		table := printers.GetNewTabWriter(&out)
		row := func(cells ...string) {
			if namespace != metav1.NamespaceAll {
				cells = cells[1:]
			}
			fmt.Fprintln(table, strings.Join(cells, "\t"))
		}
		row("NAMESPACE", "LAST SEEN", "TYPE", "REASON", "OBJECT", "MESSAGE")
		for _, snapshot := range events {
			if e, ok := snapshot.Raw.(*corev1.Event); ok {
				subject := e.InvolvedObject.Kind + "/" + e.InvolvedObject.Name
				row(e.Namespace, describer.EventAge(e, now), e.Type, e.Reason, subject, printers.EscapeTerminal(strings.TrimSpace(e.Message)))
			}
		}
		_ = table.Flush()
		return strings.TrimSuffix(out.String(), "\n")
	}
}
