package admission

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"slices"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/kinds/expression"
)

func (c *Chain) callMutatingWebhooks(r *Request) error {
	configurations := list[*registrationv1.MutatingWebhookConfiguration](c, kinds.MutatingWebhookConfiguration, "")
	for _, configuration := range configurations {
		for _, hook := range configuration.Webhooks {
			patch, err := c.callIfMatching(r, configuration.UID, kinds.CommonToWebhooks(hook))
			if err != nil {
				return err
			}
			if len(patch) > 0 && !r.deletion {
				if err := r.apply(patch); err != nil {
					return apierrors.NewInternalError(err)
				}
			}
		}
	}
	return nil
}

func (c *Chain) callValidatingWebhooks(r *Request) error {
	configurations := list[*registrationv1.ValidatingWebhookConfiguration](c, kinds.ValidatingWebhookConfiguration, "")
	for _, configuration := range configurations {
		for _, hook := range configuration.Webhooks {
			if _, err := c.callIfMatching(r, configuration.UID, hook); err != nil {
				return err
			}
		}
	}
	return nil
}

// callIfMatching calls a webhook if the request is one that it asks to see, and returns its patch or its refusal.
func (c *Chain) callIfMatching(
	r *Request, configuration types.UID, hook registrationv1.ValidatingWebhook,
) (patch []byte, err error) {
	v := c.newReview(r)
	if v == nil || !slices.ContainsFunc(hook.Rules, v.matchesRule) || !v.selectedBy(hook.NamespaceSelector, hook.ObjectSelector) {
		return nil, nil
	}
	failClosed := *hook.FailurePolicy == registrationv1.Fail
	applies, err := v.matchesConditionsOf(configuration, hook)
	if err != nil && failClosed {
		return nil, r.forbid(err)
	}
	if !applies {
		return nil, nil
	}
	response, err := v.call(hook)
	if r.suspended && r.Context != nil && r.Context.Err() != nil {
		return nil, r.Context.Err() // the client has given up, so not even the failure policy Ignore lets its write through
	}
	if err != nil && failClosed {
		return nil, apierrors.NewInternalError(fmt.Errorf("failed calling webhook %q: failed to call webhook: %w",
			hook.Name, err))
	}
	if err != nil {
		return nil, nil //nolint:nilerr // the failure policy is Ignore
	}
	for _, warning := range response.Warnings {
		if r.Warn != nil {
			r.Warn(warning)
		}
	}
	if response.Allowed {
		return response.Patch, nil
	}
	status := ptr.Deref(response.Result, metav1.Status{})
	status.Status = metav1.StatusFailure
	status.Code = max(status.Code, http.StatusBadRequest)
	status.Message = fmt.Sprintf("admission webhook %q denied the request: %s",
		hook.Name, cmp.Or(status.Message, string(status.Reason)))
	return nil, &apierrors.StatusError{ErrStatus: status}
}

func (v *review) matchesConditionsOf(configuration types.UID, hook registrationv1.ValidatingWebhook) (bool, error) {
	if len(hook.MatchConditions) == 0 {
		return true, nil
	}
	if v.programs[configuration] == nil {
		v.programs[configuration] = map[string]*program{}
	}
	if v.programs[configuration][hook.Name] == nil {
		v.programs[configuration][hook.Name] = &program{conditions: compileMatchConditions(expression.NewScope(false),
			hook.MatchConditions)}
	}
	return v.matchesConditions(v.programs[configuration][hook.Name].conditions, nil)
}

// apply changes the request's object in place, since the caller holds it too.
func (r *Request) apply(patch []byte) error {
	operations, err := jsonpatch.DecodePatch(patch)
	if err != nil {
		return err
	}
	data, err := json.Marshal(r.Object)
	if err != nil {
		return err
	}
	data, err = operations.Apply(data)
	if err != nil {
		return err
	}
	patched := r.Kind.New()
	if err := utiljson.Unmarshal(data, patched); err != nil {
		return err
	}
	r.Kind.Default(patched)
	reflect.ValueOf(r.Object).Elem().Set(reflect.ValueOf(patched).Elem())
	return nil
}
