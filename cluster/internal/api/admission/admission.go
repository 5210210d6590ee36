// Package admission holds the rules of a write that depend on other objects in the cluster.
//
// Each rule is a method of [Chain] that does what one of kube-apiserver's admission plugins does. [Chain.Mutate],
// [Chain.Validate] and [Chain.Delete] list them in the order in which they run, and the first error refuses the write.
// Webhooks are the only rules that can suspend a write.
package admission

import (
	"cmp"
	"context"
	"net/netip"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/starkube/starkube/cluster/internal/api/access"
	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/quota"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/api/webhook"
	"github.com/starkube/starkube/cluster/internal/sim/dice"
	"github.com/starkube/starkube/cluster/internal/sim/memo"
)

// Request is a write on its way to the store, or a request to a subresource.
type Request struct {
	// Context is what a client waits with while the write is suspended. It is nil for a controller.
	Context context.Context
	// Kind is that of the objects. Asked, if set, is the version that the client used.
	Kind, Asked *kinds.Kind
	// Object is a private copy. On a deletion it is a shallow one, which will be stored if a finalizer holds it.
	Object kinds.Object
	// Old is nil on creation.
	Old         kinds.Object
	Subresource string
	// Operation may be left out for a creation or an update of the object.
	Operation admission.Operation
	// Body and OldBody are set for a subresource of another kind, such as a Scale, and reviewed in the objects' place.
	Body, OldBody runtime.Object
	// Reviewed says that policies and webhooks have seen the request already, as such a subresource.
	Reviewed bool
	// User is nil for a controller.
	User user.Info
	// Warn may be nil.
	Warn func(string)

	DryRun                        bool
	FieldManager, FieldValidation string
	DeleteOptions                 *metav1.DeleteOptions

	// suspended says that the cluster has gone on since the write began.
	suspended bool
}

// Chain runs the rules of one cluster.
type Chain struct {
	RBAC   access.RBAC
	Quotas *quota.Ledger
	// ServiceRange holds the cluster IPs.
	ServiceRange netip.Prefix
	// IgnoresServiceAccounts turns off the plug-in ServiceAccount.
	IgnoresServiceAccounts bool
	Webhooks               *webhook.Client
	// VersionsOf lists the served versions of a kind.
	VersionsOf func(*kinds.Kind) []*kinds.Kind
	// Convert changes an object from one of them to another, which may suspend the write.
	Convert func(ctx context.Context, obj kinds.Object, from, to *kinds.Kind) (kinds.Object, error)

	store    *store.Store
	dice     *dice.Dice
	kindOf   func(schema.GroupVersionKind) *kinds.Kind
	callers  []WebhookCaller
	registry *registry

	servicesByAllocation                            *store.Index
	priorityClasses, storageClasses, ingressClasses classes
	policyBindings                                  *store.Table
	// boundPolicies holds them by the resource that they may be about.
	boundPolicies memo.Cache[string, []boundPolicy]
	// selectors holds those of stored policies and webhooks, which are slow to convert.
	selectors memo.Cache[*metav1.LabelSelector, labels.Selector]
	// programs holds compiled CEL, by the UID of the policy or configuration and the name of the webhook.
	programs map[types.UID]map[string]*program
}

type rule func(*Chain, *Request) error

// New returns the rules for a store. kindOf finds a kind that the cluster serves, or returns nil.
func New(s *store.Store, d *dice.Dice, kindOf func(schema.GroupVersionKind) *kinds.Kind) *Chain {
	c := &Chain{
		RBAC: access.NewRBAC(s), Quotas: quota.NewLedger(s), store: s, dice: d, kindOf: kindOf,
		ServiceRange:         netip.MustParsePrefix("10.96.0.0/16"),
		servicesByAllocation: s.Table(kinds.Service.Resource()).Index(allocatedTo),
		priorityClasses:      newClasses(s, kinds.PriorityClass, isGlobalDefault),
		storageClasses:       newClasses(s, kinds.StorageClass, kinds.IsDefaultStorageClass),
		ingressClasses:       newClasses(s, kinds.IngressClass, isDefaultIngressClass),
		policyBindings:       s.Table(kinds.ValidatingAdmissionPolicyBinding.Resource()),
		programs:             map[types.UID]map[string]*program{},
	}
	for _, table := range []*store.Table{c.policyBindings, s.Table(kinds.ValidatingAdmissionPolicy.Resource())} {
		table.Observe(func(_, _ store.Object) { c.boundPolicies.Forget() })
	}
	withCEL := []*kinds.Kind{
		kinds.ValidatingAdmissionPolicy, kinds.ValidatingWebhookConfiguration, kinds.MutatingWebhookConfiguration,
	}
	for _, kind := range withCEL {
		s.Table(kind.Resource()).Observe(func(old, _ store.Object) {
			c.registry = nil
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
		(*Chain).applyPlugins,
		(*Chain).callMutatingWebhooks,
		(*Chain).preventEscalation,
		(*Chain).allocateService,
	)
}

// applyPlugins runs the built-in rules that add to an object. They run again for what a webhook has added.
func (c *Chain) applyPlugins(r *Request) error {
	return c.run(r,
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
	)
}

// Review has only policies and webhooks look at a request, which is one to a subresource.
func (c *Chain) Review(r *Request) error {
	return c.run(r, (*Chain).callMutatingWebhooks, (*Chain).enforcePolicies, (*Chain).callValidatingWebhooks)
}

// Validate runs last, on an object that is valid in itself.
func (c *Chain) Validate(r *Request) error {
	return c.run(r,
		(*Chain).enforceLimitRanges,
		(*Chain).enforcePodSecurity,
		(*Chain).allowOneDefaultPriority,
		(*Chain).requireExpandableClass,
		(*Chain).refuseOwnOverhead,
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
	r.Operation = admission.Delete
	return c.run(r,
		(*Chain).protectSystemNamespaces,
		(*Chain).protectSystemPriorityClasses,
		(*Chain).Review,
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
