package core

import (
	"context"
	"errors"

	"github.com/starkube/starkube/cluster/internal/sim/task"
)

var errCannotSuspend = errors.New("waiting for a webhook is not simulated for the cluster's own writes outside controllers")

// allowSuspension lets writes wait for webhooks that block.
func (c *Cluster) allowSuspension() {
	admission := c.parts.API.Admission
	admission.Suspend = c.suspend
	c.parts.Loop.MaySuspend = admission.MayBlock
}

// suspend is the admission chain's Suspend. It is called, and returns, with the lock held.
func (c *Cluster) suspend(ctx context.Context, call func(*task.Task)) error {
	tasks := c.parts.Tasks
	switch running := tasks.Running(); {
	case ctx != nil:
		return c.suspendClient(ctx, call)
	case c.parts.Loop.Suspend(tasks, call):
		return nil
	case running != nil && !running.IsOutside(): // an add-on's program, which writes as controllers do
		call(running)
		return nil
	}
	return errCannotSuspend
}

func (c *Cluster) suspendClient(ctx context.Context, call func(*task.Task)) error {
	if c.closed {
		return ErrClosed
	}
	t := c.parts.Tasks.Go(call)
	c.lock.Unlock()
	err := c.Await(ctx, func(*Parts) bool { return t.Done() })
	c.lock.Lock()
	if err != nil {
		t.Kill()
	}
	return err
}
