// Package openapi describes kinds in OpenAPI 2 and 3: enough for kubectl to explain, validate and patch them.
package openapi

import (
	"encoding/json"
	"slices"

	"k8s.io/kube-openapi/pkg/openapiconv"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/profile"
)

const kindExtension = "x-kubernetes-group-version-kind"

// V2 returns a Swagger document. A brief one has no descriptions.
func V2(served []*kinds.Kind, version profile.Profile, brief bool) ([]byte, error) {
	return json.Marshal(build(served, models{profile: version, v2: true, brief: brief}))
}

// V3 returns an OpenAPI 3 document, which by custom covers one group and version.
func V3(served []*kinds.Kind, version profile.Profile) ([]byte, error) {
	return json.Marshal(openapiconv.ConvertV2ToV3(build(served, models{profile: version})))
}

func build(served []*kinds.Kind, m models) *spec.Swagger {
	m.definitions = spec.Definitions{}
	paths := map[string]spec.PathItem{}
	for _, kind := range served {
		addPaths(paths, kind, m.defineKind(kind))
	}
	return &spec.Swagger{SwaggerProps: spec.SwaggerProps{
		Swagger: "2.0", Info: &spec.Info{InfoProps: spec.InfoProps{Title: "Kubernetes", Version: m.profile.String()}},
		Paths: &spec.Paths{Paths: paths}, Definitions: m.definitions,
	}}
}

func identity(kind *kinds.Kind) map[string]any {
	return map[string]any{"group": kind.Group, "version": kind.Version, "kind": kind.Kind}
}

// addPaths describes the operations on one object, and creation.
func addPaths(paths map[string]spec.PathItem, kind *kinds.Kind, model spec.Schema) {
	collection, parameters := "/apis/"+kind.GroupVersion().String(), []spec.Parameter(nil)
	if kind.Group == "" {
		collection = "/api/" + kind.Version
	}
	if kind.Namespaced {
		collection, parameters = collection+"/namespaces/{namespace}", []spec.Parameter{parameter("path", "namespace")}
	}
	collection += "/" + kind.Plural
	operation := func(action string, consumes ...string) *spec.Operation {
		op := &spec.Operation{OperationProps: spec.OperationProps{Consumes: consumes, Produces: []string{"application/json", "application/yaml"}}}
		op.Extensions = spec.Extensions{"x-kubernetes-action": action, kindExtension: identity(kind)}
		ok := spec.Response{ResponseProps: spec.ResponseProps{Description: "OK", Schema: &model}}
		op.Responses = &spec.Responses{ResponsesProps: spec.ResponsesProps{StatusCodeResponses: map[int]spec.Response{200: ok}}}
		if len(consumes) > 0 {
			body := spec.Parameter{ParamProps: spec.ParamProps{Name: "body", In: "body", Required: true, Schema: &model}}
			op.Parameters = []spec.Parameter{body, parameter("query", "dryRun"), parameter("query", "fieldManager"), parameter("query", "fieldValidation")}
		}
		return op
	}
	patches := []string{"application/json-patch+json", "application/merge-patch+json", "application/apply-patch+yaml"}
	if kind.Schema == nil {
		patches = append(patches, "application/strategic-merge-patch+json")
	}
	paths[collection] = spec.PathItem{PathItemProps: spec.PathItemProps{Parameters: parameters, Post: operation("post", "application/json")}}
	paths[collection+"/{name}"] = spec.PathItem{PathItemProps: spec.PathItemProps{
		Parameters: append(slices.Clone(parameters), parameter("path", "name")),
		Get:        operation("get"), Put: operation("put", "application/json"), Patch: operation("patch", patches...), Delete: operation("delete"),
	}}
}

func parameter(in, name string) spec.Parameter {
	return spec.Parameter{ParamProps: spec.ParamProps{Name: name, In: in, Required: in == "path"}, SimpleSchema: spec.SimpleSchema{Type: "string"}}
}
