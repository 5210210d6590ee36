package kubectl

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/cli-runtime/pkg/resource"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"
	"k8s.io/kubectl/pkg/validation"
)

// factory is the library's, without the reading of OpenAPI that a command can do without.
type factory struct{ cmdutil.Factory }

// Validator leaves field validation to the server, as the library would once OpenAPI had told it to.
func (f factory) Validator(directive string) (validation.Schema, error) {
	if directive != metav1.FieldValidationStrict {
		return validation.NullSchema{}, nil
	}
	local := validation.ConjunctiveSchema{validation.NewSchemaValidation(f), validation.NoDoubleKeySchema{}}
	return validation.NewParamVerifyingSchema(local, serverValidates{}, directive), nil
}

type serverValidates struct{}

func (serverValidates) HasSupport(kind schema.GroupVersionKind) error {
	if kind == (schema.GroupVersionKind{Version: "v1", Kind: "List"}) {
		return resource.NewParamUnsupportedError(kind, resource.QueryParamFieldValidation)
	}
	return nil
}
