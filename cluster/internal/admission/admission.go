// Package admission holds the rules of a write that depend on other objects in the cluster.
package admission

import (
	"cmp"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/starkube/starkube/cluster/internal/dice"
	"github.com/starkube/starkube/cluster/internal/kinds"
	"github.com/starkube/starkube/cluster/internal/store"
)

// Request is a write on its way to the store.
type Request struct {
	Kind *kinds.Kind
	// Object is a private copy. On a deletion it is what will be stored if a finalizer holds it.
	Object kinds.Object
	// Old is nil on creation.
	Old         kinds.Object
	Subresource string
	DryRun      bool
	// Warn may be nil.
	Warn func(string)
}

// Chain runs the rules of one cluster.
type Chain struct {
	store *store.Store
	dice  *dice.Dice

	serviceHoldings, defaultPriorities *store.Index
}

type rule func(*Chain, *Request) error

// New returns the rules for a store.
func New(s *store.Store, d *dice.Dice) *Chain {
	return &Chain{
		store:             s,
		dice:              d,
		serviceHoldings:   s.Table(kinds.Service.Resource()).Index(heldByService),
		defaultPriorities: s.Table(kinds.PriorityClass.Resource()).Index(isGlobalDefault),
	}
}

// Mutate runs after defaulting and before validation, and may change the object.
func (c *Chain) Mutate(r *Request) error {
	return c.run(r, (*Chain).requireLiveDefinition, (*Chain).requireLiveNamespace, (*Chain).mountServiceAccount, (*Chain).resolvePriority,
		(*Chain).tolerateNodeFailure, (*Chain).defaultStorageClass, (*Chain).protectStorage,
		(*Chain).applyRuntimeClass, (*Chain).defaultIngressClass, (*Chain).allocateService)
}

// Validate runs last, on an object that is valid in itself.
func (c *Chain) Validate(r *Request) error {
	return c.run(r, (*Chain).allowOneDefaultPriority, (*Chain).requireExpandableClass)
}

// Delete runs before an object is deleted.
func (c *Chain) Delete(r *Request) error {
	return c.run(r, (*Chain).keepSystemNamespaces, (*Chain).keepSystemPriorities, (*Chain).holdDefinition)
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

func (r *Request) forbid(err error) *apierrors.StatusError {
	return apierrors.NewForbidden(r.Kind.Resource(), cmp.Or(r.Object.GetName(), r.Object.GetGenerateName(), "Unknown"), err)
}
