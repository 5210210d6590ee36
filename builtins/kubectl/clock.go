package kubectl

import (
	"context"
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

// waiter watches objects and waits for them, on the cluster's clock.
type waiter struct {
	ctx      context.Context
	command  *cluster.Command
	cluster  kube.Client
	cleanups *cleanups
	stdio    *stdio
	client   *client
	// awaited, if set, is the only watch whose changes can end the wait.
	awaited kube.Watch
}

func newWaiter(r *run) waiter {
	return waiter{
		ctx:      r.ctx,
		command:  r.command,
		cluster:  r.cluster,
		cleanups: r.cleanups,
		stdio:    r.stdio,
		client:   r.client,
	}
}

// after returns the deadline for a --timeout flag, where zero means none.
func (wt waiter) after(timeout time.Duration) deadline {
	if timeout <= 0 {
		return deadline{}
	}
	return deadline{wt.cluster.Now().Add(timeout)}
}

// until returns a wait that checks its condition after every change.
func (wt waiter) until(end deadline) kube.Wait {
	return kube.Wait{Now: wt.cluster.Now, Deadline: end.at, Pause: wt.awaitChange}
}

func (wt waiter) awaitChange(limit time.Duration) error {
	if wt.stdio.broken != nil {
		return wt.stdio.broken
	}
	if pod, ok := wt.cluster.(podClient); ok && wt.awaited != nil { // there may be thousands of such pods
		return pod.process.AwaitWatches(limit, wt.awaited)
	}
	_, err := wt.cluster.AwaitChange(wt.ctx, limit)
	return err
}

// await lets time pass until step reports that it is done. step gets the changes that w has seen: none at first, and
// at least one on every later call. Without a deadline, it gives up when w has long seen nothing.
func (wt waiter) await(w kube.Watch, end deadline, step func([]cluster.Change) (done bool, err error)) error {
	if done, err := step(nil); done || err != nil {
		return err
	}
	wt.awaited = w
	lastChange := wt.cluster.Now()
	wait := wt.until(end)
	if end.at.IsZero() {
		wait.Pause = func(time.Duration) error { return wt.pauseOrGiveUp(lastChange) }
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
			lastChange = wt.cluster.Now()
		}
	})
	if err == nil && !done {
		return errTimeout
	}
	return err
}

// pauseOrGiveUp is the pause of a wait without a deadline. A cluster that has not settled gets a day more.
func (wt waiter) pauseOrGiveUp(lastChange time.Time) error {
	left := patience - wt.cluster.Now().Sub(lastChange)
	switch {
	case left > 0:
		return wt.awaitChange(left)
	case wt.cluster.Settled() || -left > longestUnattended:
		return errForever
	}
	return wt.awaitChange(time.Minute)
}

// watchObject starts to watch one object, until the run ends.
func (wt waiter) watchObject(ref cluster.Ref) (kube.Watch, error) {
	return wt.watch(ref.Kind, ref.Namespace, metav1.SingleObject(metav1.ObjectMeta{Name: ref.Name}))
}

func (wt waiter) watch(kind schema.GroupVersionKind, namespace string, options metav1.ListOptions) (kube.Watch, error) {
	w, err := wt.cluster.Watch(wt.ctx, kind, namespace, options)
	if err == nil {
		wt.cleanups.add(w.Stop)
	}
	return w, err
}

// follow calls show whenever there may be something new, until show reports that it is done or the following ends:
// after --request-timeout, or else at an interrupt if a person is watching, or else when killed if it is in the
// background, or else once the cluster has settled. It looks after every write, and at the given interval.
func (wt waiter) follow(interval time.Duration, show func() (done bool, err error)) error {
	timeout, err := clientcmd.ParseTimeout(*wt.client.flags.Timeout)
	if err != nil {
		return err
	}
	if timeout == 0 && wt.command.Background && !wt.command.Terminal {
		timeout = longestUnattended
	}
	wait := wt.until(wt.after(timeout))
	wait.Interval = interval
	if wt.command.Terminal {
		wait.Pause = func(limit time.Duration) error {
			time.Sleep(livePace)
			return wt.cluster.Advance(wt.ctx, min(limit, livePace))
		}
	}
	endsWhenSettled := wait.Deadline.IsZero() && !wt.command.Terminal
	_, err = wait.Until(func() (bool, error) {
		done, err := show()
		return done || wt.stdio.broken != nil || endsWhenSettled && wt.cluster.Settled(), err
	})
	return err
}

// followChanges is follow for the changes that a watch sees.
func (wt waiter) followChanges(w kube.Watch, show func(cluster.Change) error) error {
	return wt.follow(patience, func() (bool, error) {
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
