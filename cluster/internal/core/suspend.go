package core

import (
	"context"
	"errors"

	"github.com/starkube/starkube/cluster/internal/sim/task"
)

var errCannotSuspend = errors.New("waiting for a webhook is not simulated for the cluster's own writes outside controllers")

// connectWebhooks lets requests reach webhooks, and wait for them.
func (c *Cluster) connectWebhooks() {
	client := c.parts.API.Webhooks
	client.Tasks = c.parts.Tasks
	client.Route = c.routeWebhook
	client.Suspend = c.suspend
	client.Unlocked = c.unlocked
	c.parts.Loop.MaySuspend = c.parts.API.MayBlock
}

func (c *Cluster) unlocked(call func()) {
	c.lock.Unlock()
	defer c.lock.Lock()
	call()
}

// suspend is the webhook client's Suspend. It is called, and returns, with the lock held.
func (c *Cluster) suspend(ctx context.Context, call func(*task.Task)) error {
	tasks := c.parts.Tasks
	switch running := tasks.Running(); {
	case ctx != nil:
		return c.suspendClient(ctx, call)
	case c.parts.Loop.Suspend(tasks, call):
		return nil
	case running == nil: // such as the writes of adding a node
		return c.suspendClient(context.Background(), call)
	case !running.IsOutside(): // an add-on's program, which writes as controllers do
		call(running)
		return nil
	}
	return errCannotSuspend
}

func (c *Cluster) suspendClient(ctx context.Context, call func(*task.Task)) (err error) {
	if c.closed {
		return ErrClosed
	}
	t := c.parts.Tasks.Go(call)
	c.unlocked(func() { err = c.Await(ctx, func(*Parts) bool { return t.Done() }) })
	if err != nil {
		t.Kill()
	}
	return err
}
