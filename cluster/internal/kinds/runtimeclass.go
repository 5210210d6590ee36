package kinds

import (
	"time"

	nodev1 "k8s.io/api/node/v1"

	"github.com/starkube/starkube/cluster/internal/kinds/check"
	"github.com/starkube/starkube/cluster/internal/kinds/podspec"
)

// RuntimeClass names a container runtime, with its cost and the nodes that have it.
var RuntimeClass = define(definition[nodev1.RuntimeClass]{
	gvk:          nodev1.SchemeGroupVersion.WithKind("RuntimeClass"),
	plural:       "runtimeclasses",
	clusterScope: true,
	validate: func(root check.At, class *nodev1.RuntimeClass) {
		root.In("handler").DNSLabel(class.Handler)
		if class.Scheduling != nil {
			root.In("scheduling", "nodeSelector").Labels(class.Scheduling.NodeSelector)
			podspec.CheckTolerations(root.In("scheduling", "tolerations"), class.Scheduling.Tolerations)
		}
	},
	validateChange: func(root check.At, class, old *nodev1.RuntimeClass) {
		root.In("handler").Immutable(class.Handler, old.Handler)
	},
	columns: "Name, Handler, Age",
	cells: func(class *nodev1.RuntimeClass, now time.Time) []any {
		return []any{class.Name, class.Handler, age(class, now)}
	},
})
