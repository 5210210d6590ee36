package openapi

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kube-openapi/pkg/schemamutation"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/starkube/starkube/cluster/internal/kinds"
)

// defineCustom publishes a custom resource's schema, with the fields that every object has.
func (m models) defineCustom(kind *kinds.Kind) (name string) {
	domain := strings.Split(kind.Group, ".")
	slices.Reverse(domain)
	name = strings.Join(append(domain, kind.Version, kind.Kind), ".")
	model := *kind.Schema()
	model.Properties, model.Extensions = maps.Clone(model.Properties), maps.Clone(model.Extensions)
	m.addFields(&model, reflect.TypeFor[metav1.PartialObjectMetadata]())
	if m.v2 {
		model = *(&schemamutation.Walker{SchemaCallback: forV2, RefCallback: schemamutation.RefCallbackNoop}).WalkSchema(&model)
	}
	m.definitions[name] = model
	return name
}

// forV2 drops what OpenAPI 2 cannot say, so that a client accepts at least what the server does.
func forV2(original *spec.Schema) *spec.Schema {
	s := *original
	s.AllOf, s.AnyOf, s.OneOf, s.Not = nil, nil, nil, nil
	s.Required = slices.DeleteFunc(slices.Clone(s.Required), func(name string) bool {
		return s.Properties[name].Nullable || s.Properties[name].Default != nil
	})
	open, _ := s.Extensions.GetBool("x-kubernetes-preserve-unknown-fields")
	embedded, _ := s.Extensions.GetBool("x-kubernetes-embedded-resource")
	if open || embedded || s.Nullable {
		s.Type, s.Properties, s.Items, s.Nullable = nil, nil, nil, false
	}
	return &s
}
