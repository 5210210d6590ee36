// Package admission holds the rules of a write that depend on other objects in the cluster.
//
// Each rule is a method of [Chain] that does what one of kube-apiserver's admission plugins does. [Chain.Mutate],
// [Chain.Validate] and [Chain.Delete] list them in the order in which they run, and the first error refuses the write.
// Webhooks are reached through the chain's [WebhookCaller]s, and are the only rules that can suspend a write.
package admission

import (
	"cmp"
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/starkube/starkube/cluster/internal/api/access"
	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/quota"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/sim/dice"
	"github.com/starkube/starkube/cluster/internal/sim/task"
)

// Request is a write on its way to the store.
type Request struct {
	// Context is what a client waits with while the write is suspended. It is nil for a controller.
	Context context.Context
	Kind    *kinds.Kind
	// Object is a private copy. On a deletion it is what will be stored if a finalizer holds it.
	Object kinds.Object
	// Old is nil on creation.
	Old         kinds.Object
	Subresource string
	// User is nil for a controller.
	User user.Info
	// Warn may be nil.
	Warn   func(string)
	DryRun bool

	deletion bool
	// suspended says that the cluster has gone on since the write began.
	suspended bool
}

// Chain runs the rules of one cluster.
type Chain struct {
	RBAC   access.RBAC
	Quotas *quota.Ledger
	// Suspend runs call on a task and returns once it has ended, while the rest of the cluster goes on.
	//
	// A client waits with ctx as it does for any other call, so its write can move the clock. For a controller ctx is nil,
	// and its reconciler stops where it is, like a real controller with one worker: it reconciles no other key until the
	// webhook has answered. A write that comes from neither, nor from a task, cannot wait, and the call fails.
	Suspend func(ctx context.Context, call func(*task.Task)) error

	store   *store.Store
	dice    *dice.Dice
	kindOf  func(schema.GroupVersionKind) *kinds.Kind
	callers []WebhookCaller

	servicesByAllocation, defaultPriorities *store.Index
	// programs holds compiled CEL, by the UID of the policy or configuration and the name of the webhook.
	programs map[types.UID]map[string]*program
}

type rule func(*Chain, *Request) error

// New returns the rules for a store. kindOf finds a kind that the cluster serves, or returns nil.
func New(s *store.Store, d *dice.Dice, kindOf func(schema.GroupVersionKind) *kinds.Kind) *Chain {
	c := &Chain{
		RBAC: access.RBAC{Store: s}, Quotas: quota.NewLedger(s), store: s, dice: d, kindOf: kindOf,
		servicesByAllocation: s.Table(kinds.Service.Resource()).Index(allocatedTo),
		defaultPriorities:    s.Table(kinds.PriorityClass.Resource()).Index(isGlobalDefault),
		programs:             map[types.UID]map[string]*program{},
	}
	withCEL := []*kinds.Kind{
		kinds.ValidatingAdmissionPolicy, kinds.ValidatingWebhookConfiguration, kinds.MutatingWebhookConfiguration,
	}
	for _, kind := range withCEL {
		s.Table(kind.Resource()).Observe(func(old, _ store.Object) {
			if old != nil {
				delete(c.programs, old.GetUID())
			}
		})
	}
	return c
}

// Mutate runs after defaulting and before validation, and may change the object.
func (c *Chain) Mutate(r *Request) error {
	return c.run(r,
		(*Chain).authorizeCreation,
		(*Chain).requireActiveDefinition,
		(*Chain).requireActiveNamespace,
		(*Chain).applyDefaultLimits,
		(*Chain).mountServiceAccount,
		(*Chain).taintNewNode,
		(*Chain).resolvePriority,
		(*Chain).addDefaultTolerations,
		(*Chain).defaultStorageClass,
		(*Chain).protectStorage,
		(*Chain).applyRuntimeClass,
		(*Chain).defaultIngressClass,
		(*Chain).setRequester,
		(*Chain).callMutatingWebhooks,
		(*Chain).preventEscalation,
		(*Chain).allocateService,
	)
}

// HasMutatingWebhooks reports whether any are configured. Without them, Mutate treats equal pods alike.
func (c *Chain) HasMutatingWebhooks() bool {
	return c.store.Table(kinds.MutatingWebhookConfiguration.Resource()).Len() > 0
}

// Validate runs last, on an object that is valid in itself.
func (c *Chain) Validate(r *Request) error {
	return c.run(r,
		(*Chain).enforceLimitRanges,
		(*Chain).enforcePodSecurity,
		(*Chain).allowOneDefaultPriority,
		(*Chain).requireExpandableClass,
		(*Chain).checkSigningRequest,
		(*Chain).enforcePolicies,
		(*Chain).callValidatingWebhooks,
		(*Chain).recheckAfterSuspension,
		(*Chain).enforceQuotas,
		(*Chain).warnOfNoEffect,
	)
}

// Delete runs before an object is deleted.
func (c *Chain) Delete(r *Request) error {
	r.deletion = true
	return c.run(r,
		(*Chain).protectSystemNamespaces,
		(*Chain).protectSystemPriorityClasses,
		(*Chain).callMutatingWebhooks,
		(*Chain).enforcePolicies,
		(*Chain).callValidatingWebhooks,
		(*Chain).addDefinitionFinalizer,
		(*Chain).warnOfNoEffect,
	)
}

func (c *Chain) run(r *Request, rules ...rule) error {
	for _, check := range rules {
		if err := check(c, r); err != nil {
			return err
		}
	}
	return nil
}

// created returns the request's object if it is a new one of type T.
func created[T kinds.Object](r *Request) (T, bool) {
	obj, ok := r.Object.(T)
	return obj, ok && r.Old == nil
}

func get[T kinds.Object](c *Chain, kind *kinds.Kind, namespace, name string) (T, bool) {
	obj, _ := c.store.Table(kind.Resource()).Get(store.Key{Namespace: namespace, Name: name})
	typed, ok := obj.(T)
	return typed, ok
}

func list[T kinds.Object](c *Chain, kind *kinds.Kind, namespace string) (objects []T) {
	if table := c.store.Table(kind.Resource()); table.Len() > 0 {
		for _, obj := range table.List(namespace) {
			objects = append(objects, obj.(T))
		}
	}
	return objects
}

func (r *Request) forbid(err error) *apierrors.StatusError {
	return apierrors.NewForbidden(r.Kind.Resource(), cmp.Or(r.Object.GetName(), r.Object.GetGenerateName(), "Unknown"), err)
}
