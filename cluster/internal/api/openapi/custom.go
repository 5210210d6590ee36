package openapi

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kube-openapi/pkg/schemamutation"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
)

// defineCustom publishes a custom resource's schema, with the fields that every object has.
func (m models) defineCustom(kind *kinds.Kind) (name string) {
	domain := strings.Split(kind.Group, ".")
	slices.Reverse(domain)
	name = strings.Join(append(domain, kind.Version, kind.Kind), ".")
	model := m.asObject(walk(kind.Schema(), func(s *spec.Schema) *spec.Schema {
		if embedded, _ := s.Extensions.GetBool("x-kubernetes-embedded-resource"); embedded {
			return m.asObject(s)
		}
		return s
	}))
	if m.v2 {
		model = walk(model, forV2)
	}
	m.definitions[name] = *model
	return name
}

// walk applies change, which copies what it alters, to a schema and all those in it.
func walk(s *spec.Schema, change func(*spec.Schema) *spec.Schema) *spec.Schema {
	return (&schemamutation.Walker{SchemaCallback: change, RefCallback: schemamutation.RefCallbackNoop}).WalkSchema(s)
}

func (m models) asObject(original *spec.Schema) *spec.Schema {
	s := *original
	s.Properties, s.Extensions = maps.Clone(s.Properties), maps.Clone(s.Extensions)
	m.addFields(&s, reflect.TypeFor[metav1.PartialObjectMetadata]())
	return &s
}

// forV2 drops what OpenAPI 2 cannot say, so that a client accepts at least what the server does.
func forV2(original *spec.Schema) *spec.Schema {
	s := *original
	s.AllOf, s.AnyOf, s.OneOf, s.Not = nil, nil, nil, nil
	s.Required = slices.DeleteFunc(slices.Clone(s.Required), func(name string) bool {
		return s.Properties[name].Nullable || s.Properties[name].Default != nil
	})
	open, _ := s.Extensions.GetBool("x-kubernetes-preserve-unknown-fields")
	if open || s.Nullable {
		s.Type, s.Properties, s.Items, s.Nullable = nil, nil, nil, false
	}
	return &s
}
