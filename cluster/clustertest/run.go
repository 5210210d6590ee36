package clustertest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/client-go/rest"

	"github.com/starkube/starkube/cluster"
)

const (
	restartDelay = time.Second
	staleFor     = 5 * time.Second
	// longestSilence ends a missed watch's silence if a step is waiting for the operator.
	longestSilence = 10 * time.Minute
	// afterStep is long enough for a restarted operator to win its lease.
	afterStep     = time.Minute
	afterLastStep = 5 * time.Minute
	// timeToHeal is given to a run that has ended differently, since a requeue or a back-off may yet put it right.
	timeToHeal = time.Hour
)

// run is one play of a scenario under a schedule.
type run struct {
	faults schedule
	start  time.Time

	lock           sync.Mutex
	writes, events int
	// history tells all that happened, and struck the faults alone.
	history, struck []string
	// stepDone is closed, and replaced, to end the silence of watches.
	stepDone chan struct{}
	// silent counts the watches that are missing events.
	silent int

	end state
	err error
	// isUnfinished says that a step failed while a watch was silent, which is not the operator's fault.
	isUnfinished bool
}

// play runs a scenario in a new bubble. A clean run has no expectation.
func play(t *testing.T, scenario Scenario, faults schedule, want *expectation) *run {
	r := &run{faults: faults}
	synctest.Test(t, func(t *testing.T) {
		c, config := New(t, scenario.Options...)
		r.start = time.Now()
		r.stepDone = make(chan struct{})
		if scenario.Setup != nil {
			if err := scenario.Setup(t.Context(), c, rest.CopyConfig(config)); err != nil {
				r.err = fmt.Errorf("setup: %w", err)
				return
			}
		}
		ctx, stop := context.WithCancelCause(t.Context())
		var operator sync.WaitGroup
		operator.Go(func() { stop(r.supervise(ctx, scenario, config)) })
		err := r.takeSteps(ctx, scenario.Steps, c, config)
		if err == nil {
			r.end, err = endState(ctx, c, afterLastStep)
		}
		if err == nil && want != nil && len(want.compare(r.end)) > 0 {
			r.end, err = endState(ctx, c, timeToHeal)
		}
		r.err = cmp.Or(context.Cause(ctx), err)
		stop(nil)
		operator.Wait()
	})
	return r
}

