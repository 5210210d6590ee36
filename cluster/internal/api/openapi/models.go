package openapi

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	generated "k8s.io/apiextensions-apiserver/pkg/generated/openapi"
	"k8s.io/kube-openapi/pkg/common"
	"k8s.io/kube-openapi/pkg/util"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/profile"
)

// models turns Go types into named schemas.
type models struct {
	definitions spec.Definitions
	profile     profile.Profile
	v2, brief   bool
}

// defineKind returns a reference to the kind's schema.
func (m models) defineKind(kind *kinds.Kind) spec.Schema {
	var name string
	if kind.Schema != nil {
		name = m.defineCustom(kind)
	} else {
		name = m.define(reflect.TypeOf(kind.New()).Elem())
	}
	model := m.definitions[name]
	if stored := kind.Stored(); stored != kind && reflect.TypeOf(stored.New()) == reflect.TypeOf(kind.New()) {
		// A version that shares the stored one's Go type needs a name of its own.
		name = strings.Replace(name, "."+stored.Version+".", "."+kind.Version+".", 1)
		model.Extensions = nil
	}
	model.AddExtension(kindExtension, []any{identity(kind)})
	m.definitions[name] = model
	return reference(name)
}

func reference(name string) spec.Schema { return *spec.RefSchema("#/definitions/" + name) }

func modelName(t reflect.Type) string { return util.ToRESTFriendlyName(t.PkgPath() + "." + t.Name()) }

func (m models) define(t reflect.Type) (name string) {
	name = modelName(t)
	if _, done := m.definitions[name]; done {
		return name
	}
	m.definitions[name] = spec.Schema{} // a type may contain itself
	model := spec.Schema{SchemaProps: spec.SchemaProps{Type: []string{"object"}, Description: m.docs(t)("")}}
	switch value := reflect.New(t).Interface().(type) {
	case scalar:
		model.Type, model.Format = value.OpenAPISchemaType(), value.OpenAPISchemaFormat()
		if either, ok := value.(interface{ OpenAPIV3OneOfTypes() []string }); ok && !m.v2 {
			model.Type, model.OneOf = nil, common.GenerateOpenAPIV3OneOfSchema(either.OpenAPIV3OneOfTypes())
		}
	case interface{ MarshalJSON() ([]byte, error) }: // free-form, such as RawExtension
	default:
		m.addFields(&model, t)
		if mapType := markers()[name].MapType; mapType != "" {
			model.AddExtension("x-kubernetes-map-type", mapType)
		}
	}
	m.definitions[name] = model
	return name
}

// scalar is a struct that is written as a string or a number, such as Quantity.
type scalar interface {
	OpenAPISchemaType() []string
	OpenAPISchemaFormat() string
}

func (m models) addFields(model *spec.Schema, t reflect.Type) {
	docs := m.docs(t)
	for field := range t.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case name == "" && field.Anonymous:
			m.addFields(model, field.Type)
			continue
		case name == "" || name == "-" || !m.profile.Knows(t, name):
			continue
		}
		marked := markers()[modelName(t)+"."+field.Name]
		property := m.schemaOf(field.Type)
		property.Description = docs(name)
		if len(property.Enum) > 0 && !m.brief {
			property.Description += "\n\nPossible enum values:"
			for _, value := range property.Enum {
				property.Description += fmt.Sprintf("\n - `%q`", value)
			}
		}
		for extension, value := range map[string]string{
			"patch-strategy": field.Tag.Get("patchStrategy"), "patch-merge-key": field.Tag.Get("patchMergeKey"),
			"list-type": marked.ListType, "map-type": marked.MapType,
		} {
			if value != "" {
				property.AddExtension("x-kubernetes-"+extension, value)
			}
		}
		if len(marked.ListMapKeys) > 0 {
			property.AddExtension("x-kubernetes-list-map-keys", marked.ListMapKeys)
		}
		omitted := slices.Contains(strings.Split(options, ","), "omitempty")
		if property.Default = marked.Default; marked.Default == nil && !omitted { // it completes the key of a list's item
			property.Default = map[reflect.Kind]any{reflect.String: "", reflect.Int32: 0, reflect.Int64: 0, reflect.Bool: false}[field.Type.Kind()]
		}
		model.SetProperty(name, property)
		if profile.Requires(t, name, marked.Required || !marked.Optional && !omitted) {
			model.Required = append(model.Required, name)
		}
	}
}

func (m models) schemaOf(t reflect.Type) spec.Schema {
	switch {
	case t.Kind() == reflect.Pointer:
		return m.schemaOf(t.Elem())
	case t.Kind() == reflect.Struct:
		return reference(m.define(t))
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return *spec.StrFmtProperty("byte")
	case t.Kind() == reflect.Slice:
		return *spec.ArrayProperty(new(m.schemaOf(t.Elem())))
	case t.Kind() == reflect.Map:
		return *spec.MapProperty(new(m.schemaOf(t.Elem())))
	}
	var plain spec.Schema
	plain.Typed(common.OpenAPITypeFormat(t.Kind().String()))
	if !m.v2 && t.PkgPath() != "" {
		plain.Enum = profile.Values(t, markers()[modelName(t)].Enum)
	}
	return plain
}

// docs returns the descriptions of a type's fields, by JSON name, and of the type itself under the empty name.
func (m models) docs(t reflect.Type) func(field string) string {
	if m.brief {
		return func(string) string { return "" }
	}
	// A type that embeds ObjectMeta inherits its SwaggerDoc, so the library's own definitions come first.
	if model, ok := libraryDefinitions()[modelName(t)]; ok {
		return func(field string) string {
			if field == "" {
				return model.Schema.Description
			}
			return model.Schema.Properties[field].Description
		}
	}
	var docs map[string]string
	if documented, ok := reflect.Zero(t).Interface().(interface{ SwaggerDoc() map[string]string }); ok {
		docs = documented.SwaggerDoc()
	}
	return func(field string) string { return docs[field] }
}

var libraryDefinitions = sync.OnceValue(func() map[string]common.OpenAPIDefinition {
	return generated.GetOpenAPIDefinitions(func(string) spec.Ref { return spec.Ref{} })
})
