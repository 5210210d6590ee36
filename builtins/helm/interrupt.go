package helm

import (
	"context"
	"fmt"
	"runtime"
	"time"

	"helm.sh/helm/v4/pkg/release/common"
)

// interruption is what install and upgrade do about SIGINT and SIGTERM: they record the release as failed, and undo it
// if they were asked to. Any other command, and any other signal, stops dead and leaves its release pending.
type interruption struct {
	// signal ends when one arrives.
	signal context.Context
	// name is the first argument, which Helm takes for the release's name in its message.
	name      string
	announced bool
	// cancel tells the library.
	cancel func()
}

// catchInterrupts returns the context for the library's action.
func (r *run) catchInterrupts(name string) context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	r.interruption = &interruption{signal: r.ctx, name: name, cancel: cancel}
	if r.CatchInterrupts != nil {
		r.interruption.signal = r.CatchInterrupts()
	}
	return ctx
}

// pause lets time pass until an object changes, for at most limit.
func (r *run) pause(limit time.Duration) (err error) {
	ctx, in := r.ctx, r.interruption
	if in != nil && in.signal.Err() == nil {
		ctx = in.signal
	}
	r.block(func() { _, err = r.cluster.AwaitChange(ctx, limit) })
	if in == nil || in.signal.Err() == nil {
		if r.ctx.Err() != nil {
			r.stopClients()
		}
		return err
	}
	if !in.announced {
		in.announced = true
		fmt.Fprintf(r.Stdout, "Release %s has been cancelled.\n", in.name)
	}
	if r.isReleasing() {
		// The library abandons the goroutine that is waiting here, and fails the release on another.
		in.cancel()
		runtime.Goexit()
	}
	if ctx == in.signal && r.ctx.Err() == nil {
		return nil // an undoing goes on
	}
	return err
}

// isReleasing holds from the first record of a new revision until its success or failure.
func (r *run) isReleasing() bool {
	if r.created == nil {
		return false
	}
	status := r.created.Info.Status
	return status == common.StatusPendingInstall || status == common.StatusPendingUpgrade
}
