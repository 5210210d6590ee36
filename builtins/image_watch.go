package builtins

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"go.starlark.net/starlark"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/builtins/internal/value"
	"github.com/starkube/starkube/cluster"
)

// changeStream is what a process's watch returns. A loop over it waits for each change, and never ends.
type changeStream struct {
	thread *starlark.Thread
	client kube.Client
	source kube.Watch
	unread []cluster.Change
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
	existing, err := r.client.List(ctx, kind.GVK(), namespace, options)
	if err != nil {
		return nil, err
	}
	stream := &changeStream{thread: thread, client: r.client}
	for _, obj := range existing {
		stream.unread = append(stream.unread, cluster.Change{Type: watch.Added, Object: obj, Time: r.client.Now()})
	}
	stream.source, err = r.client.Watch(ctx, kind.GVK(), namespace, options)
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
	const stepsPerChange = 2000 // a function that answers each of its own writes with another must meet the limit on steps
	s.thread.Steps += stepsPerChange
	if err := s.await(); err != nil {
		s.thread.Cancel("watch: " + err.Error())
		return false
	}
	change := s.unread[0]
	s.unread = s.unread[1:]
	*event = &value.Record{
		Name: "watch_event",
		Text: func() string { return fmt.Sprintf("<%s %s>", change.Type, kube.ShortName(change.Object)) },
		Fields: starlark.StringDict{
			"type":   starlark.String(change.Type),
			"object": value.NewObject(change.Object, printerAt(s.client, change.Time, kube.Format{}, "")),
		},
	}
	return true
}

func (s *changeStream) await() (err error) {
	const longWait = 365 * 24 * time.Hour
	for len(s.unread) == 0 && err == nil {
		s.unread, err = s.source.Changes()
		if len(s.unread) == 0 && err == nil {
			_, err = s.client.AwaitChange(contextOf(s.thread), longWait)
		}
	}
	return err
}
