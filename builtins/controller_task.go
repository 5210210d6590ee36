package builtins

import (
	"context"
	"fmt"
	"slices"
	"time"

	"go.starlark.net/starlark"

	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/internal/private"
)

const (
	// maxReconciles bounds the calls for one object at one instant, which only a controller that never converges reaches.
	maxReconciles = 100
	// maxNewObjects bounds the objects that reach a controller at one instant, beyond those that were queued at first
	// and newPerQueued for each of them. Only controllers that feed on their own work reach it.
	maxNewObjects = 1000
	newPerQueued  = 10

	controllerKey = "starkube.controller"
)

// controllerManager runs the controllers of a session, in turn and in the order of their creation.
//
// On a simulated cluster they are one task, which runs whenever objects have changed, whoever moves the clock. A real
// cluster has no tasks, so there they run only in sync: after each builtin, and each step of its waiting.
type controllerManager struct {
	session     *session
	controllers []*controller
	// task is nil before the first controller, and on a real cluster.
	task private.Controller
	// failures have not been reported yet.
	failures []error
}

func (m *controllerManager) add(k *controller) {
	m.controllers = append(m.controllers, k)
	if m.task == nil && m.session.env.Remote == nil {
		m.task = private.Of(m.session.env.Cluster).StartController(m.reconcileAll)
	}
}

func (m *controllerManager) remove(k *controller) {
	k.stop()
	m.controllers = slices.DeleteFunc(m.controllers, func(other *controller) bool { return other == k })
}

func (m *controllerManager) stop() {
	for _, k := range slices.Clone(m.controllers) {
		m.remove(k)
	}
	if m.task != nil {
		m.task.Stop()
	}
	m.task, m.failures = nil, nil
}

// sync returns when no controller has work left, with the first failure that has not been reported.
func (m *controllerManager) sync(ctx context.Context) error {
	if len(m.controllers) == 0 {
		return m.takeFailure()
	}
	if m.task == nil {
		m.reconcileAll(ctx)
	} else if err := m.task.Sync(ctx); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return m.takeFailure()
}

func (m *controllerManager) takeFailure() error {
	if len(m.failures) == 0 {
		return nil
	}
	first := m.failures[0]
	m.failures = m.failures[1:]
	return backgroundFailure{first}
}

// reconcileAll works until no controller has work left at the present time, and returns when one next will.
func (m *controllerManager) reconcileAll(ctx context.Context) (requeueAt time.Time) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	thread := m.session.NewThread(ctx)
	thread.SetLocal(controllerKey, true)
	script := m.session.scriptThread
	if script == nil {
		m.reconcileQueued(ctx, thread, handlerSteps) // nobody is there to interrupt a loop
		return m.nextRequeue()
	}
	// While a builtin runs, the controllers are interrupted with its script, and spend that script's steps.
	scriptCtx := contextOf(script)
	if scriptCtx.Err() != nil {
		return m.nextRequeue()
	}
	defer context.AfterFunc(scriptCtx, func() {
		cancel()
		thread.Cancel("interrupted")
	})()
	start := script.Steps
	thread.Steps = start
	m.reconcileQueued(ctx, thread, m.session.maxSteps)
	script.Steps += thread.Steps - start
	return m.nextRequeue()
}

// reconcileQueued stops each controller that fails, and goes on with the others.
func (m *controllerManager) reconcileQueued(ctx context.Context, thread *starlark.Thread, maxSteps uint64) {
	if maxSteps > 0 {
		thread.SetMaxExecutionSteps(maxSteps)
		thread.OnMaxSteps = func(*starlark.Thread) { thread.Cancel(fmt.Sprintf("too many steps: the limit is %d", maxSteps)) }
	}
	for maxSteps == 0 || thread.Steps < maxSteps {
		k, err := m.reconcileUntilFailure(thread)
		if err == nil || ctx.Err() != nil {
			return
		}
		m.remove(k)
		m.failures = append(m.failures, fmt.Errorf("%v failed\n%s", k, messageOf(err)))
	}
}

// reconcileUntilFailure gives each controller one object at a time, until all queues are empty or one has failed.
func (m *controllerManager) reconcileUntilFailure(thread *starlark.Thread) (failed *controller, _ error) {
	calls := map[cluster.Ref]int{}
	allowed := maxNewObjects
	for first, worked := true, true; worked; first = false {
		worked = false
		for _, k := range slices.Clone(m.controllers) {
			ref, found, err := k.next()
			if err != nil {
				return k, err
			}
			if first {
				allowed += newPerQueued * len(k.queue.items)
			}
			if !found {
				continue
			}
			calls[ref]++
			if calls[ref] > maxReconciles {
				return k, fmt.Errorf("it has changed %s %d times at one instant; write only what differs", ref.Name, maxReconciles)
			}
			if len(calls) > allowed {
				return k, fmt.Errorf("new objects keep coming, %d at one instant; does each call cause another, such as %s?",
					allowed, ref.Name)
			}
			if err := k.reconcile(thread, ref); err != nil {
				return k, err
			}
			worked = true
		}
	}
	return nil, nil
}

// nextRequeue is the first time to come at which a controller has asked to be called again, or zero.
func (m *controllerManager) nextRequeue() (next time.Time) {
	for _, k := range m.controllers {
		if at := k.queue.nextAfter(k.client.Now()); !at.IsZero() && (next.IsZero() || at.Before(next)) {
			next = at
		}
	}
	return next
}
