// Package custom builds the kinds that a CustomResourceDefinition describes. Their objects are Unstructured.
package custom

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	kubeversion "k8s.io/apimachinery/pkg/version"
	openapi "k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/kinds"
)

// Kinds returns the served versions of an established definition, the preferred first. One of them has no Conversion:
// objects are kept in that version, which is the storage version if that is served.
func Kinds(crd *apiextensionsv1.CustomResourceDefinition) []*kinds.Kind {
	var versions []*version
	for i := range crd.Spec.Versions {
		if spec := &crd.Spec.Versions[i]; spec.Served {
			versions = append(versions, newVersion(crd, spec))
		}
	}
	if len(versions) == 0 {
		return nil
	}
	slices.SortFunc(versions, func(a, b *version) int { return kubeversion.CompareKubeAwareVersionStrings(b.Name, a.Name) })
	kept := versions[max(slices.IndexFunc(versions, func(v *version) bool { return v.Storage }), 0)]
	served := make([]*kinds.Kind, len(versions))
	for i, v := range versions {
		if served[i] = v.kind(); v != kept {
			served[i].Conversion = v.conversionTo(kept)
		}
	}
	return served
}

// version is one version of a definition. Its schema is compiled when an object first needs it.
type version struct {
	*apiextensionsv1.CustomResourceDefinitionVersion
	crd        *apiextensionsv1.CustomResourceDefinition
	gvk        schema.GroupVersionKind
	shape      func() *shape
	validators func() *validators
}

func newVersion(crd *apiextensionsv1.CustomResourceDefinition, spec *apiextensionsv1.CustomResourceDefinitionVersion) *version {
	v := &version{
		CustomResourceDefinitionVersion: spec,
		crd:                             crd,
		gvk:                             schema.GroupVersionKind{Group: crd.Spec.Group, Version: spec.Name, Kind: crd.Status.AcceptedNames.Kind},
	}
	v.shape = sync.OnceValue(func() *shape { return newShape(spec.Schema.OpenAPIV3Schema) })
	v.validators = sync.OnceValue(func() *validators { return newValidators(v.shape()) })
	return v
}

func (v *version) kind() *kinds.Kind {
	names := v.crd.Status.AcceptedNames
	kind := &kinds.Kind{
		GroupVersionKind: v.gvk,
		Plural:           names.Plural,
		Singular:         names.Singular,
		ListKind:         names.ListKind,
		ShortNames:       names.ShortNames,
		Categories:       names.Categories,
		Namespaced:       v.namespaced(),
		Verbs:            []string{"delete", "deletecollection", "get", "list", "patch", "create", "update", "watch"},
		New: func() kinds.Object {
			obj := &unstructured.Unstructured{}
			obj.SetGroupVersionKind(v.gvk)
			return obj
		},
		Schema: func() *openapi.Schema { return v.shape().structural.ToKubeOpenAPI() },
		Prune:  func(obj kinds.Object) ([]string, error) { return v.shape().prune(fieldsOf(obj)) },
		Rules: kinds.Rules{
			Default:  func(obj kinds.Object) { v.shape().conform(fieldsOf(obj)) },
			Prepare:  v.prepare,
			Validate: v.validate,
			Warnings: finalizerWarnings,
			Columns:  v.columns(),
			Cells:    v.cells,
			Fields:   v.selectableFields,
		},
	}
	if v.Deprecated {
		kind.Deprecation = ptr.Deref(v.DeprecationWarning, v.deprecation())
	}
	if v.hasStatus() {
		kind.Status = v.status()
	}
	if paths := v.scalePaths(); paths != nil {
		kind.Scale = scale(paths)
	}
	return kind
}

func (v *version) namespaced() bool { return v.crd.Spec.Scope == apiextensionsv1.NamespaceScoped }

func (v *version) deprecation() string {
	text, successor := fmt.Sprintf("%s %s is deprecated", v.gvk.GroupVersion(), v.gvk.Kind), v.Name
	for _, other := range v.crd.Spec.Versions {
		if other.Served && !other.Deprecated && kubeversion.CompareKubeAwareVersionStrings(other.Name, successor) > 0 {
			successor = other.Name
		}
	}
	if successor != v.Name {
		text += fmt.Sprintf("; use %s/%s %s", v.gvk.Group, successor, v.gvk.Kind)
	}
	return text
}

// conversionTo relabels objects, as the strategy None does. A write is still judged by the version that it was made in.
func (v *version) conversionTo(kept *version) *kinds.Conversion {
	relabel := func(obj kinds.Object, as *version) kinds.Object {
		relabelled := obj.(*unstructured.Unstructured).DeepCopy()
		relabelled.SetGroupVersionKind(as.gvk)
		return relabelled
	}
	stored := v.kind()
	stored.GroupVersionKind = kept.gvk
	stored.Validate = func(obj, old kinds.Object) field.ErrorList {
		if v.crd.Spec.Conversion.Strategy == apiextensionsv1.WebhookConverter {
			return field.ErrorList{field.Forbidden(field.NewPath("apiVersion"),
				"conversion webhooks are not simulated; write the object as "+kept.gvk.GroupVersion().String())}
		}
		errs := v.validate(obj, old)
		kept.shape().conform(fieldsOf(obj)) // only now may the fields that the kept version lacks be lost
		return errs
	}
	return &kinds.Conversion{
		Stored:   stored,
		ToStored: func(obj kinds.Object) kinds.Object { return relabel(obj, kept) },
		FromStored: func(obj kinds.Object) kinds.Object {
			obj = relabel(obj, v)
			v.shape().conform(fieldsOf(obj))
			return obj
		},
	}
}

func (v *version) prepare(obj, old kinds.Object) {
	object := fieldsOf(obj)
	if v.hasStatus() {
		copyStatus(object, fieldsOf(old))
	}
	if old == nil {
		obj.SetGeneration(1)
		v.shape().conform(object)
		return
	}
	// What a newer schema does to the old object is not the user's change.
	before := runtime.DeepCopyJSON(fieldsOf(old))
	v.shape().conform(before)
	before["apiVersion"], before["metadata"] = object["apiVersion"], object["metadata"]
	if !equality.Semantic.DeepEqual(before, object) {
		obj.SetGeneration(old.GetGeneration() + 1)
	}
}

// fieldsOf returns an object's own content, not a copy; nil for no object.
func fieldsOf(obj kinds.Object) map[string]any {
	if obj == nil {
		return nil
	}
	return obj.(*unstructured.Unstructured).Object
}

func finalizerWarnings(obj, old kinds.Object) []string {
	var warnings []string
	for _, name := range obj.GetFinalizers() {
		standard := name == metav1.FinalizerOrphanDependents || name == metav1.FinalizerDeleteDependents
		if !standard && !strings.Contains(name, "/") && (old == nil || !slices.Contains(old.GetFinalizers(), name)) {
			advice := "a domain-qualified finalizer name"
			if strings.Contains(name, ".") {
				advice += " including a path (/)"
			}
			warnings = append(warnings, fmt.Sprintf("metadata.finalizers: %q: prefer %s to avoid accidental conflicts with other finalizer writers", name, advice))
		}
	}
	return warnings
}
