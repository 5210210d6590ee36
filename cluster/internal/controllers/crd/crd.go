// Package crd puts CustomResourceDefinitions into effect.
//
// A definition is first given the names that no other in its group has taken (names.go). Once it has them all it is
// Established, and the API server serves its kinds. When it is deleted, a finalizer keeps it until all its objects are
// gone.
//
// In Kubernetes these are several controllers inside the API server, and a new definition takes a moment to be served.
// Here they are one, and the kinds are served as soon as the condition is written.
package crd

import (
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/kinds/custom"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/control"
)

type definition = apiextensionsv1.CustomResourceDefinition

type controller struct {
	env         *control.Env
	definitions control.View[*definition]
	holdersOf   func(acceptedName string) []*definition
}

// Start registers the controller.
func Start(env *control.Env) {
	c := &controller{env: env, definitions: control.ViewOf[*definition](env, kinds.CustomResourceDefinition)}
	c.holdersOf = c.definitions.Index(acceptedNames)
	waitingIn := c.definitions.Index(func(crd *definition) []string {
		if apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.NamesAccepted) {
			return nil
		}
		return []string{crd.Spec.Group}
	})
	queue := env.Loop.Register("customresourcedefinition", c.reconcile)
	c.definitions.Observe(func(old, crd *definition) {
		c.syncCatalog(old, crd)
		changed := control.LastKnown(old, crd)
		queue.Add(store.KeyOf(changed))
		// The write may have freed a name that another definition is waiting for.
		for _, other := range waitingIn(changed.Spec.Group) {
			queue.Add(store.KeyOf(other))
		}
	})
	env.Store.Observe(func(table *store.Table, _, obj store.Object) {
		// A deleted definition waits for the removal of its last object.
		if obj != nil || table.Len() > 0 {
			return
		}
		if crd, ok := c.definitions.Named("", table.Resource.String()); ok && crd.DeletionTimestamp != nil {
			queue.Add(store.KeyOf(crd))
		}
	})
}

// syncCatalog keeps the catalog in step with the stored definitions, so that it is also right after they are loaded.
func (c *controller) syncCatalog(old, crd *definition) {
	switch {
	case !isEstablished(crd):
		if isEstablished(old) {
			c.env.API.Catalog.Define(old.Name, nil)
		}
	case !isEstablished(old) || old.Generation != crd.Generation ||
		!equality.Semantic.DeepEqual(old.Status.AcceptedNames, crd.Status.AcceptedNames):
		c.env.API.Catalog.Define(crd.Name, custom.Kinds(crd))
	}
}

func isEstablished(crd *definition) bool {
	return crd != nil && apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established)
}

func (c *controller) reconcile(key store.Key) (control.Result, error) {
	crd, ok := c.definitions.Get(key)
	if !ok {
		return control.Result{}, nil
	}
	if crd.DeletionTimestamp != nil {
		return control.Result{}, c.finalize(crd)
	}
	updated := *crd
	updated.Status = *crd.Status.DeepCopy()
	c.acceptNames(&updated)
	c.setApprovalCondition(&updated)
	return control.Result{}, c.definitions.UpdateStatus(&updated)
}

// instancesOf returns a view of a definition's objects, unless no version of it is served.
func (c *controller) instancesOf(crd *definition) (control.View[kinds.Object], bool) {
	for _, version := range crd.Spec.Versions {
		resource := schema.GroupVersionResource{Group: crd.Spec.Group, Version: version.Name, Resource: crd.Spec.Names.Plural}
		if kind := c.env.API.Catalog.ByResource(resource); kind != nil && kind.Schema != nil {
			return control.ViewOf[kinds.Object](c.env, kind), true
		}
	}
	return control.View[kinds.Object]{}, false
}

// finalize deletes a definition's objects, and removes its finalizer when the last of them has gone.
func (c *controller) finalize(crd *definition) error {
	if objects, ok := c.instancesOf(crd); ok {
		for _, obj := range objects.List("") {
			if err := objects.Delete(obj); err != nil {
				return err
			}
		}
		if objects.Table.Len() > 0 {
			updated := *crd
			updated.Status = *crd.Status.DeepCopy()
			c.setCondition(&updated, apiextensionsv1.Terminating, true, "InstanceDeletionInProgress",
				"CustomResource deletion is in progress")
			return c.definitions.UpdateStatus(&updated)
		}
	}
	return c.definitions.RemoveFinalizer(crd, apiextensionsv1.CustomResourceCleanupFinalizer)
}

func (c *controller) setCondition(
	crd *definition, name apiextensionsv1.CustomResourceDefinitionConditionType, isTrue bool, reason, message string,
) {
	condition := apiextensionsv1.CustomResourceDefinitionCondition{
		Type:               name,
		Status:             apiextensionsv1.ConditionFalse,
		Reason:             reason,
		Message:            message,
		LastTransitionTime: c.env.Clock.Stamp(),
	}
	if isTrue {
		condition.Status = apiextensionsv1.ConditionTrue
	}
	existing := apihelpers.FindCRDCondition(crd, name)
	if existing == nil {
		crd.Status.Conditions = append(crd.Status.Conditions, condition)
		return
	}
	if existing.Status == condition.Status {
		condition.LastTransitionTime = existing.LastTransitionTime
	}
	*existing = condition
}

// setApprovalCondition says whether a definition in one of Kubernetes' own groups was reviewed.
func (c *controller) setApprovalCondition(crd *definition) {
	if !apihelpers.IsProtectedCommunityGroup(crd.Spec.Group) {
		return
	}
	state, message := apihelpers.GetAPIApprovalState(crd.Annotations)
	reason := "UnapprovedAnnotation"
	if state == apihelpers.APIApproved {
		reason = "ApprovedAnnotation"
	}
	c.setCondition(crd, apiextensionsv1.KubernetesAPIApprovalPolicyConformant, state == apihelpers.APIApproved, reason, message)
}
