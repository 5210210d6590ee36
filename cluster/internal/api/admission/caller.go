package admission

import (
	"errors"
	"fmt"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	admissionv1beta1 "k8s.io/api/admission/v1beta1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/webhook"
)

// A WebhookCaller answers for some of the webhooks that configurations name, such as those behind an add-on's pods.
type WebhookCaller struct {
	// Find returns the webhook behind a Service that exists, or nil if it is not this caller's.
	Find func(config registrationv1.WebhookClientConfig) Webhook
}

// A Webhook answers a request, whose objects are in their Object fields and must not be changed. An error is a failed
// call, to which the failure policy applies. It runs in the middle of the write, and may only read.
type Webhook func(request *admissionv1.AdmissionRequest) (*admissionv1.AdmissionResponse, error)

// AddWebhookCaller adds a caller. The first that finds a webhook makes the call, and the network is not used.
func (c *Chain) AddWebhookCaller(caller WebhookCaller) { c.callers = append(c.callers, caller) }

// invocation is one call of an admission webhook.
type invocation struct {
	hook     registrationv1.ValidatingWebhook
	mutating bool
	view     *view

	uid types.UID
	// response is set, unless the call has failed with err.
	response *admissionv1.AdmissionResponse
	err      error
}

// call sends the request to webhooks, side by side. An error says that the write cannot go on, whatever their failure
// policies: its client has given up.
func (v *review) call(invocations ...*invocation) error {
	var remote []*invocation
	var calls []*webhook.Call
	for _, in := range invocations {
		if local := v.findLocal(in.hook.ClientConfig); local != nil {
			in.response, in.err = local(in.request())
			continue
		}
		remote = append(remote, in)
		calls = append(calls, v.newCall(in))
	}
	suspended, err := v.Webhooks.Do(v.Context, calls...)
	v.suspended = v.suspended || suspended
	if err != nil {
		return err
	}
	for i, in := range remote {
		in.response, in.err = in.outcome(calls[i])
	}
	return nil
}

func (c *Chain) findLocal(config registrationv1.WebhookClientConfig) Webhook {
	if config.Service == nil {
		return nil
	}
	if _, exists := get[*corev1.Service](c, kinds.Service, config.Service.Namespace, config.Service.Name); !exists {
		return nil
	}
	for _, caller := range c.callers {
		if found := caller.Find(config); found != nil {
			return found
		}
	}
	return nil
}

func (in *invocation) request() *admissionv1.AdmissionRequest {
	request := in.view.admissionRequest()
	request.UID = in.uid
	request.Object.Object = in.view.object
	request.OldObject.Object = in.view.old
	return request
}

func (c *Chain) newCall(in *invocation) *webhook.Call {
	call := &webhook.Call{
		Config:   in.hook.ClientConfig,
		Timeout:  time.Duration(*in.hook.TimeoutSeconds) * time.Second,
		Response: &admissionv1.AdmissionReview{},
	}
	isBeta := webhook.PrefersBeta(in.hook.AdmissionReviewVersions)
	if isBeta {
		call.Response = &admissionv1beta1.AdmissionReview{}
	}
	call.Request = func() runtime.Object {
		in.uid = c.dice.Roll("admission review").UID()
		r := in.request()
		if !isBeta {
			return &admissionv1.AdmissionReview{Request: r}
		}
		return &admissionv1beta1.AdmissionReview{Request: &admissionv1beta1.AdmissionRequest{
			UID: r.UID, Kind: r.Kind, Resource: r.Resource, SubResource: r.SubResource,
			RequestKind: r.RequestKind, RequestResource: r.RequestResource, RequestSubResource: r.RequestSubResource,
			Name: r.Name, Namespace: r.Namespace, Operation: admissionv1beta1.Operation(r.Operation), UserInfo: r.UserInfo,
			Object: r.Object, OldObject: r.OldObject, DryRun: r.DryRun, Options: r.Options,
		}}
	}
	return call
}

// outcome is what a call that has ended comes to. A server that is only assumed allows the request.
func (in *invocation) outcome(call *webhook.Call) (*admissionv1.AdmissionResponse, error) {
	if assumed, ok := errors.AsType[*webhook.Assumed](call.Err); ok {
		text := "validating webhook " + in.hook.Name + " is assumed to allow every request"
		if in.mutating {
			text = "mutating webhook " + in.hook.Name + " is assumed to allow every request, and to change nothing"
		}
		return &admissionv1.AdmissionResponse{Allowed: true}, assumed.Record(text)
	}
	if errors.Is(call.Err, webhook.ErrBadBundle) {
		return nil, fmt.Errorf("could not get REST client: %w", webhook.ErrBadBundle)
	}
	if call.Err != nil {
		return nil, fmt.Errorf("failed to call webhook: %w", call.Err)
	}
	response, err := in.verify(call.Response)
	if err != nil {
		return nil, fmt.Errorf("received invalid webhook response: %w", err)
	}
	return response, nil
}

var errNoResponse = errors.New("webhook response was absent")

// verify returns the response in a review. That of v1beta1 is taken as it comes.
func (in *invocation) verify(answer runtime.Object) (*admissionv1.AdmissionResponse, error) {
	if beta, ok := answer.(*admissionv1beta1.AdmissionReview); ok {
		r := beta.Response
		if r == nil {
			return nil, errNoResponse
		}
		return &admissionv1.AdmissionResponse{Allowed: r.Allowed, Result: r.Result, Patch: r.Patch, Warnings: r.Warnings}, nil
	}
	review := answer.(*admissionv1.AdmissionReview)
	r, want := review.Response, admissionv1.SchemeGroupVersion.WithKind("AdmissionReview")
	switch {
	case r == nil:
		return nil, errNoResponse
	case r.UID != in.uid:
		return nil, fmt.Errorf("expected response.uid=%q, got %q", in.uid, r.UID)
	case review.GroupVersionKind() != want:
		return nil, fmt.Errorf("expected webhook response of %v, got %v", want, review.GroupVersionKind())
	case !in.mutating && len(r.Patch) > 0:
		return nil, errors.New("validating webhook may not return response.patch")
	case !in.mutating && r.PatchType != nil:
		return nil, errors.New("validating webhook may not return response.patchType")
	case len(r.Patch) > 0 && r.PatchType == nil:
		return nil, errors.New("webhook returned response.patch but not response.patchType")
	case len(r.Patch) == 0 && r.PatchType != nil:
		return nil, errors.New("webhook returned response.patchType but not response.patch")
	case r.PatchType != nil && *r.PatchType == "":
		return nil, errors.New(`webhook returned invalid response.patchType of ""`)
	}
	return r, nil
}

// recheckAfterSuspension refuses a write that can no longer be stored, because of what happened while it was suspended.
func (c *Chain) recheckAfterSuspension(r *Request) error {
	if !r.suspended {
		return nil
	}
	return c.run(r, (*Chain).requireActiveDefinition, (*Chain).requireActiveNamespace, (*Chain).recheckAllocation)
}
