package kinds

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/api/kinds/check"
)

const frozen = "field is immutable when `immutable` is set"

// ConfigMap holds settings for pods.
var ConfigMap = define(definition[corev1.ConfigMap]{
	gvk:        corev1.SchemeGroupVersion.WithKind("ConfigMap"),
	plural:     "configmaps",
	shortNames: []string{"cm"},
	validate: func(root check.At, cm *corev1.ConfigMap) {
		size := 0
		for _, key := range check.Keys(cm.Data) {
			root.In("data").Key(key).DataKey(key)
			if _, both := cm.BinaryData[key]; both {
				root.In("data").Key(key).Invalid(key, "duplicate of key present in binaryData")
			}
			size += len(cm.Data[key])
		}
		for _, key := range check.Keys(cm.BinaryData) {
			root.In("binaryData").Key(key).DataKey(key)
			size += len(cm.BinaryData[key])
		}
		if size > corev1.MaxSecretSize {
			root.In("").TooLong(corev1.MaxSecretSize)
		}
	},
	changeFirst: true,
	validateChange: func(root check.At, cm, old *corev1.ConfigMap) {
		if checkFrozen(root, cm.Immutable, old.Immutable, cm.Data, old.Data) && !same(cm.BinaryData, old.BinaryData) {
			root.In("binaryData").Forbidden(frozen)
		}
	},
	columns: "Name, Data, Age",
	cells: func(cm *corev1.ConfigMap, now time.Time) []any {
		return []any{cm.Name, int64(len(cm.Data) + len(cm.BinaryData)), age(cm, now)}
	},
})

// checkFrozen guards the data of a ConfigMap or Secret that was marked immutable, and reports whether it was.
func checkFrozen(root check.At, immutable, wasImmutable *bool, data, oldData any) bool {
	if !ptr.Deref(wasImmutable, false) {
		return false
	}
	if !ptr.Deref(immutable, false) {
		root.In("immutable").Forbidden(frozen)
	}
	if !same(data, oldData) {
		root.In("data").Forbidden(frozen)
	}
	return true
}
