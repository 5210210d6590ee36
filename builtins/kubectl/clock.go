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

	"github.com/starkube/starkube/builtins/internal/kube"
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

// until returns a wait that checks its condition after every change.
func (r *run) until(end deadline) kube.Wait {
	return kube.Wait{Now: r.cluster.Now, Deadline: end.at, Pause: r.awaitChange}
}

func (r *run) awaitChange(limit time.Duration) error {
	if r.broken != nil {
		return r.broken
	}
	_, err := r.cluster.AwaitChange(r.ctx, limit)
	return err
}

// await lets time pass until step reports that it is done. step gets the changes that w has seen: none at first, and
// at least one on every later call. Without a deadline, it gives up when w has long seen nothing.
func (r *run) await(w kube.Watch, end deadline, step func([]cluster.Change) (done bool, err error)) error {
	if done, err := step(nil); done || err != nil {
		return err
	}
	lastChange := r.cluster.Now()
	wait := r.until(end)
	if end.at.IsZero() {
		wait.Pause = func(time.Duration) error { return r.pauseOrGiveUp(lastChange) }
	}
	done, err := wait.Until(func() (bool, error) {
		for {
			changes, err := w.Changes()
			if len(changes) == 0 || err != nil {
				return false, err
			}
			if done, err := step(changes); done || err != nil {
				return done, err
			}
			lastChange = r.cluster.Now()
		}
	})
	if err == nil && !done {
		return errTimeout
	}
	return err
}

// pauseOrGiveUp is the pause of a wait without a deadline. A cluster that has not settled gets a day more.
func (r *run) pauseOrGiveUp(lastChange time.Time) error {
	left := patience - r.cluster.Now().Sub(lastChange)
	switch {
	case left > 0:
		return r.awaitChange(left)
	case r.cluster.Settled() || -left > longestUnattended:
		return errForever
	}
	return r.awaitChange(time.Minute)
}

// watchObject starts to watch one object, until the run ends.
func (r *run) watchObject(ref cluster.Ref) (kube.Watch, error) {
	return r.watch(ref.Kind, ref.Namespace, metav1.SingleObject(metav1.ObjectMeta{Name: ref.Name}))
}

func (r *run) watch(kind schema.GroupVersionKind, namespace string, options metav1.ListOptions) (kube.Watch, error) {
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
	wait := r.until(r.after(timeout))
	wait.Interval = interval
	if r.Terminal {
		wait.Pause = func(limit time.Duration) error {
			time.Sleep(livePace)
			return r.cluster.Advance(r.ctx, min(limit, livePace))
		}
	}
	endsWhenSettled := wait.Deadline.IsZero() && !r.Terminal
	_, err = wait.Until(func() (bool, error) {
		done, err := show()
		return done || r.broken != nil || endsWhenSettled && r.cluster.Settled(), err
	})
	return err
}

// followChanges is follow for the changes that a watch sees.
func (r *run) followChanges(w kube.Watch, show func(cluster.Change) error) error {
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
