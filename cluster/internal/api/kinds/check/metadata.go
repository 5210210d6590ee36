package check

import (
	"slices"
	"strings"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Metadata checks an object's metadata, given the rule for its name.
func (at At) Metadata(obj metav1.Object, namespaced bool, name apivalidation.ValidateNameFunc) {
	errs := apivalidation.ValidateObjectMetaAccessor(obj, namespaced, name, at.path)
	for i, err := range errs {
		// Kubernetes 1.34 words these differently from the library.
		if _, part, ok := strings.Cut(err.Field, "]."); ok && strings.Contains(err.Field, "ownerReferences[") && err.Type == field.ErrorTypeRequired {
			errs[i] = field.Invalid(at.path.Child("ownerReferences", part), "", "must not be empty")
			if part == "apiVersion" {
				errs[i].Detail = "version must not be empty"
			}
		}
	}
	at.Add(errs)
}

// MetadataChange checks what an update does to metadata. The resource version is left to the store.
func (at At) MetadataChange(obj, old metav1.Object) {
	errs := apivalidation.ValidateObjectMetaAccessorUpdate(obj, old, at.path)
	at.Add(slices.DeleteFunc(errs, func(err *field.Error) bool { return err.Field == "metadata.resourceVersion" }))
}

// Finalizer requires a finalizer to be one of Kubernetes' own or to have a domain, as the core group does.
func (at At) Finalizer(name string) {
	if !strings.Contains(name, "/") && name != "kubernetes" && name != metav1.FinalizerOrphanDependents && name != metav1.FinalizerDeleteDependents {
		at.Invalid(name, "name is neither a standard finalizer name nor is it fully qualified")
	}
}
