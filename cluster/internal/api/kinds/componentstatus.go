package kinds

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

// ComponentStatus is the health of a part of the control plane, which older tutorials begin by checking.
var ComponentStatus = define(definition[corev1.ComponentStatus]{ //nolint:staticcheck // deprecated, and still served
	gvk:          corev1.SchemeGroupVersion.WithKind("ComponentStatus"),
	plural:       "componentstatuses",
	shortNames:   []string{"cs"},
	clusterScope: true,
	verbs:        []string{"get", "list"},
	columns:      "Name, Status, Message, Error",
	cells: func(component *corev1.ComponentStatus, _ time.Time) []any { //nolint:staticcheck // as above
		status, message := "Unknown", ""
		for _, condition := range component.Conditions {
			if status, message = "Unhealthy", condition.Message; condition.Status == corev1.ConditionTrue {
				status = "Healthy"
			}
		}
		return []any{component.Name, status, message, ""}
	},
})
