package wire

import (
	"bytes"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	"github.com/starkube/starkube/internal/yamlsize"
)

// Decode reads a body into obj, ignoring unknown fields.
func Decode(mediaType string, data []byte, obj runtime.Object) error {
	target, typed := obj.(interface{ Unmarshal([]byte) error })
	if mediaType != runtime.ContentTypeProtobuf || !typed {
		data, err := ToJSON(mediaType, data, typed)
		if err != nil {
			return err
		}
		return badRequest(json.UnmarshalCaseSensitivePreserveInts(data, obj))
	}
	data, marked := bytes.CutPrefix(data, []byte(protobufMagic))
	if !marked {
		return badRequest(errors.New("provided data does not appear to be a protobuf message"))
	}
	var envelope runtime.Unknown
	if err := envelope.Unmarshal(data); err != nil {
		return badRequest(err)
	}
	if envelope.Kind != "" {
		obj.GetObjectKind().SetGroupVersionKind(envelope.GroupVersionKind())
	}
	return badRequest(target.Unmarshal(envelope.Raw))
}

// ToJSON converts a JSON or YAML body. typed says whether protobuf would have been accepted too.
func ToJSON(mediaType string, data []byte, typed bool) ([]byte, error) {
	switch mediaType {
	case "", runtime.ContentTypeJSON:
		return data, nil
	case runtime.ContentTypeYAML:
		if err := yamlsize.Check(data); err != nil {
			return nil, badRequest(err)
		}
		data, err := yaml.YAMLToJSON(data)
		return data, badRequest(err)
	}
	return nil, Unsupported(mediaTypes(typed)...)
}

func badRequest(err error) error {
	if err == nil {
		return nil
	}
	return apierrors.NewBadRequest(err.Error())
}
