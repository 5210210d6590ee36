package admission

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apiserver/pkg/admission"
	webhookerrors "k8s.io/apiserver/pkg/admission/plugin/webhook/errors"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/kinds/expression"
	"github.com/starkube/starkube/cluster/internal/api/webhook"
)

// registered is a webhook of a configuration.
type registered struct {
	registrationv1.ValidatingWebhook
	configuration types.UID
	// reinvocable is a mutating webhook's wish to see what later ones have changed.
	reinvocable bool
}

// registry holds the webhooks in the order in which they are called: by the name of their configuration, then as listed.
type registry struct {
	mutating, validating []*registered
	// guarded caches Guards.
	guarded map[guardedKey]bool
}

type guardedKey struct {
	resource    schema.GroupResource
	subresource string
}

// webhooks returns the registry, which is built again after any change to a configuration.
func (c *Chain) webhooks() *registry {
	if c.registry != nil {
		return c.registry
	}
	all := &registry{guarded: map[guardedKey]bool{}}
	for _, configuration := range list[*registrationv1.MutatingWebhookConfiguration](c, kinds.MutatingWebhookConfiguration, "") {
		for _, hook := range configuration.Webhooks {
			all.mutating = append(all.mutating, &registered{
				ValidatingWebhook: kinds.CommonToWebhooks(hook),
				configuration:     configuration.UID,
				reinvocable:       *hook.ReinvocationPolicy == registrationv1.IfNeededReinvocationPolicy,
			})
		}
	}
	for _, configuration := range list[*registrationv1.ValidatingWebhookConfiguration](c, kinds.ValidatingWebhookConfiguration, "") {
		for _, hook := range configuration.Webhooks {
			all.validating = append(all.validating, &registered{ValidatingWebhook: hook, configuration: configuration.UID})
		}
	}
	c.registry = all
	return all
}

// HasWebhooks reports whether any are configured.
func (c *Chain) HasWebhooks() bool {
	return len(c.webhooks().mutating)+len(c.webhooks().validating) > 0
}

// Guards reports whether any webhook's rules name a kind's objects, or a subresource of them, in any version.
func (c *Chain) Guards(kind *kinds.Kind, subresource string) bool {
	if !c.HasWebhooks() {
		return false
	}
	all, key := c.webhooks(), guardedKey{resource: kind.Resource(), subresource: subresource}
	guarded, known := all.guarded[key]
	if known {
		return guarded
	}
	for _, hook := range slices.Concat(all.mutating, all.validating) {
		for _, rule := range hook.Rules {
			rule.Operations = []registrationv1.OperationType{registrationv1.OperationAll}
			rule.APIVersions = []string{"*"}
			rule.Scope = nil
			guarded = guarded || matchesRule(rule, kind, "", subresource, admission.Update)
		}
	}
	all.guarded[key] = guarded
	return guarded
}

// callMutatingWebhooks calls them one after another. If any has changed the object, the built-in plugins run again, and
// then once more each reinvocable webhook that has not seen the object as it is by its turn.
func (c *Chain) callMutatingWebhooks(r *Request) error {
	hooks := c.webhooks().mutating
	if len(hooks) == 0 {
		return nil
	}
	v := c.newReview(r)
	if v == nil {
		return nil
	}
	// outdated holds the reinvocable webhooks that have been called, and says whether the object has changed since.
	outdated := map[*registered]bool{}
	anyChange := false
	noteChange := func() {
		anyChange = true
		for hook := range maps.Keys(outdated) {
			outdated[hook] = true
		}
	}
	round := func(isDue func(*registered) bool) error {
		for _, hook := range hooks {
			if !isDue(hook) {
				continue
			}
			called, changed, err := v.mutate(hook)
			if err != nil {
				return err
			}
			if changed {
				noteChange()
			}
			if called && hook.reinvocable {
				outdated[hook] = false
			}
		}
		return nil
	}
	if err := round(func(*registered) bool { return true }); err != nil || !anyChange {
		return err
	}
	if r.Body == nil {
		before := r.Object.DeepCopyObject()
		if err := c.applyPlugins(r); err != nil {
			return err
		}
		if !equality.Semantic.DeepEqual(before, r.Object) {
			noteChange()
		}
	}
	return round(func(hook *registered) bool { return outdated[hook] })
}

// mutate calls a mutating webhook, if the request is one that it asks to see, and applies its patch.
func (v *review) mutate(hook *registered) (called, changed bool, _ error) {
	in, err := v.invocationOf(hook)
	if in == nil {
		return false, false, err
	}
	in.mutating = true
	if err := v.call(in); err != nil {
		return true, false, err
	}
	if err := v.verdict(in); err != nil || in.err != nil || len(in.response.Patch) == 0 {
		return true, false, err
	}
	patch, err := jsonpatch.DecodePatch(in.response.Patch)
	switch patchType := in.response.PatchType; {
	case err != nil:
		return true, false, in.failure(fmt.Errorf("received undecodable patch in webhook response: %w", err))
	case len(patch) == 0:
		return true, false, nil
	case in.view.object == nil:
		return true, false, apierrors.NewInternalError(fmt.Errorf(
			"admission webhook %q attempted to modify the object, which is not supported for this operation", hook.Name))
	case patchType != nil && *patchType != admissionv1.PatchTypeJSONPatch:
		return true, false, in.failure(fmt.Errorf("unsupported patch type %q", *patchType))
	}
	changed, err = in.view.apply(patch)
	if err != nil && !apierrors.IsBadRequest(err) {
		err = apierrors.NewInternalError(err)
	}
	return true, changed, err
}

