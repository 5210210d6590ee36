// Package webhook is the API server's client for admission and conversion webhooks.
//
// A call is routed first, which never blocks. Many calls end there: the Service is missing, nothing listens, or the
// server is only assumed. Only a call that reaches code, or has to time out, suspends the request that needs it.
package webhook

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	admissionv1beta1 "k8s.io/api/admission/v1beta1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsv1beta1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/sim/clock"
	"github.com/starkube/starkube/cluster/internal/sim/task"
)

// maxInFlight ends a webhook that sets itself off again and again, since no time passes for its timeout to do that.
const maxInFlight = 200

// Client makes the calls of one cluster. Its methods need the cluster's lock.
type Client struct {
	Tasks *task.Scheduler
	Clock *clock.Clock
	// Route finds the way to a webhook. It must neither write nor block.
	Route func(registrationv1.WebhookClientConfig) (Route, error)
	// Suspend runs call on a task and returns once it has ended, while the rest of the cluster goes on.
	//
	// A client waits with ctx as it does for any other call, so its request can move the clock. For a controller ctx is
	// nil, and its reconciler stops where it is, like a real controller with one worker: it reconciles no other key
	// until the webhook has answered.
	Suspend func(ctx context.Context, call func(*task.Task)) error
	// Unlocked runs a client's call with the cluster's lock released.
	Unlocked func(call func())

	inFlight int
}

// Route is the way to a webhook's server.
type Route struct {
	// Transport sends the request. Inside the cluster it runs on a task of its own, and may block in virtual time.
	Transport http.RoundTripper
	// Outside says that the server is real code, which is called with the lock released and timed by the wall clock.
	Outside bool
}

// Assumed is the error of a route that ends at a server of which nothing is known.
type Assumed struct {
	// Record notes what the server is taken to do. It fails if the cluster makes no assumptions.
	Record func(text string) error
	// Image is the image that the server runs.
	Image string
}

func (a *Assumed) Error() string { return "image " + a.Image + " has no model" }

// IsAssumed reports whether an error holds an [Assumed].
func IsAssumed(err error) bool { return errors.As(err, new(*Assumed)) }

// ErrBadBundle is the error of a route whose CA bundle holds no certificate.
var ErrBadBundle = errors.New("unable to load root certificates: unable to parse bytes as PEM block")

// Call is one review on its way to a webhook.
type Call struct {
	Config  registrationv1.WebhookClientConfig
	Timeout time.Duration
	// Request builds the review. It is not called unless there is a server to read it.
	Request func() runtime.Object
	// Response is filled in, unless the call ends with Err.
	Response runtime.Object
	Err      error

	route Route
}

// Do makes calls side by side, and returns when all have ended. It reports whether the cluster went on meanwhile.
// An error means that the caller has given up, or cannot wait.
func (c *Client) Do(ctx context.Context, calls ...*Call) (suspended bool, err error) {
	var inside, outside []*Call
	for _, call := range calls {
		var err error
		call.route, err = c.Route(call.Config)
		switch {
		case err != nil:
			call.fail(err)
		case call.route.Outside:
			outside = append(outside, call)
		case c.inFlight >= maxInFlight:
			call.fail(fmt.Errorf("starkube: %d calls of webhooks are open; does one set itself off?", maxInFlight))
		default:
			inside = append(inside, call)
		}
	}
	if len(outside) > 0 {
		err = c.callOutside(ctx, outside)
	}
	if len(inside) > 0 && err == nil {
		err = c.Suspend(ctx, func(t *task.Task) { c.callInside(t, inside) })
	}
	suspended = len(inside)+len(outside) > 0
	if suspended && ctx != nil && ctx.Err() != nil {
		err = ctx.Err()
	}
	return suspended, err
}

