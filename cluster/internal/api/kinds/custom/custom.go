// Package custom builds the kinds that a CustomResourceDefinition describes. Their objects are Unstructured.
package custom

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kubeversion "k8s.io/apimachinery/pkg/version"
	openapi "k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
)

// Kinds returns the served versions of an established definition, the preferred first.
func Kinds(crd *apiextensionsv1.CustomResourceDefinition) []*kinds.Kind {
	kept := &storage{versions: map[string]*version{}, since: resourceVersion(crd)}
	var served []*kinds.Kind
	for i := range crd.Spec.Versions {
		v := newVersion(crd, &crd.Spec.Versions[i])
		kept.versions[v.gvk.GroupVersion().String()] = v
		if v.Storage {
			kept.current = v
		}
		v.described = v.kind(kept)
		if v.Served {
			served = append(served, v.described)
		}
	}
	slices.SortFunc(served, func(a, b *kinds.Kind) int { return kubeversion.CompareKubeAwareVersionStrings(b.Version, a.Version) })
	return served
}

// version is one version of a definition. Its schema is compiled when an object first needs it.
type version struct {
	*apiextensionsv1.CustomResourceDefinitionVersion
	crd        *apiextensionsv1.CustomResourceDefinition
	gvk        schema.GroupVersionKind
	shape      func() *shape
	validators func() *validators
	described  *kinds.Kind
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

func (v *version) kind(kept *storage) *kinds.Kind {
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
		Storage: kept.servedAs(v),
		Schema:  func() *openapi.Schema { return v.shape().structural.ToKubeOpenAPI() },
		Prune:   func(obj kinds.Object) ([]string, error) { return v.shape().prune(fieldsOf(obj)) },
		Rules: kinds.Rules{
			Default:  func(obj kinds.Object) { defaulting.Default(fieldsOf(obj), v.shape().structural) },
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

func (v *version) prepare(obj, old kinds.Object) {
	if v.hasStatus() {
		copyStatus(fieldsOf(obj), fieldsOf(old))
	}
	switch {
	case old == nil:
		obj.SetGeneration(1)
	case !sameContent(obj, old):
		obj.SetGeneration(old.GetGeneration() + 1)
	}
}

// sameContent compares all but the metadata.
func sameContent(obj, old kinds.Object) bool {
	before := maps.Clone(fieldsOf(old))
	before["metadata"] = fieldsOf(obj)["metadata"]
	return equality.Semantic.DeepEqual(before, fieldsOf(obj))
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
