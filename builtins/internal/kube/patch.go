package kube

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/starkube/starkube/cluster"
)

// PatchTypeFor is the best kind of merge patch that an object takes. A custom resource has no merge strategies.
func PatchTypeFor(obj cluster.Object) types.PatchType {
	if _, custom := obj.(runtime.Unstructured); custom {
		return types.MergePatchType
	}
	return types.StrategicMergePatchType
}

// ThreeWayPatch returns the patch, of PatchTypeFor(live), that gives the live object all that is in wanted, and takes
// from it what was in previous and is no longer wanted. It is nil if there is nothing to change.
func ThreeWayPatch(previous, wanted []byte, live cluster.Object) (patch []byte, err error) {
	current, err := json.Marshal(live)
	if err != nil {
		return nil, err
	}
	if PatchTypeFor(live) == types.MergePatchType {
		patch, err = jsonmergepatch.CreateThreeWayJSONMergePatch(previous, wanted, current)
	} else {
		var strategies strategicpatch.PatchMetaFromStruct
		if strategies, err = strategicpatch.NewPatchMetaFromStruct(live); err == nil {
			patch, err = strategicpatch.CreateThreeWayMergePatch(previous, wanted, current, strategies, true)
		}
	}
	if string(patch) == "{}" {
		return nil, err
	}
	return patch, err
}
