package builtins

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	startime "go.starlark.net/lib/time"
	"go.starlark.net/starlark"

	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/builtins/internal/value"
	"github.com/starkube/starkube/cluster"
)

// maxRecorded bounds the memory of a watch that is left running.
const maxRecorded = 100_000

var watchBuiltin = Builtin{
	Name: "watch", Group: "objects",
	Params: "target, name=None, *, follow=False, output=None, show_labels=False, selector=None, field_selector=None, namespace=None, all_namespaces=False",
	Doc: `Records the changes to a kind, or to one object, from now on.
The watch prints as kubectl get -w does. Its events() lists the changes so far, each with a type ("ADDED", "MODIFIED"
or "DELETED"), an object and a time, and stop() ends it. With follow=True it also prints each change as it happens,
like a second terminal, while you go on working. output may be "wide".`,
	Example: `w = watch("pods")
run("web", "nginx")
settle()
print(w)
assert.eq(w.events()[0].type, "ADDED")`,
	Run: func(c *Call) (starlark.Value, error) {
		var what starlark.Value
		var name string
		w := &watcher{session: c.session, client: c.client(), started: c.client().Now()}
		if err := c.Unpack(&what, &name, &w.following, &w.format.Output, &w.format.ShowLabels); err != nil {
			return nil, err
		}
		if w.format.Output != "" && w.format.Output != "wide" {
			return nil, fmt.Errorf(`for parameter output: got %q, want "wide"`, w.format.Output)
		}
		w.format.WithNamespace = c.common.allNamespaces
		t, err := c.finder().target(what, name)
		if err != nil {
			return nil, err
		} else if len(t.refs) != 1 {
			return nil, errors.New("you may only specify a single resource type")
		}
		if err := w.start(c, t.refs[0]); err != nil {
			return nil, err
		}
		return w.value(), nil
	},
}

type watcher struct {
	session *session
	client  kube.Client
	format  kube.Format
	source  kube.Watch

	started time.Time
	initial []cluster.Object
	changes []cluster.Change
	// lost says why there are no later changes.
	lost error

	following bool
	// live writes the rows of a watch that is followed into unshown.
	live    *kube.Table
	unshown strings.Builder
}

func (w *watcher) start(c *Call, ref cluster.Ref) (err error) {
	options := c.finder().listOptions()
	if ref.Name != "" {
		options.FieldSelector = "metadata.name=" + ref.Name
	}
	if w.initial, err = w.client.List(c.Context(), ref.Kind, ref.Namespace, options); err != nil {
		return err
	}
	if w.source, err = w.client.Watch(c.Context(), ref.Kind, ref.Namespace, options); err != nil {
		return err
	}
	w.session.watches = append(w.session.watches, w)
	if w.following {
		w.live = w.format.NewTable(&w.unshown, w.client)
		return w.live.Add(w.initial, w.started)
	}
	return nil
}

func (w *watcher) collect() {
	if w.lost != nil {
		return
	}
	fresh, err := w.source.Changes()
	if w.changes, w.lost = append(w.changes, fresh...), err; len(w.changes) > maxRecorded {
		w.lost = fmt.Errorf("the watch stopped after %d changes", maxRecorded)
		w.source.Stop()
	}
	if w.following {
		writeRows(w.live, &w.unshown, fresh, w.lost)
	}
}

func writeRows(table *kube.Table, out io.Writer, changes []cluster.Change, lost error) {
	for _, change := range changes {
		if err := table.Add([]cluster.Object{change.Object}, change.Time); err != nil {
			lost = err
			break
		}
	}
	if lost != nil {
		fmt.Fprintln(out, "error:", lost)
	}
}

func (w *watcher) stop() {
	w.source.Stop()
	w.following = false
	w.session.watches = slices.DeleteFunc(w.session.watches, func(other *watcher) bool { return other == w })
}

func (w *watcher) text() string {
	w.collect()
	var out strings.Builder
	table := w.format.NewTable(&out, w.client)
	writeRows(table, &out, w.changes, errors.Join(table.Add(w.initial, w.started), w.lost))
	return strings.TrimSuffix(out.String(), "\n")
}

func (w *watcher) value() *value.Record {
	record := &value.Record{Name: "watch", Text: w.text, Fields: starlark.StringDict{
		"events": value.Method("events", w.events),
		"stop":   value.Method("stop", func() (starlark.Value, error) { w.stop(); return starlark.None, nil }),
	}}
	record.Echo = func() string {
		if w.following {
			return "Changes are printed as they happen. Ctrl-C at an empty prompt stops that."
		} else if text := w.text(); text != "" {
			return text
		}
		return "Nothing has changed yet."
	}
	return record
}

func (w *watcher) events() (starlark.Value, error) {
	w.collect()
	events := make([]starlark.Value, len(w.changes))
	for i, change := range w.changes {
		events[i] = &value.Record{
			Name: "watch_event",
			Text: func() string { return fmt.Sprintf("<%s %s>", change.Type, kube.ShortName(change.Object)) },
			Fields: starlark.StringDict{
				"type":   starlark.String(change.Type),
				"object": value.NewObject(change.Object, printerAt(w.client, change.Time, w.format, "")),
				"time":   startime.Time(change.Time),
			},
		}
	}
	return starlark.NewList(events), w.lost
}

// Flush writes what has happened without a call to show it: the rows of followed watches, notices, and the failures
// of controllers.
func (s *session) Flush(stdout, stderr io.Writer) {
	s.printPending(stdout, stderr)
	for _, failure := range s.controllers.failures {
		fmt.Fprintln(stderr, "error:", failure)
	}
	s.controllers.failures = nil
}

func (s *session) printPending(stdout, stderr io.Writer) {
	s.noteAssumedImages(stderr)
	for _, w := range s.watches {
		if w.following {
			if w.collect(); w.unshown.Len() > 0 {
				io.WriteString(stdout, w.unshown.String())
				w.unshown.Reset()
			}
		}
	}
}

// Unfollow stops the printing of watches, which go on recording, and reports whether any was followed.
func (s *session) Unfollow() (followed bool) {
	for _, w := range s.watches {
		followed, w.following = followed || w.following, false
	}
	return followed
}