// callValidatingWebhooks calls them all at once. The first in order that refuses gives the error.
func (c *Chain) callValidatingWebhooks(r *Request) (refusal error) {
	hooks := c.webhooks().validating
	if len(hooks) == 0 {
		return nil
	}
	v := c.newReview(r)
	if v == nil {
		return nil
	}
	var invocations []*invocation
	for _, hook := range hooks {
		in, err := v.invocationOf(hook)
		if err != nil {
			return err
		}
		if in != nil {
			invocations = append(invocations, in)
		}
	}
	if err := v.call(invocations...); err != nil {
		return err
	}
	for _, in := range invocations {
		refusal = cmp.Or(refusal, v.verdict(in))
	}
	return refusal
}

// invocationOf returns nil if the request is not one that the webhook asks to see.
func (v *review) invocationOf(hook *registered) (*invocation, error) {
	kind := v.matchingVersion(*hook.MatchPolicy, func(kind *kinds.Kind) bool {
		return slices.ContainsFunc(hook.Rules, func(rule registrationv1.RuleWithOperations) bool { return v.matchesRule(rule, kind) })
	})
	if kind == nil || !v.selectedBy(hook.NamespaceSelector, hook.ObjectSelector) {
		return nil, nil
	}
	shown, err := v.as(kind)
	if webhook.IsAssumed(err) && v.isAssumed(hook) {
		shown, err = v.as(v.Kind) // nobody will read it, so it needs no conversion
	}
	if err != nil {
		return nil, apierrors.NewInternalError(err)
	}
	applies, err := shown.matchesConditionsOf(hook)
	if err != nil && *hook.FailurePolicy == registrationv1.Fail {
		return nil, v.forbid(err)
	}
	if !applies {
		return nil, nil
	}
	return &invocation{hook: hook.ValidatingWebhook, view: shown}, nil
}

func (c *Chain) isAssumed(hook *registered) bool {
	_, err := c.Webhooks.Route(hook.ClientConfig)
	return webhook.IsAssumed(err)
}

// verdict passes a webhook's warnings on, and returns its refusal or the failure of its call.
func (v *review) verdict(in *invocation) error {
	if in.err != nil {
		return in.failure(in.err)
	}
	for _, warning := range in.response.Warnings {
		if v.Warn != nil {
			v.Warn(warning)
		}
	}
	if in.response.Allowed {
		return nil
	}
	return webhookerrors.ToStatusErr(in.hook.Name, in.response.Result)
}

// failure applies the failure policy.
func (in *invocation) failure(cause error) error {
	if *in.hook.FailurePolicy == registrationv1.Ignore {
		return nil
	}
	return apierrors.NewInternalError(fmt.Errorf("failed calling webhook %q: %w", in.hook.Name, cause))
}

func (v *view) matchesConditionsOf(hook *registered) (bool, error) {
	if len(hook.MatchConditions) == 0 {
		return true, nil
	}
	if v.programs[hook.configuration] == nil {
		v.programs[hook.configuration] = map[string]*program{}
	}
	programs := v.programs[hook.configuration]
	if programs[hook.Name] == nil {
		programs[hook.Name] = &program{conditions: compileMatchConditions(expression.NewScope(false), hook.MatchConditions)}
	}
	return v.matchesConditions(programs[hook.Name].conditions, nil)
}

// apply changes the request's object in place, since the caller holds it too.
func (v *view) apply(patch jsonpatch.Patch) (changed bool, _ error) {
	data, err := json.Marshal(v.object)
	if err != nil {
		return false, err
	}
	data, err = patch.Apply(data)
	if err != nil {
		return false, err
	}
	patched := reflect.New(reflect.TypeOf(v.object).Elem()).Interface().(runtime.Object)
	if err := utiljson.Unmarshal(data, patched); err != nil {
		return false, err
	}
	patched.GetObjectKind().SetGroupVersionKind(v.object.GetObjectKind().GroupVersionKind())
	if equality.Semantic.DeepEqual(patched, v.object) {
		return false, nil
	}
	target := v.Body
	if target == nil {
		v.kind.Default(patched.(kinds.Object))
		converted, err := v.Convert(v.Context, patched.(kinds.Object), v.kind, v.Kind)
		if err != nil {
			return false, err
		}
		v.Kind.Default(converted)
		if namespace := converted.GetNamespace(); namespace != "" && v.Kind.Namespaced && namespace != v.Object.GetNamespace() {
			return false, apierrors.NewBadRequest("the namespace of the provided object does not match the namespace sent on the request")
		}
		converted.SetNamespace(v.Object.GetNamespace())
		target, patched = v.Object, converted
	}
	reflect.ValueOf(target).Elem().Set(reflect.ValueOf(patched).Elem())
	return true, nil
}
