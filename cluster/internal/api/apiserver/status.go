package apiserver

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/kinds/check"
)

// withStatus returns what old becomes when a client sends obj to the status subresource.
func withStatus(kind *kinds.Kind, obj, old kinds.Object, options Options) (kinds.Object, field.ErrorList) {
	merged := kind.Status.Merge(obj, old)
	var errs field.ErrorList
	if options.FieldManager != "" && kind.StatusCarriesMetadata() {
		errs = copyMetadata(kind, merged, obj, old)
	}
	errs = append(errs, kind.Status.Validate(merged, old)...)
	if len(errs) == 0 && options.Warn != nil {
		for _, warning := range kinds.StatusWarnings(merged) {
			options.Warn(warning)
		}
	}
	return merged, errs
}

// copyMetadata gives merged the metadata that came with a write to a subresource.
func copyMetadata(kind *kinds.Kind, merged, sent, old kinds.Object) field.ErrorList {
	merged.SetAnnotations(sent.GetAnnotations())
	merged.SetFinalizers(sent.GetFinalizers())
	if kind != kinds.Deployment {
		merged.SetLabels(sent.GetLabels())
	}
	if kind != kinds.Pod {
		merged.SetOwnerReferences(sent.GetOwnerReferences())
	}
	return check.Run(func(root check.At) {
		root.In("metadata").Metadata(merged, kind.Namespaced, check.PathSegmentName)
		root.In("metadata").MetadataChange(merged, old)
	})
}
