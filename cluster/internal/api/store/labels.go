package store

import (
	"maps"
	"reflect"
	"unsafe"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// LabelsID is equal for stored objects of one namespace that share their labels, as replicas and the versions of one
// object mostly do.
type LabelsID struct {
	namespace string
	labels    unsafe.Pointer
}

// LabelsIDOf returns that of a stored object.
func LabelsIDOf(obj metav1.Object) LabelsID {
	return LabelsID{namespace: obj.GetNamespace(), labels: address(obj.GetLabels())}
}

// SameLabels reports whether two objects have equal labels, and is quick if they share them.
func SameLabels(a, b metav1.Object) bool {
	first, second := a.GetLabels(), b.GetLabels()
	return address(first) == address(second) || maps.Equal(first, second)
}

func address(labels map[string]string) unsafe.Pointer { return reflect.ValueOf(labels).UnsafePointer() }
