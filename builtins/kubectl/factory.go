package kubectl

import (
	"context"
	"strconv"

	openapiv2 "github.com/google/gnostic-models/openapiv2"
	"google.golang.org/protobuf/proto"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/cli-runtime/pkg/resource"
	"k8s.io/client-go/rest"
	models "k8s.io/kube-openapi/pkg/util/proto"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"
	"k8s.io/kubectl/pkg/util/openapi"
	"k8s.io/kubectl/pkg/validation"
)

// factory is the library's, but it reads no more of OpenAPI than a command needs.
type factory struct {
	cmdutil.Factory
	// brief leaves the descriptions out of schemas.
	brief bool
}

// Validator leaves field validation to the server, as the library would once OpenAPI had told it to.
func (f factory) Validator(directive string) (validation.Schema, error) {
	if directive != metav1.FieldValidationStrict {
		return validation.NullSchema{}, nil
	}
	local := validation.ConjunctiveSchema{validation.NewSchemaValidation(factory{f.Factory, true}), validation.NoDoubleKeySchema{}}
	return validation.NewParamVerifyingSchema(local, serverValidates{}, directive), nil
}

type serverValidates struct{}

func (serverValidates) HasSupport(kind schema.GroupVersionKind) error {
	if kind == (schema.GroupVersionKind{Version: "v1", Kind: "List"}) {
		return resource.NewParamUnsupportedError(kind, resource.QueryParamFieldValidation)
	}
	return nil
}

func (f factory) OpenAPISchema() (openapi.Resources, error) {
	server, err := f.ToDiscoveryClient()
	if err != nil {
		return nil, err
	}
	return schemas{server.RESTClient(), f.brief, map[schema.GroupVersionKind]openapi.Resources{}}, nil
}

// schemas fetches each kind's schema when it is first looked up.
type schemas struct {
	server  rest.Interface
	brief   bool
	fetched map[schema.GroupVersionKind]openapi.Resources
}

func (s schemas) LookupResource(kind schema.GroupVersionKind) models.Schema {
	return s.of(kind).LookupResource(kind)
}

func (s schemas) GetConsumes(kind schema.GroupVersionKind, operation string) []string {
	return s.of(kind).GetConsumes(kind, operation)
}

func (s schemas) of(kind schema.GroupVersionKind) openapi.Resources {
	if s.fetched[kind] == nil {
		data, err := s.server.Get().AbsPath("/openapi/v2").Param("kind", kind.GroupVersion().String()+"/"+kind.Kind).Param("brief", strconv.FormatBool(s.brief)).
			SetHeader("Accept", "application/com.github.proto-openapi.spec.v2@v1.0+protobuf").DoRaw(context.Background())
		checkErr(err)
		var document openapiv2.Document
		checkErr(proto.Unmarshal(data, &document))
		s.fetched[kind], err = openapi.NewOpenAPIData(&document)
		checkErr(err)
	}
	return s.fetched[kind]
}
