// Package clustertest gives Go tests a cluster, in place of envtest: no binaries and no socket, and pods that run.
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
	following.Go(func() { c.FollowWallClock(ctx, 1) })
	t.Cleanup(func() {
		stop()
		following.Wait()
		c.Close()
	})
	return c, httpapi.Config(c)
}
