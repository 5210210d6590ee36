package manifest

import (
	"encoding/json"
	"fmt"
	"io"

	"sigs.k8s.io/kustomize/api/types"
)

// modernize warns of the deprecated fields of a kustomization that have exact successors, and returns it with those in
// their place. kustomize would warn on the process's own standard error, past any redirection.
//
//nolint:staticcheck // the deprecated fields are the subject
func modernize(text []byte, warnings io.Writer) []byte {
	var k types.Kustomization
	if k.Unmarshal(text) != nil {
		return text
	}
	replaced := types.Kustomization{Bases: k.Bases, CommonLabels: k.CommonLabels, ImageTags: k.ImageTags}
	messages := *replaced.CheckDeprecatedFields()
	if len(messages) == 0 {
		return text
	}
	k.Resources, k.Images = append(k.Resources, k.Bases...), append(k.Images, k.ImageTags...)
	if len(k.CommonLabels) > 0 {
		k.Labels = append(k.Labels, types.Label{Pairs: k.CommonLabels, IncludeSelectors: true})
	}
	k.Bases, k.CommonLabels, k.ImageTags = nil, nil, nil
	modern, err := json.Marshal(k)
	if err != nil {
		return text
	}
	for _, message := range messages {
		fmt.Fprintln(warnings, message)
	}
	return modern
}
