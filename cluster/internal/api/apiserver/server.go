// Package apiserver is the one path by which objects are written, by builtins, HTTP clients and controllers alike.
//
// A write takes these steps, with the cluster's lock held:
//
//  1. Convert the object to its stored version, fill in defaults, and read the object that it replaces.
//  2. Mutating admission: the built-in plugins, then the mutating webhooks.
//  3. Set the fields that the server owns, and validate.
//  4. Validating admission: the built-in plugins, policies, the validating webhooks, then quota.
//  5. Commit, if the stored object is still the one that step 1 read.
//
// A webhook that may block suspends the write in step 2 or 4, and the cluster goes on meanwhile. If the object has
// changed by step 5, the write starts again, as in a real server: one that names a resource version then fails with
// a conflict, and any other is applied to the new object. [webhook.Client.Suspend] says who waits, and how.
//
// Errors are the API's own status errors. Writes take ownership of the object given. The objects returned are shared
// and must not be changed.
package apiserver

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/starkube/starkube/cluster/internal/api/access"
	"github.com/starkube/starkube/cluster/internal/api/admission"
	"github.com/starkube/starkube/cluster/internal/api/apiserver/managedfields"
	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/profile"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/api/webhook"
	"github.com/starkube/starkube/cluster/internal/sim/clock"
	"github.com/starkube/starkube/cluster/internal/sim/dice"
)

// Server applies the API's rules to a store.
type Server struct {
	Catalog       *Catalog
	ManagedFields *managedfields.Tracker
	Admission     *admission.Chain
	Webhooks      *webhook.Client
	Tokens        *access.Tokens
	// PodsByNode has the pods without a node under the empty name.
	PodsByNode *store.Index
	// BudgetsOf returns the disruption budgets of a namespace that select a pod with the labels.
	BudgetsOf func(namespace string, pod labels.Set) []store.Object

	store        *store.Store
	clock        *clock.Clock
	dice         *dice.Dice
	largeObjects *largeObjects
	// eventsBy holds indexes of events, by the field that each is for.
	eventsBy map[string]*store.Index
}

// Options say how to write. The zero value is a controller's write.
type Options struct {
	// Context is what a client waits with while the write is suspended. Controllers leave it nil.
	Context context.Context
	DryRun  bool
	// Subresource is "", "status", "scale", a pod's "ephemeralcontainers", a namespace's "finalize" or a signing
	// request's "approval".
	Subresource string
	// FieldManager names the writer in managed fields. Controllers leave it empty.
	FieldManager string
	// User is who writes, for admission to check. Controllers leave it nil.
	User user.Info
	// FieldValidation is Strict, Warn or Ignore; empty means Warn.
	FieldValidation string
	// Warn receives warnings. If it is nil, none are computed.
	Warn func(string)
	// Force lets an apply patch take fields from other managers.
	Force bool
	// ReturnManagedFields asks a dry run for the managed fields, which can be read later only if the object is stored.
	ReturnManagedFields bool

	// applied says that the object's managed fields are already computed.
	applied bool
	// reviewed says that policies and webhooks have seen the write already, as one to a subresource.
	reviewed bool
	// patched says that the object is the result of a patch.
	patched bool
	// profile decides which fields are unknown to a decoder.
	profile profile.Profile
}

// New returns a server for the built-in kinds.
func New(s *store.Store, c *clock.Clock, d *dice.Dice) *Server {
	catalog := newCatalog()
	tracker := managedfields.NewTracker(catalog)
	s.Annotate = func(obj store.Object) any { return tracker.Records[obj.GetUID()] }
	s.Observe(func(_ *store.Table, old, obj store.Object) {
		if obj == nil {
			tracker.Forget(old.GetUID())
		}
	})
	server := &Server{
		PodsByNode:    s.Table(kinds.Pod.Resource()).SpecIndex(nodeOfPod),
		BudgetsOf:     s.Table(kinds.PodDisruptionBudget.Resource()).SelectorIndex(budgetSelector),
		Webhooks:      &webhook.Client{Clock: c},
		Catalog:       catalog,
		ManagedFields: tracker,
		Admission:     admission.New(s, d, catalog.ByKind),
		Tokens:        access.NewTokens(s, c, d),
		store:         s,
		clock:         c,
		dice:          d,
		largeObjects:  trackLargeObjects(s),
		eventsBy:      map[string]*store.Index{},
	}
	server.Admission.Webhooks = server.Webhooks
	server.Admission.VersionsOf = catalog.VersionsOf
	server.Admission.Convert = server.convert
	return server
}

// Get returns one object to a controller.
func (s *Server) Get(kind *kinds.Kind, key store.Key) (kinds.Object, error) {
	return s.get(Options{}, kind, key)
}

func (s *Server) get(reader Options, kind *kinds.Kind, key store.Key) (kinds.Object, error) {
	obj, ok := s.table(kind).Get(scopedKey(kind, key))
	if !ok {
		return nil, apierrors.NewNotFound(kind.Resource(), key.Name)
	}
	return s.fromStorage(reader.Context, kind, obj)
}

// Read is Get for a client, who cannot read a custom resource that is kept in a version no longer defined.
func (s *Server) Read(ctx context.Context, kind *kinds.Kind, key store.Key) (kinds.Object, error) {
	if obj, ok := s.table(kind).Get(scopedKey(kind, key)); ok && kind.Storage != nil {
		if err := kind.Storage.Check(obj); err != nil {
			return nil, err
		}
	}
	return s.get(Options{Context: ctx}, kind, key)
}

// Exists reports whether there is such an object.
func (s *Server) Exists(kind *kinds.Kind, key store.Key) bool {
	_, exists := s.table(kind).Get(scopedKey(kind, key))
	return exists
}

func (s *Server) table(kind *kinds.Kind) *store.Table { return s.store.Table(kind.Stored().Resource()) }

func scopedKey(kind *kinds.Kind, key store.Key) store.Key {
	if !kind.Namespaced {
		key.Namespace = ""
	}
	return key
}

// withDefaults converts an object that a client sent to the stored version, and fills in its defaults.
func (s *Server) withDefaults(kind *kinds.Kind, obj kinds.Object, options Options) kinds.Object {
	if options.FieldManager != "" {
		s.Catalog.profile.DropLater(obj)
		dedupOwnerReferences(obj, options)
		if obj.GetResourceVersion() == "0" {
			obj.SetResourceVersion("")
		}
	}
	if !kind.Namespaced {
		obj.SetNamespace("")
	}
	obj.GetObjectKind().SetGroupVersionKind(kind.GroupVersionKind)
	kind.Default(obj)
	if kind.Conversion != nil {
		obj = kind.Conversion.ToStored(obj)
		kind.Stored().Default(obj)
	}
	return obj
}

func clone(obj kinds.Object) kinds.Object { return obj.DeepCopyObject().(kinds.Object) }

func (o Options) warn(kind *kinds.Kind, obj, old kinds.Object) {
	if o.Warn == nil {
		return
	}
	for _, warning := range kind.Warnings(obj, old) {
		o.Warn(warning)
	}
}

// admissionRequest describes a write to the admission chain.
func (o Options) admissionRequest(asked *kinds.Kind, obj, old kinds.Object) *admission.Request {
	return &admission.Request{
		Context:         o.Context,
		Kind:            asked.Stored(),
		Asked:           asked,
		Object:          obj,
		Old:             old,
		Subresource:     o.Subresource,
		Reviewed:        o.reviewed,
		User:            o.User,
		Warn:            o.Warn,
		DryRun:          o.DryRun,
		FieldManager:    o.FieldManager,
		FieldValidation: o.FieldValidation,
	}
}