func (r *run) takeSteps(ctx context.Context, steps []Step, c *cluster.Cluster, config *rest.Config) error {
	defer r.endSilences()
	if err := c.Settle(ctx); err != nil {
		return err
	}
	for i, step := range steps {
		r.locked(func() { r.note("step %d", i+1) })
		wasSilent := r.isSilent()
		if err := step(ctx, c, rest.CopyConfig(config)); err != nil {
			r.isUnfinished = wasSilent || r.isSilent()
			return fmt.Errorf("step %d: %w", i+1, err)
		}
		if wasSilent {
			// The operator first acts on what its other watches tell it of this step.
			_ = pause(ctx, staleFor, nil)
			r.endSilences()
		}
		if err := cmp.Or(c.Settle(ctx), c.Advance(ctx, afterStep), c.Settle(ctx)); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) isSilent() bool {
	r.lock.Lock()
	defer r.lock.Unlock()
	return r.silent > 0
}

func (r *run) endSilences() {
	r.locked(func() {
		close(r.stepDone)
		r.stepDone = make(chan struct{})
	})
}

// supervise starts the operator again whenever it ends, as a kubelet would. In a clean run it must not end.
func (r *run) supervise(ctx context.Context, scenario Scenario, config *rest.Config) error {
	for {
		life, kill := context.WithCancel(ctx)
		own := rest.CopyConfig(config)
		own.Transport = &operatorTransport{run: r, next: config.Transport, life: life, kill: kill}
		err := scenario.Operator(life, own)
		hasEndedItself := life.Err() == nil
		kill()
		if hasEndedItself {
			err = fmt.Errorf("the operator ended: %w", cmp.Or(err, errors.New("it must run until its context ends")))
			if len(r.faults) == 0 {
				return err
			}
			r.locked(func() { r.note("%v", err) })
		}
		if pause(ctx, restartDelay, nil) != nil {
			return nil
		}
	}
}

func (r *run) locked(use func()) {
	r.lock.Lock()
	defer r.lock.Unlock()
	use()
}

// note adds to the history. It needs the lock.
func (r *run) note(format string, args ...any) {
	r.history = append(r.history, fmt.Sprintf("%9.3fs %s", time.Since(r.start).Seconds(), fmt.Sprintf(format, args...)))
}

// strikes reports whether the schedule has a fault, and notes it if so. It needs the lock.
func (r *run) strikes(f fault, format, subject string) bool {
	if !slices.Contains(r.faults, f) {
		return false
	}
	text := fmt.Sprintf(format, f.nth, subject)
	r.struck = append(r.struck, text)
	r.note("%s", text)
	return true
}

// operatorTransport is the connection of one life of the operator. Nothing passes once that has ended, so a killed
// operator cannot tidy up.
type operatorTransport struct {
	run  *run
	next http.RoundTripper
	life context.Context
	kill func()
}

func (o *operatorTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	if err := o.life.Err(); err != nil {
		closeBody(r)
		return nil, err
	}
	info := describe(r)
	ctx, cancel := context.WithCancel(r.Context())
	detach := context.AfterFunc(o.life, cancel)
	if info.Verb != "watch" && info.Subresource != "log" {
		defer detach()
	}
	r = r.WithContext(ctx)
	switch {
	case isBookkeeping(info.Resource):
	case info.Verb == "watch":
		return o.watch(r, info)
	case isWrite(info) && !r.URL.Query().Has("dryRun"):
		return o.write(r, info)
	}
	return o.next.RoundTrip(r)
}

// isBookkeeping holds for the resources that are no part of an operator's work.
func isBookkeeping(resource string) bool { return resource == "leases" || resource == "events" }

func (o *operatorTransport) write(r *http.Request, info *request.RequestInfo) (*http.Response, error) {
	response, err := o.next.RoundTrip(r)
	if err != nil || response.StatusCode >= http.StatusMultipleChoices {
		return response, err
	}
	body, err := peek(&response.Body)
	if err != nil {
		return nil, err
	}
	subject := info.Verb + " " + path.Join(info.Resource, cmp.Or(info.Name, nameIn(body)), info.Subresource)
	o.run.lock.Lock()
	defer o.run.lock.Unlock()
	o.run.writes++
	o.run.note("write %d: %s", o.run.writes, subject)
	if o.run.strikes(fault{kind: restart, nth: o.run.writes}, "the operator is restarted after write %d: %s", subject) {
		o.kill()
		return nil, o.life.Err()
	}
	return response, nil
}

func (o *operatorTransport) watch(r *http.Request, info *request.RequestInfo) (*http.Response, error) {
	// The initial events are a list, which ends with a bookmark.
	isListing := r.URL.Query().Get("sendInitialEvents") == "true"
	return interceptEvents(o.next, r, func(ctx context.Context, e event) error {
		decoded, err := e.decode()
		if err != nil {
			return err
		}
		if eventType := watch.EventType(decoded.Type); eventType == watch.Bookmark || eventType == watch.Error {
			isListing = false
			return nil
		}
		if isListing {
			return nil
		}
		return o.run.deliver(ctx, path.Join(info.Resource, nameIn(decoded.Object.Raw))+" "+strings.ToLower(decoded.Type))
	})
}

// deliver counts an event, and holds it back if the schedule says so.
func (r *run) deliver(ctx context.Context, subject string) error {
	var isStale, isMissed bool
	var stepDone chan struct{}
	r.locked(func() {
		r.events++
		r.note("event %d: %s", r.events, subject)
		isStale = r.strikes(fault{kind: stale, nth: r.events}, "a watch lags from event %d: %s", subject)
		isMissed = r.strikes(fault{kind: missed, nth: r.events}, "a watch misses the events from %d on: %s", subject)
		stepDone = r.stepDone
	})
	switch {
	case isMissed:
		r.locked(func() { r.silent++ })
		defer r.locked(func() { r.silent-- })
		return cmp.Or(pause(ctx, longestSilence, stepDone), error(errExpired))
	case isStale:
		return pause(ctx, staleFor, nil)
	}
	return nil
}
