package core

import (
	"context"
	"time"
)

// bubble ties a cluster to the clock of a testing/synctest bubble. The cluster then never jumps its own clock: the main
// loop sleeps until its next timer, and the bubble jumps to that or to an earlier timer of any other goroutine.
type bubble struct {
	// sleepers holds the timer of each caller who sleeps in the main loop, and when it is due. Zero is never.
	sleepers map[*time.Timer]time.Time
}

// JoinBubble has the cluster keep the time of the caller's bubble. Someone must wait on it from then on.
func (c *Cluster) JoinBubble() {
	c.Locked(func() { c.bubble = &bubble{sleepers: map[*time.Timer]time.Time{}} })
}

// InBubble reports whether JoinBubble has been called.
func (c *Cluster) InBubble() bool {
	c.lock.Lock()
	defer c.lock.Unlock()
	return c.bubble != nil
}

// catchUp brings the clock to the bubble's time and runs what is due. Whoever takes the lock first at an instant does
// so, and the outcome does not depend on who that is.
func (c *Cluster) catchUp() {
	p := &c.parts
	if c.bubble == nil || c.closed || !time.Now().After(p.Clock.Now()) {
		return
	}
	p.Clock.MoveTo(time.Now())
	p.Events.Expire()
	p.Loop.Drain()
	if p.Tasks.Running() != nil {
		return
	}
	c.drivenLive = true
	for p.Tasks.RunNext() {
		p.Loop.Drain()
	}
}

// sleepUntil releases the lock until a time on the bubble's clock, or until the cluster has been used.
func (c *Cluster) sleepUntil(ctx context.Context, due time.Time) {
	timer := time.NewTimer(max(time.Until(due), time.Nanosecond))
	defer timer.Stop()
	if due.IsZero() {
		timer.Stop()
	}
	c.bubble.sleepers[timer] = due
	c.unlocked(func() {
		select {
		case <-timer.C:
		case <-ctx.Done():
		}
	})
	delete(c.bubble.sleepers, timer)
	c.catchUp()
}

// wakeSleepers has them look at the cluster again in a nanosecond. That comes only when every goroutine is blocked, so
// they do not race with the caller.
func (c *Cluster) wakeSleepers() {
	if c.bubble == nil {
		return
	}
	soon := time.Now().Add(time.Nanosecond)
	for timer, due := range c.bubble.sleepers {
		if due.IsZero() || due.After(soon) {
			timer.Reset(time.Nanosecond)
			c.bubble.sleepers[timer] = soon
		}
	}
}
