package admission

import (
	"errors"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
)

// addDefinitionFinalizer keeps a deleted CustomResourceDefinition until its objects are gone.
func (c *Chain) addDefinitionFinalizer(r *Request) error {
	if crd, ok := r.Object.(*apiextensionsv1.CustomResourceDefinition); ok && crd.DeletionTimestamp == nil &&
		!slices.Contains(crd.Finalizers, apiextensionsv1.CustomResourceCleanupFinalizer) {
		crd.Finalizers = append(slices.Clip(crd.Finalizers), apiextensionsv1.CustomResourceCleanupFinalizer)
	}
	return nil
}

func (c *Chain) requireActiveDefinition(r *Request) error {
	if r.Kind.Schema == nil || r.Old != nil {
		return nil
	}
	crd, ok := get[*apiextensionsv1.CustomResourceDefinition](c, kinds.CustomResourceDefinition, "", r.Kind.Resource().String())
	if ok && crd.DeletionTimestamp == nil {
		return nil
	}
	return r.forbid(errors.New("create not allowed while custom resource definition is terminating"))
}
