package builtins

import (
	"context"
	"slices"
	"time"

	startime "go.starlark.net/lib/time"
	"go.starlark.net/starlark"

	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/internal/private"
)

var nowBuiltin = Builtin{
	Name: "now", Group: "time",
	Doc: `Returns the cluster's time, in UTC.
Subtracting two times gives a duration, which has .seconds and compares with time.second, time.minute and so on.`,
	Example: `start = now()
sleep("90s")
assert.eq((now() - start).seconds, 90)`,
	Run: func(c *Call) (starlark.Value, error) { return startime.Time(c.client().Now()), c.Unpack() },
}

func (s *session) now() (time.Time, error) { return s.client.Now(), nil }

var sleepBuiltin = Builtin{
	Name: "sleep", Group: "time", Params: "duration",
	Doc: `Lets virtual time pass, and everything happen that is due in it.
A duration is a string such as "90s" or "1h30m", or a number of seconds.`,
	Example: `sleep("10m")`,
	Run: func(c *Call) (starlark.Value, error) {
		var d duration
		if err := c.Unpack(&d); err != nil {
			return nil, err
		}
		if c.session.observed() {
			_, err := c.waiter().await(d.Duration, d.Duration, nil)
			return nil, err
		}
		return nil, c.client().Advance(c.Context(), d.Duration)
	},
}

var settleBuiltin = Builtin{
	Name: "settle", Group: "time",
	Doc: `Lets time pass until nothing is in progress.
It waits for pods that are starting or terminating and for rollouts that are moving. It does not wait for back-offs,
schedules or running processes.`,
	Example: `run("web", "nginx")
settle()
assert.eq(get("pod/web").status.phase, "Running")`,
	Run: func(c *Call) (starlark.Value, error) {
		if err := c.Unpack(); err != nil {
			return nil, err
		}
		if c.session.observed() {
			// Settling can end with a timer that writes nothing, so changes alone would not show it.
			if _, err := c.waiter().await(settleLimit, time.Second, func() (bool, error) { return c.client().Settled(), nil }); err != nil {
				return nil, err
			}
		}
		return nil, c.client().Settle(c.Context())
	},
}

// settleLimit is how long settle steps from change to change. Settle then fails at the cluster's own limit.
const settleLimit = 24 * time.Hour

// observed says that something must see each change, so time cannot pass in one jump.
func (s *session) observed() bool {
	followed := slices.ContainsFunc(s.watches, func(w *watcher) bool { return w.following })
	return followed || len(s.invariants) > 0 || len(s.controllers.controllers) > 0
}

// waiter lets time pass for a builtin, and explains a timeout.
type waiter struct {
	ctx       context.Context
	client    kube.Client
	session   *session
	thread    *starlark.Thread
	finder    finder
	presenter presenter
}

func (c *Call) waiter() waiter {
	return waiter{
		ctx:       c.Context(),
		client:    c.client(),
		session:   c.session,
		thread:    c.thread,
		finder:    c.finder(),
		presenter: c.presenter(),
	}
}

// await lets time pass until done or the timeout, and reports which. It asks done at the start, after every change,
// and whenever the interval passes without one. With no done it waits for the whole time.
func (w waiter) await(timeout, interval time.Duration, done func() (bool, error)) (bool, error) {
	if done == nil {
		return w.newWait(timeout, timeout, interval).Until(func() (bool, error) { return false, nil })
	}
	return w.newWait(0, timeout, interval).Until(done)
}

// newWait returns a wait that is expected to last for between least and the timeout. Each of its pauses ends with what
// follows a builtin, such as the check of the invariants.
func (w waiter) newWait(least, timeout, interval time.Duration) kube.Wait {
	ctx := private.Of(w.session.Cluster()).AsOneWait(w.ctx, least, timeout)
	now := func() time.Time { return w.session.client.Now() }
	pause := func(limit time.Duration) error {
		if requeueAt := w.session.controllers.nextRequeue(); !requeueAt.IsZero() {
			limit = min(limit, requeueAt.Sub(now()))
		}
		if _, err := w.session.client.AwaitChange(ctx, limit); err != nil {
			return err
		}
		return w.session.afterChange(w.thread)
	}
	return kube.Wait{Now: now, Deadline: now().Add(timeout), Interval: interval, Pause: pause}
}
