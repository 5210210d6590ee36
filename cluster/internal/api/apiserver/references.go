package apiserver

import (
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
)

// dedupOwnerReferences removes the owner references that a user has given twice, with a warning.
func dedupOwnerReferences(obj kinds.Object, options Options) {
	var unique []metav1.OwnerReference
	var repeated []string
	for _, owner := range obj.GetOwnerReferences() {
		if slices.ContainsFunc(unique, func(earlier metav1.OwnerReference) bool { return reflect.DeepEqual(earlier, owner) }) {
			repeated = append(repeated, string(owner.UID))
		} else {
			unique = append(unique, owner)
		}
	}
	if len(repeated) == 0 {
		return
	}
	obj.SetOwnerReferences(unique)
	when := ""
	if options.patched {
		when = " after mutating admission happens"
	}
	if options.Warn != nil {
		options.Warn(".metadata.ownerReferences contains duplicate entries" + when +
			"; API server dedups owner references in 1.20+, " +
			"and may reject such requests as early as 1.24; please fix your requests; " +
			"duplicate UID(s) observed: " + strings.Join(repeated, ", "))
	}
}
