package kinds

import "k8s.io/apiserver/pkg/endpoints/deprecation"

// Lifecycle gives the minor versions of Kubernetes in which a kind's version came and went. Zero means that it has
// always been there, or that it has not gone.
type Lifecycle struct{ Introduced, Deprecated, Removed int }

// WithLifecycle completes a kind from what k8s.io/api records on its Go type.
func WithLifecycle(kind *Kind) *Kind {
	obj := kind.New()
	kind.Lifecycle = Lifecycle{}
	if known, ok := obj.(interface{ APILifecycleIntroduced() (int, int) }); ok {
		_, kind.Lifecycle.Introduced = known.APILifecycleIntroduced()
	}
	if known, ok := obj.(interface{ APILifecycleDeprecated() (int, int) }); ok {
		_, kind.Lifecycle.Deprecated = known.APILifecycleDeprecated()
	}
	if known, ok := obj.(interface{ APILifecycleRemoved() (int, int) }); ok {
		_, kind.Lifecycle.Removed = known.APILifecycleRemoved()
	}
	kind.Deprecation = deprecation.WarningMessage(obj)
	return kind
}
