package apiserver

import (
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/json"

	"github.com/starkube/starkube/cluster/internal/kinds"
)

// Decode reads an object of a kind from JSON, treating unknown fields as the options say.
func Decode(kind *kinds.Kind, data []byte, options Options) (kinds.Object, error) {
	obj, err := decode(kind, data, options)
	if err != nil {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("%s in version %q cannot be handled as a %s: %v", kind.Kind, kind.Version, kind.Kind, err))
	}
	return obj, nil
}

func decode(kind *kinds.Kind, data []byte, options Options) (kinds.Object, error) {
	obj := kind.New()
	unknown, err := json.UnmarshalStrict(data, obj)
	switch {
	case err != nil:
		return nil, err
	case len(unknown) > 0 && options.FieldValidation == metav1.FieldValidationStrict:
		return nil, runtime.NewStrictDecodingError(unknown)
	case options.FieldValidation != metav1.FieldValidationIgnore && options.Warn != nil:
		for _, field := range unknown {
			options.Warn(field.Error())
		}
	}
	return obj, nil
}
