package builtins

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	startime "go.starlark.net/lib/time"
	"go.starlark.net/starlark"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/builtins/internal/value"
	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/internal/private"
)

const longWait = 365 * 24 * time.Hour

// changeStream is what a process's watch returns. A loop over it waits for each change, and never ends.
type changeStream struct {
	thread  *starlark.Thread
	client  kube.Client
	process private.Process
	source  kube.Watch
	unread  []cluster.Change
}

// watch lists and watches, as an informer does.
func (r *modelRun) watch(thread *starlark.Thread, unpack func(...any) error) (starlark.Value, error) {
	var spelling, namespace string
	var labels selector
	var everywhere bool
	if err := unpack("kind", &spelling, "selector?", &labels, "namespace?", &namespace, "all_namespaces?", &everywhere); err != nil {
		return nil, err
	}
	ctx := contextOf(thread)
	kind, err := kube.NewKinds(r.client).Named(ctx, spelling)
	if err != nil {
		return nil, err
	}
	namespace = cmp.Or(namespace, kube.PodNamespace(r.process))
	if everywhere || !kind.Namespaced {
		namespace = metav1.NamespaceAll
	}
	options := metav1.ListOptions{LabelSelector: string(labels)}
	// The watch comes first, since time passes during each request. What it has by the end of the list is in that too.
	source, watchErr := r.client.Watch(ctx, kind.GVK(), namespace, options)
	existing, listErr := r.client.List(ctx, kind.GVK(), namespace, options)
	err = cmp.Or(listErr, watchErr) // an informer lists first, and so reports that refusal first
	if err != nil {
		return nil, err
	}
	stream := &changeStream{thread: thread, client: r.client, process: r.private, source: source}
	for _, obj := range existing {
		stream.unread = append(stream.unread, cluster.Change{Type: watch.Added, Object: obj, Time: r.client.Now()})
	}
	_, err = source.Changes()
	return stream, err
}

func (s *changeStream) String() string             { return "<watch>" }
func (s *changeStream) Type() string               { return "watch" }
func (s *changeStream) Freeze()                    {}
func (s *changeStream) Truth() starlark.Bool       { return true }
func (s *changeStream) Hash() (uint32, error)      { return 0, errors.New("unhashable type: watch") }
func (s *changeStream) Iterate() starlark.Iterator { return s }
func (s *changeStream) Done()                      {}

// Next cancels the thread if the watch fails, since an iterator has no other way to.
func (s *changeStream) Next(event *starlark.Value) bool {
	if err := s.await(); err != nil {
		s.thread.Cancel("watch: " + err.Error())
		return false
	}
	*event = s.take()
	return true
}

func (s *changeStream) take() starlark.Value {
	const stepsPerChange = 2000 // a function that answers each of its own writes with another must meet the limit on steps
	s.thread.Steps += stepsPerChange
	change := s.unread[0]
	s.unread = s.unread[1:]
	return &value.Record{
		Name: "watch_event",
		Text: func() string { return fmt.Sprintf("<%s %s>", change.Type, kube.ShortName(change.Object)) },
		Fields: starlark.StringDict{
			"type":   starlark.String(change.Type),
			"object": value.NewObject(change.Object, printerAt(s.client, change.Time, kube.Format{}, "")),
		},
	}
}

func (s *changeStream) await() (err error) {
	for len(s.unread) == 0 && err == nil {
		s.unread, err = s.source.Changes()
		if len(s.unread) == 0 && err == nil {
			err = s.process.AwaitWatches(longWait, s.source)
		}
	}
	return err
}

// wait returns a list of events for each of several watches, once there is any or the time has come.
func (r *modelRun) wait(_ *starlark.Thread, unpack func(...any) error) (starlark.Value, error) {
	var watches *starlark.List
	var until startime.Time
	if err := unpack("watches", &watches, "until??", &until); err != nil {
		return nil, err
	}
	for {
		var batches []starlark.Value
		var sources []any
		found := false
		for item := range watches.Elements() {
			stream, ok := item.(*changeStream)
			if !ok {
				return nil, fmt.Errorf("for parameter watches: got %s, want what watch() returns", item.Type())
			}
			changes, err := stream.source.Changes()
			if err != nil {
				return nil, err
			}
			stream.unread = append(stream.unread, changes...)
			var events []starlark.Value
			for len(stream.unread) > 0 {
				events = append(events, stream.take())
				found = true
			}
			batches = append(batches, starlark.NewList(events))
			sources = append(sources, stream.source)
		}
		left := longWait
		if !time.Time(until).IsZero() {
			left = time.Time(until).Sub(r.client.Now())
		}
		if found || left <= 0 {
			return starlark.NewList(batches), nil
		}
		if err := r.private.AwaitWatches(left, sources...); err != nil {
			return nil, err
		}
	}
}
