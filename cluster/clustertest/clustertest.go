// Package clustertest gives Go tests a cluster, in place of envtest: no binaries and no socket, and pods that run.
//
// In a [testing/synctest] bubble, the cluster and your controllers share one virtual clock. [Flaky] puts faults on a
// client's connection, and [Explore] looks for those that an operator does not recover from.
package clustertest

import (
	"context"
	"sync"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/cluster/httpapi"
	"github.com/starkube/starkube/cluster/internal/core"
)

// New returns a cluster that is closed with the test, and the administrator's configuration for client-go or
// controller-runtime. Its clock starts at the real time and follows the wall clock; [cluster.Cluster.Settle] and
// [cluster.Cluster.Advance] jump it. It calls webhooks whose URL is on loopback.
//
// In a [testing/synctest] bubble the cluster keeps the bubble's time, so Advance and [time.Sleep] both fire the timers of
// the cluster and of your controllers. The configuration then lets writes and watch events through one at a time, each
// after a microsecond, which makes a test repeatable. Wait for them with Settle, not with synctest.Wait.
func New(t testing.TB, options ...cluster.Option) (*cluster.Cluster, *rest.Config) {
	t.Helper()
	defaults := []cluster.Option{cluster.WithStartTime(time.Now()), cluster.WithLoopbackWebhooks()}
	c, err := cluster.New(append(defaults, options...)...)
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	core.Of(c).CountWallClockFollower(1) // so that controllers lag even if the first write comes before the goroutine starts
	var following sync.WaitGroup
	config := httpapi.Config(c)
	if inBubble() {
		time.Sleep(time.Until(c.Now())) // an option may have set a later start
		core.Of(c).JoinBubble()
		config.Transport = &orderedTransport{next: config.Transport}
		following.Go(func() { followBubble(ctx, t, c) })
		// A bubble's clock stops with its test, and a request that was under way would then never return.
		t.Cleanup(func() { time.Sleep(time.Minute) })
	} else {
		following.Go(func() { c.FollowWallClock(ctx, 1) })
	}
	t.Cleanup(func() {
		stop()
		following.Wait()
		c.Close()
	})
	return c, config
}
