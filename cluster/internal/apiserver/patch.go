package apiserver

import (
	"encoding/json"
	"fmt"
	"net/http"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/starkube/starkube/cluster/internal/kinds"
	"github.com/starkube/starkube/cluster/internal/store"
)

// Patch changes an object with a JSON, merge or strategic merge patch.
func (s *Server) Patch(kind *kinds.Kind, key store.Key, patchType types.PatchType, patch []byte, options Options) (kinds.Object, error) {
	old, err := s.Get(kind, key)
	if err != nil {
		return nil, err
	}
	patched, err := applyPatch(old, patchType, patch)
	if err != nil {
		return nil, err
	}
	obj, err := decode(kind, patched, options)
	if err != nil {
		return nil, apierrors.NewInvalid(schema.GroupKind{}, "", field.ErrorList{field.Invalid(field.NewPath("patch"), string(patched), err.Error())})
	}
	if obj.GetName() != key.Name {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("the name of the object (%s) does not match the name on the URL (%s)", obj.GetName(), key.Name))
	}
	obj.SetNamespace(old.GetNamespace())
	return s.Update(kind, obj, options)
}

func applyPatch(old kinds.Object, patchType types.PatchType, patch []byte) ([]byte, error) {
	original, err := json.Marshal(old)
	if err != nil {
		return nil, err
	}
	var patched []byte
	switch patchType {
	case types.JSONPatchType:
		var operations jsonpatch.Patch
		if operations, err = jsonpatch.DecodePatch(patch); err != nil {
			break
		}
		if patched, err = operations.Apply(original); err != nil {
			return nil, apierrors.NewGenericServerResponse(http.StatusUnprocessableEntity, "", schema.GroupResource{}, "", err.Error(), 0, false)
		}
	case types.MergePatchType:
		patched, err = jsonpatch.MergePatch(original, patch)
	case types.StrategicMergePatchType:
		patched, err = strategicpatch.StrategicMergePatch(original, patch, old)
	default:
		err = fmt.Errorf("unknown patch type %q", patchType)
	}
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	return patched, nil
}
