// Package crd puts CustomResourceDefinitions into effect: it accepts their names, has their kinds served, and removes
// their objects when they are deleted.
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
	inGroup     func(group string) []*definition
}

// Start registers the controller.
func Start(env *control.Env) {
	c := &controller{env: env, definitions: control.ViewOf[*definition](env, kinds.CustomResourceDefinition)}
	c.inGroup = c.definitions.Index(func(crd *definition) []string { return []string{crd.Spec.Group} })
	queue := env.Loop.Register("customresourcedefinition", c.reconcile)
	c.definitions.Observe(func(old, crd *definition) {
		c.serve(old, crd)
		changed := control.LastKnown(old, crd)
		queue.Add(store.KeyOf(changed))
		for _, rival := range c.inGroup(changed.Spec.Group) {
			if !apihelpers.IsCRDConditionTrue(rival, apiextensionsv1.NamesAccepted) {
				queue.Add(store.KeyOf(rival))
			}
		}
	})
	env.Store.Observe(func(table *store.Table, _, obj store.Object) {
		if obj != nil || table.Len() > 0 {
			return
		}
		if crd, ok := c.definitions.Named("", table.Resource.String()); ok && crd.DeletionTimestamp != nil {
			queue.Add(store.KeyOf(crd))
		}
	})
}

// serve keeps the catalog in step with the stored definitions, so that it is also right after they are loaded.
func (c *controller) serve(old, crd *definition) {
	switch {
	case !established(crd):
		if established(old) {
			c.env.API.Catalog.Define(old.Name, nil)
		}
	case !established(old) || old.Generation != crd.Generation || !equality.Semantic.DeepEqual(old.Status.AcceptedNames, crd.Status.AcceptedNames):
		c.env.API.Catalog.Define(crd.Name, custom.Kinds(crd))
	}
}

func established(crd *definition) bool {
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
	next := *crd
	next.Status = *crd.Status.DeepCopy()
	c.acceptNames(&next)
	c.noteApproval(&next)
	return control.Result{}, c.definitions.UpdateStatus(&next)
}

// objects returns a view of a definition's objects, unless no version of it is served.
func (c *controller) objects(crd *definition) (control.View[kinds.Object], bool) {
	for _, version := range crd.Spec.Versions {
		resource := schema.GroupVersionResource{Group: crd.Spec.Group, Version: version.Name, Resource: crd.Spec.Names.Plural}
		if kind := c.env.API.Catalog.ByResource(resource); kind != nil && kind.Schema != nil {
			return control.ViewOf[kinds.Object](c.env, kind), true
		}
	}
	return control.View[kinds.Object]{}, false
}

// finalize deletes a definition's objects, and lets it go when the last of them has gone.
func (c *controller) finalize(crd *definition) error {
	if objects, ok := c.objects(crd); ok {
		for _, obj := range objects.List("") {
			if err := objects.Delete(obj); err != nil {
				return err
			}
		}
		if objects.Table.Len() > 0 {
			next := *crd
			next.Status = *crd.Status.DeepCopy()
			c.setCondition(&next, apiextensionsv1.Terminating, true, "InstanceDeletionInProgress", "CustomResource deletion is in progress")
			return c.definitions.UpdateStatus(&next)
		}
	}
	return c.definitions.RemoveFinalizer(crd, apiextensionsv1.CustomResourceCleanupFinalizer)
}

func (c *controller) setCondition(crd *definition, name apiextensionsv1.CustomResourceDefinitionConditionType, holds bool, reason, message string) {
	condition := apiextensionsv1.CustomResourceDefinitionCondition{
		Type: name, Status: apiextensionsv1.ConditionFalse, Reason: reason, Message: message, LastTransitionTime: c.env.Clock.Stamp(),
	}
	if holds {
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

// noteApproval says whether a definition in one of Kubernetes' own groups was reviewed.
func (c *controller) noteApproval(crd *definition) {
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
