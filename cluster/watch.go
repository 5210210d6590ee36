package cluster

import (
	"cmp"
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/starkube/starkube/cluster/internal/api/apiserver"
	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/core"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
	"github.com/starkube/starkube/cluster/internal/sim/task"
)

// maxUnread bounds the memory of a watch that nobody reads.
const maxUnread = 100_000

// Change is one watch event: an object that was added, modified or deleted, and when.
type Change struct {
	Type   watch.EventType
	Object Object
	Time   time.Time
}

// Watch collects changes until it is stopped. It has no goroutine, so what it holds at any point is deterministic.
type Watch struct {
	cluster *core.Cluster
	unread  []Change
	err     error
	stop    func()
	// reader is the process's task that waits for the next change, if one does.
	reader *task.Task
}

// Watch starts to collect the changes, from now on, to the objects that [Cluster.List] would return.
func (c *Cluster) Watch(
	ctx context.Context, gvk schema.GroupVersionKind, namespace string, options metav1.ListOptions,
) (*Watch, error) {
	return withKind(c, gvk, func(p *core.Parts, kind *kinds.Kind) (*Watch, error) {
		query, err := apiserver.ParseQuery(ctx, kind, namespace, options.LabelSelector, options.FieldSelector)
		if err != nil {
			return nil, err
		}
		w := &Watch{cluster: c.core()}
		w.stop, err = p.API.Watch(query, p.Store.Version(), func(event apiserver.Event) {
			if w.reader != nil {
				w.reader.Wake()
			}
			if event.Err != nil {
				w.err = event.Err
				return
			}
			if len(w.unread) == maxUnread {
				w.err = fmt.Errorf("the watch stopped after %d changes that were not read", maxUnread)
				w.stop()
				return
			}
			w.unread = append(w.unread, Change{Type: event.Type, Object: event.Object, Time: p.Clock.Now()})
		})
		return w, err
	})
}

// Changes returns what has happened since the last call, without waiting. The error says that later changes were lost.
func (w *Watch) Changes() ([]Change, error) {
	changes, err := core.Get(w.cluster, func(*core.Parts) ([]Change, error) {
		unread := w.unread
		w.unread = nil
		return unread, w.err
	})
	for i := range changes {
		changes[i].Object = changes[i].Object.DeepCopyObject().(Object)
	}
	return changes, err
}

// Stop ends the watch. What it has collected can still be read.
func (w *Watch) Stop() {
	_ = w.cluster.Do(func(*core.Parts) error {
		w.stop()
		return nil
	})
}

func (m *modelProcess) AwaitWatches(timeout time.Duration, watches ...any) (err error) {
	m.locked(func(p *proc.Process) {
		reader := p.OnRunningTask().Task
		for _, each := range watches {
			w := each.(*Watch)
			if len(w.unread) > 0 || w.err != nil {
				return
			}
			w.reader = reader
			defer func() { w.reader = nil }()
		}
		err = cmp.Or(reader.Block(p.Machine.Clock.Now().Add(timeout)), p.Err())
	})
	return err
}