// callInside gives each call a task. One that times out is left to run on, as a real server's handler would.
func (c *Client) callInside(t *task.Task, calls []*Call) {
	start := c.Clock.Now()
	var answered task.Signal
	results := make([]error, len(calls))
	done := make([]bool, len(calls))
	for i, call := range calls {
		request := call.Request()
		c.inFlight++
		c.Tasks.Go(func(*task.Task) {
			defer answered.Broadcast()
			results[i] = call.post(context.Background(), request)
			done[i] = c.Clock.Now().Before(start.Add(call.Timeout))
		})
	}
	for i, call := range calls {
		deadline := start.Add(call.Timeout)
		for !done[i] && c.Clock.Now().Before(deadline) && !t.Killed() {
			_ = answered.Wait(t, deadline)
		}
		c.inFlight--
		call.Err = results[i]
		if !done[i] {
			call.fail(context.DeadlineExceeded)
		}
	}
}

// callOutside holds no task's turn for a client, so that the webhook's own requests can wait for others.
func (c *Client) callOutside(ctx context.Context, calls []*Call) error {
	requests := make([]runtime.Object, len(calls))
	for i, call := range calls {
		requests[i] = call.Request()
	}
	postAll := func(ctx context.Context) {
		for i, call := range calls {
			limited, cancel := context.WithTimeout(ctx, call.Timeout)
			call.Err = call.post(limited, requests[i])
			cancel()
		}
	}
	if ctx != nil {
		c.Unlocked(func() { postAll(ctx) })
		return nil
	}
	return c.Suspend(ctx, func(t *task.Task) { t.Outside(func() { postAll(t.Context(context.Background())) }) })
}

func (call *Call) address() *url.URL {
	if ref := call.Config.Service; ref != nil {
		return &url.URL{Scheme: "https", Host: fmt.Sprintf("%s.%s.svc:%d", ref.Name, ref.Namespace, *ref.Port), Path: ptr.Deref(ref.Path, "")}
	}
	address, _ := url.Parse(*call.Config.URL) // validation has parsed it
	return address
}

// fail ends a call with the error that an HTTP client would give.
func (call *Call) fail(cause error) {
	address := call.address()
	if address.Path == "" {
		address.Path = "/"
	}
	address.RawQuery = "timeout=" + call.Timeout.String()
	call.Err = &url.Error{Op: "Post", URL: address.String(), Err: cause}
}

// codec reads any reply as JSON, whatever its content type.
var codec = sync.OnceValue(func() runtime.NegotiatedSerializer {
	scheme := runtime.NewScheme()
	scheme.AddKnownTypes(admissionv1.SchemeGroupVersion, &admissionv1.AdmissionReview{})
	scheme.AddKnownTypes(admissionv1beta1.SchemeGroupVersion, &admissionv1beta1.AdmissionReview{})
	scheme.AddKnownTypes(apiextensionsv1.SchemeGroupVersion, &apiextensionsv1.ConversionReview{})
	scheme.AddKnownTypes(apiextensionsv1beta1.SchemeGroupVersion, &apiextensionsv1beta1.ConversionReview{})
	metav1.AddToGroupVersion(scheme, admissionv1.SchemeGroupVersion) // for Status
	legacy := serializer.NewCodecFactory(scheme).LegacyCodec(admissionv1.SchemeGroupVersion, admissionv1beta1.SchemeGroupVersion,
		apiextensionsv1.SchemeGroupVersion, apiextensionsv1beta1.SchemeGroupVersion)
	return serializer.NegotiatedSerializerWrapper(runtime.SerializerInfo{Serializer: legacy})
})

// post uses client-go as the real server does, so that a bad reply gives the same message.
func (call *Call) post(ctx context.Context, request runtime.Object) error {
	address := call.address()
	config := &rest.Config{
		Host:           address.Scheme + "://" + address.Host,
		APIPath:        address.Path,
		ContentConfig:  rest.ContentConfig{NegotiatedSerializer: codec(), ContentType: runtime.ContentTypeJSON},
		QPS:            -1,
		WarningHandler: rest.NoWarnings{},
	}
	client, err := rest.UnversionedRESTClientForConfigAndClient(config, &http.Client{
		Transport:     call.route.Transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	})
	if err != nil {
		return err
	}
	return client.Post().Param("timeout", call.Timeout.String()).SetHeader("User-Agent", "kube-apiserver-admission").
		MaxRetries(0).Body(request).Do(ctx).Into(call.Response)
}
