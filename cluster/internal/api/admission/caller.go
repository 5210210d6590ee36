package admission

import (
	"errors"
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/sim/task"
)

// A WebhookCaller reaches some of the webhooks that configurations name, such as those behind an add-on's pods.
type WebhookCaller struct {
	// Find returns the webhook at that Service or URL, or nil if it is not this caller's. It must neither write nor block.
	Find func(config registrationv1.WebhookClientConfig) Webhook
	// MayBlock says that its webhooks may wait or use the API, so that a write is suspended while they answer.
	MayBlock bool
}

// A Webhook answers a request, whose objects are in their Object fields and must not be changed. An error is a failed
// call, to which the failure policy applies.
//
// If its caller may block, it runs on the task t: it can sleep, and with [task.Task.Outside] release the cluster's lock
// to use the API. Otherwise t is nil and it runs in the middle of the write, where it may only read.
type Webhook func(t *task.Task, request *admissionv1.AdmissionRequest) (*admissionv1.AdmissionResponse, error)

// AddWebhookCaller adds a caller. The first that finds a webhook makes the call.
func (c *Chain) AddWebhookCaller(caller WebhookCaller) { c.callers = append(c.callers, caller) }

// MayBlock reports whether a write that starts now could be suspended.
func (c *Chain) MayBlock() bool {
	if !slices.ContainsFunc(c.callers, func(caller WebhookCaller) bool { return caller.MayBlock }) {
		return false
	}
	return c.HasMutatingWebhooks() || c.store.Table(kinds.ValidatingWebhookConfiguration.Resource()).Len() > 0
}

// call sends the request to a webhook, and fails as a real server's HTTP client does.
func (v *review) call(hook registrationv1.ValidatingWebhook) (*admissionv1.AdmissionResponse, error) {
	response, err := v.dial(hook.ClientConfig)
	if err == nil {
		return response, nil
	}
	url := ptr.Deref(hook.ClientConfig.URL, "")
	if ref := hook.ClientConfig.Service; ref != nil {
		url = fmt.Sprintf("https://%s.%s.svc:%d%s", ref.Name, ref.Namespace, *ref.Port, ptr.Deref(ref.Path, "/"))
	}
	return nil, fmt.Errorf(`Post "%s?timeout=%ds": %w`, url, *hook.TimeoutSeconds, err)
}

// dial finds the caller that reaches a webhook, and has it make the call.
func (v *review) dial(config registrationv1.WebhookClientConfig) (*admissionv1.AdmissionResponse, error) {
	unreachable := errors.New("calling a webhook outside the cluster is not simulated")
	if ref := config.Service; ref != nil {
		service, ok := get[*corev1.Service](v.Chain, kinds.Service, ref.Namespace, ref.Name)
		if !ok {
			return nil, fmt.Errorf("service %q not found", ref.Name)
		}
		if !slices.ContainsFunc(service.Spec.Ports, func(port corev1.ServicePort) bool { return port.Port == *ref.Port }) {
			return nil, fmt.Errorf("no service port %d found for service %q", *ref.Port, ref.Name)
		}
		unreachable = fmt.Errorf("dial tcp %s:%d: connect: connection refused", service.Spec.ClusterIP, *ref.Port)
	}
	for _, caller := range v.callers {
		if webhook := caller.Find(config); webhook != nil {
			return v.send(webhook, caller.MayBlock)
		}
	}
	return nil, unreachable
}

func (v *review) send(webhook Webhook, mayBlock bool) (*admissionv1.AdmissionResponse, error) {
	request := v.admissionRequest()
	request.Object.Object = v.attributes.GetObject()
	request.OldObject.Object = v.attributes.GetOldObject()
	if !mayBlock {
		return webhook(nil, request)
	}
	v.suspended = true
	var response *admissionv1.AdmissionResponse
	var failure error
	if err := v.Suspend(v.Context, func(t *task.Task) { response, failure = webhook(t, request) }); err != nil {
		return nil, err
	}
	return response, failure
}

// recheckAfterSuspension refuses a write that can no longer be stored, because of what happened while it was suspended.
func (c *Chain) recheckAfterSuspension(r *Request) error {
	if !r.suspended {
		return nil
	}
	return c.run(r, (*Chain).requireActiveDefinition, (*Chain).requireActiveNamespace, (*Chain).recheckAllocation)
}
