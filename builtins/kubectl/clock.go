package kubectl

import (
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/starkube/starkube/cluster"
)

const (
	// longestUnattended ends a command that would go on for ever, when nobody is there to interrupt it.
	longestUnattended = 24 * time.Hour
	// patience is how long a command that has no timeout waits on a settled cluster.
	patience = time.Hour
	// livePace is the step in which time passes while a person watches.
	livePace = 50 * time.Millisecond
)

var (
	errTimeout = errors.New("timed out waiting for the condition")
	errForever = fmt.Errorf("nothing has changed for %.0f minutes, and a real kubectl would go on waiting", patience.Minutes())
)

// deadline is when a wait ends. The zero value is never.
type deadline struct{ at time.Time }

// after returns the deadline for a --timeout flag, where zero means none.
func (r *run) after(timeout time.Duration) deadline {
	if timeout <= 0 {
		return deadline{}
	}
	return deadline{r.cluster.Now().Add(timeout)}
}

// await lets time pass until step reports that it is done. step gets the changes that w has seen: none at first, and
// at least one on every later call. Without a deadline, the wait ends when it has become hopeless.
func (r *run) await(w *cluster.Watch, end deadline, step func([]cluster.Change) (done bool, err error)) error {
	var changes []cluster.Change
	for {
		if done, err := step(changes); done || err != nil {
			return err
		}
		giveUp := r.cluster.Now().Add(patience)
		for changes = nil; len(changes) == 0; {
			limit, err := end.at, errTimeout
			if limit.IsZero() {
				limit, err = giveUp, errForever
			}
			if now := r.cluster.Now(); !now.Before(limit) {
				if !end.at.IsZero() || r.cluster.Settled() || now.Sub(limit) > 24*patience {
					return err
				}
				limit = now.Add(time.Minute)
			}
			if changes, err = r.nextChanges(w, limit.Sub(r.cluster.Now())); err != nil {
				return err
			}
		}
	}
}

// nextChanges returns what w has collected, waiting first, if that is nothing, until something is written.
func (r *run) nextChanges(w *cluster.Watch, timeout time.Duration) ([]cluster.Change, error) {
	if changes, err := w.Changes(); len(changes) > 0 || err != nil {
		return changes, err
	}
	if r.broken != nil {
		return nil, r.broken
	}
	if _, err := r.cluster.AwaitChange(r.ctx, timeout); err != nil {
		return nil, err
	}
	return w.Changes()
}

// watchObject starts to watch one object, until the run ends.
func (r *run) watchObject(ref cluster.Ref) (*cluster.Watch, error) {
	return r.watch(ref.Kind, ref.Namespace, metav1.SingleObject(metav1.ObjectMeta{Name: ref.Name}))
}

func (r *run) watch(kind schema.GroupVersionKind, namespace string, options metav1.ListOptions) (*cluster.Watch, error) {
	w, err := r.cluster.Watch(r.ctx, kind, namespace, options)
	if err == nil {
		r.cleanups = append(r.cleanups, w.Stop)
	}
	return w, err
}

// follow calls show whenever there may be something new, until show reports that it is done or the following ends:
// after --request-timeout, or else at an interrupt if a person is watching, or else when killed if it is in the
// background, or else once the cluster has settled. It looks after every write, and at the given interval.
func (r *run) follow(interval time.Duration, show func() (done bool, err error)) error {
	timeout, err := clientcmd.ParseTimeout(*r.client.flags.Timeout)
	if err != nil {
		return err
	}
	if timeout == 0 && r.Background && !r.Terminal {
		timeout = longestUnattended
	}
	end := r.after(timeout)
	for {
		if done, err := show(); done || err != nil || r.broken != nil {
			return err
		}
		step := interval
		if !end.at.IsZero() {
			if step = min(step, end.at.Sub(r.cluster.Now())); step <= 0 {
				return nil
			}
		} else if !r.Terminal && r.cluster.Settled() {
			return nil
		}
		if r.Terminal {
			time.Sleep(livePace)
			err = r.cluster.Advance(r.ctx, min(step, livePace))
		} else {
			_, err = r.cluster.AwaitChange(r.ctx, step)
		}
		if err != nil {
			return err
		}
	}
}

// followChanges is follow for the changes that a watch sees.
func (r *run) followChanges(w *cluster.Watch, show func(cluster.Change) error) error {
	return r.follow(patience, func() (bool, error) {
		for {
			changes, err := w.Changes()
			for _, change := range changes {
				if err := show(change); err != nil {
					return false, err
				}
			}
			if len(changes) == 0 || err != nil {
				return false, err
			}
		}
	})
}

func deleted(changes []cluster.Change) bool {
	return slices.ContainsFunc(changes, func(change cluster.Change) bool { return change.Type == watch.Deleted })
}
