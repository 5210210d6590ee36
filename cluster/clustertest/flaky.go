package clustertest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync"
	"syscall"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/starkube/starkube/cluster/internal/sim/dice"
)

// Flaky returns a copy of config on which a share of the requests and watch events, from 0 to 1, meets a fault.
//
// A request fails with status 500, or is throttled with 429. An update may also conflict, and any write may succeed while
// its reply is lost. A watch lags for up to five seconds, breaks, or expires so that its client must list again.
// Discovery, exec and port-forward are spared.
//
// The seed decides the fate of the nth request with a given verb and path, whatever other requests are made.
func Flaky(config *rest.Config, seed int64, share float64) *rest.Config {
	if !(share >= 0 && share <= 1) {
		panic(fmt.Sprintf("clustertest.Flaky: the share of faults is between 0 and 1, not %v", share))
	}
	chance := &chance{dice: dice.New(seed), share: share}
	config = rest.CopyConfig(config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return flakyTransport{next: next, chance: chance} })
	return config
}

var errInjected = errors.New("injected by clustertest")

// chance is shared by all the clients of one configuration.
type chance struct {
	lock  sync.Mutex
	dice  *dice.Dice
	share float64
}

// roll reports whether there is a fault, and gives a value to choose it by.
func (c *chance) roll(label ...string) (dice.Value, bool) {
	c.lock.Lock()
	defer c.lock.Unlock()
	const steps = 1_000_000
	value := c.dice.Roll(label...)
	return value.Next(), float64(value.Below(steps)) < c.share*steps
}

type flakyTransport struct {
	next   http.RoundTripper
	chance *chance
}

func (f flakyTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	info := describe(r)
	value, isFaulty := f.chance.roll(info.Verb, r.URL.Path)
	if !isFaulty && info.Verb == "watch" {
		return interceptEvents(f.next, r, func(ctx context.Context, _ event) error { return f.disturbEvent(ctx, r.URL.Path) })
	}
	if !isFaulty || info.Verb == "" {
		return f.next.RoundTrip(r)
	}
	faults := []func(*http.Request) (*http.Response, error){
		refuseWith(apierrors.NewInternalError(errInjected)),
		refuseWith(apierrors.NewTooManyRequests("too many requests: "+errInjected.Error(), 1)),
	}
	if isWrite(info) {
		faults = append(faults, f.loseReply)
	}
	if info.Verb == "update" {
		resource := schema.GroupResource{Group: info.APIGroup, Resource: info.Resource}
		faults = append(faults, refuseWith(apierrors.NewConflict(resource, info.Name, errInjected)))
	}
	return faults[value.Below(len(faults))](r)
}

func refuseWith(refusal *apierrors.StatusError) func(*http.Request) (*http.Response, error) {
	return func(r *http.Request) (*http.Response, error) {
		closeBody(r)
		header := http.Header{"Content-Type": {runtime.ContentTypeJSON}}
		if seconds, ok := apierrors.SuggestsClientDelay(refusal); ok {
			header.Set("Retry-After", strconv.Itoa(seconds))
		}
		body, err := json.Marshal(statusOf(refusal))
		if err != nil {
			return nil, err
		}
		code := int(refusal.Status().Code)
		return &http.Response{StatusCode: code, Header: header, Body: io.NopCloser(bytes.NewReader(body)), Request: r}, nil
	}
}

// closeBody is the duty of a transport that does not pass a request on.
func closeBody(r *http.Request) {
	if r.Body != nil {
		_ = r.Body.Close()
	}
}

func (f flakyTransport) loseReply(r *http.Request) (*http.Response, error) {
	response, err := f.next.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	_ = response.Body.Close()
	return nil, fmt.Errorf("%w: %w", errInjected, syscall.ECONNRESET)
}

func (f flakyTransport) disturbEvent(ctx context.Context, path string) error {
	value, isFaulty := f.chance.roll("event", path)
	if !isFaulty {
		return nil
	}
	switch value.Below(3) {
	case 0:
		return io.ErrUnexpectedEOF
	case 1:
		return errExpired
	}
	return pause(ctx, time.Duration(1+value.Next().Below(5000))*time.Millisecond, nil)
}

// pause waits until the time is over, early is closed or ctx ends.
func pause(ctx context.Context, d time.Duration, early <-chan struct{}) error {
	select {
	case <-time.After(d):
	case <-early:
	case <-ctx.Done():
	}
	return ctx.Err()
}
