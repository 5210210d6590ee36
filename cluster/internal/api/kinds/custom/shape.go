package custom

import (
	"fmt"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
)

// shape is a version's schema, in the two forms that the libraries take.
type shape struct {
	properties *apiextensions.JSONSchemaProps
	structural *structuralschema.Structural
}

func newShape(declared *apiextensionsv1.JSONSchemaProps) *shape {
	s := &shape{properties: &apiextensions.JSONSchemaProps{}}
	mustHaveBeenValid(apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(declared.DeepCopy(), s.properties, nil))
	structural, err := structuralschema.NewStructural(s.properties)
	mustHaveBeenValid(err)
	s.structural = structural.DeepCopy()
	mustHaveBeenValid(defaulting.PruneDefaults(s.structural))
	return s
}

// mustHaveBeenValid is for steps that validation already took before the definition was stored.
func mustHaveBeenValid(err error) {
	if err != nil {
		panic(fmt.Sprintf("the schema of a stored CustomResourceDefinition is invalid: %v", err))
	}
}

// prune removes the fields that the schema does not have, and returns their paths.
func (s *shape) prune(object map[string]any) ([]string, error) {
	meta, hasMeta, unknown, err := objectmeta.GetObjectMetaWithOptions(object, objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true})
	if err != nil {
		return nil, err
	}
	unknown = append(unknown, pruning.PruneWithOptions(object, s.structural, true, structuralschema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})...)
	defaulting.PruneNonNullableNullsWithoutDefaults(object, s.structural)
	fault, embedded := objectmeta.CoerceWithOptions(nil, object, s.structural, false, objectmeta.CoerceOptions{ReturnUnknownFieldPaths: true})
	if fault != nil {
		return nil, fault
	}
	if hasMeta {
		err = objectmeta.SetObjectMeta(object, meta)
	}
	return append(unknown, embedded...), err
}

// trim is prune for an object whose metadata is in order.
func (s *shape) trim(object map[string]any) {
	pruning.Prune(object, s.structural, true)
	defaulting.PruneNonNullableNullsWithoutDefaults(object, s.structural)
}

// conform prunes an object and fills in its defaults.
func (s *shape) conform(object map[string]any) {
	s.trim(object)
	defaulting.Default(object, s.structural)
}
