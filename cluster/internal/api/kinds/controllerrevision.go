package kinds

import (
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/starkube/starkube/cluster/internal/api/kinds/check"
)

// ControllerRevision keeps a past template of a StatefulSet or DaemonSet.
var ControllerRevision = define(definition[appsv1.ControllerRevision]{
	gvk:    appsv1.SchemeGroupVersion.WithKind("ControllerRevision"),
	plural: "controllerrevisions",
	validate: func(root check.At, revision *appsv1.ControllerRevision) {
		if revision.Data.Raw == nil && revision.Data.Object == nil {
			root.In("data").Required("data is mandatory")
		}
		check.NotNegative(root.In("revision"), &revision.Revision)
	},
	validateChange: func(root check.At, revision, old *appsv1.ControllerRevision) {
		root.In("data").Immutable(revision.Data, old.Data)
	},
	columns: "Name, Controller, Revision, Age",
	cells: func(revision *appsv1.ControllerRevision, now time.Time) []any {
		controller := none
		if owner := metav1.GetControllerOfNoCopy(revision); owner != nil {
			controller = strings.ToLower(schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind().String()) + "/" + owner.Name
		}
		return []any{revision.Name, controller, revision.Revision, age(revision, now)}
	},
})
