package profile

import (
	"reflect"
	"strings"
	"sync"
)

// laterFields gives the minor version of each field that the libraries' types have gained since the default version.
var laterFields = map[string]int{
	"CSIDriverSpec.preventPodSchedulingIfMissing": 36,
	"CSIDriverSpec.serviceAccountTokenInSecrets":  35,
	"CSINode.status":                                       37,
	"ClusterTrustBundleProjection.user":                    37,
	"ConfigMapVolumeSource.defaultUser":                    37,
	"CustomResourceDefinitionCondition.observedGeneration": 35,
	"CustomResourceDefinitionStatus.observedGeneration":    35,
	"Device.nodeAllocatableResources":                      37,
	"DeviceAttribute.bools":                                36,
	"DeviceAttribute.ints":                                 36,
	"DeviceAttribute.strings":                              36,
	"DeviceAttribute.versions":                             36,
	"DeviceCounterConsumption.compatibilityGroups":         37,
	"DeviceRequestAllocationResult.skipNodeOperations":     37,
	"DeviceSubRequest.derivedAttributes":                   37,
	"DownwardAPIVolumeFile.user":                           37,
	"DownwardAPIVolumeSource.defaultUser":                  37,
	"EmptyDirVolumeSource.mode":                            37,
	"ExactDeviceRequest.derivedAttributes":                 37,
	"GRPCAction.mode":                                      37,
	"HTTPGetAction.protocol":                               37,
	"HorizontalPodAutoscalerCondition.observedGeneration":  37,
	"JobSpec.scheduling":                                   37,
	"KeyToPath.user":                                       37,
	"NodeAllocatableResourceClaimStatus.mapping":           37,
	"NodeAllocatableResourceClaimStatus.overhead":          37,
	"NodeSpec.podPreemptionPolicy":                         37,
	"NodeStatus.declaredFeatures":                          35,
	"NodeSystemInfo.runningInUserNamespace":                37,
	"PersistentVolumeClaimStatus.healthStatus":             37,
	"PodCertificateProjection.user":                        37,
	"PodCertificateProjection.userAnnotations":             35,
	"PodSpec.evictionResponders":                           37,
	"PodSpec.schedulingGroup":                              36,
	"PodStatus.allocatedResources":                         35,
	"PodStatus.nodeAllocatableResourceClaimStatuses":       36,
	"PodStatus.resources":                                  35,
	"PodStatus.volumeHealth":                               37,
	"ProjectedVolumeSource.defaultUser":                    37,
	"ResourceHealth.message":                               36,
	"ResourceSliceSpec.partitionTypeAttribute":             37,
	"ResourceSliceSpec.skipNodeOperations":                 37,
	"SecretVolumeSource.defaultUser":                       37,
	"ServiceAccountTokenProjection.user":                   37,
	"VolumeMount.bindMountOptions":                         37,
	"VolumeMountStatus.volumeStatus":                       36,
}

// Knows reports whether the version has the field of an API type with this JSON name. An older version knows all that
// the default one does.
func (p Profile) Knows(owner reflect.Type, name string) bool {
	since, later := laterFields[owner.Name()+"."+name]
	return !later || since <= p.Minor
}

// branch is a field that is a later one, or that leads to some.
type branch struct {
	index []int
	// since is set for a later field.
	since int
	// isMap says that the structs below are the values of a map.
	isMap bool
	below tree
}

// tree holds the branches of a struct, by JSON name.
type tree map[string]branch

// trees remembers what is the same for every cluster, by type.
var trees sync.Map

func treeOf(obj any) tree {
	t := reflect.TypeOf(obj)
	known, ok := trees.Load(t)
	if !ok {
		known, _ = trees.LoadOrStore(t, grow(t, map[reflect.Type]tree{}))
	}
	return known.(tree)
}

func grow(t reflect.Type, seen map[reflect.Type]tree) tree {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice || t.Kind() == reflect.Map {
		t = t.Elem()
	}
	if known, ok := seen[t]; ok || t.Kind() != reflect.Struct {
		return known
	}
	seen[t] = nil // a type may contain itself
	grown := tree{}
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		since := laterFields[t.Name()+"."+name]
		below := grow(field.Type, seen)
		switch {
		case name == "" && field.Anonymous:
			for name, inlined := range below {
				inlined.index = append([]int{field.Index[0]}, inlined.index...)
				grown[name] = inlined
			}
		case since > 0 || len(below) > 0:
			grown[name] = branch{index: field.Index, since: since, isMap: field.Type.Kind() == reflect.Map, below: below}
		}
	}
	seen[t] = grown
	return grown
}

// DropLater clears the fields of obj that the version does not know, as decoding protobuf would have.
func (p Profile) DropLater(obj any) { p.drop(reflect.ValueOf(obj), treeOf(obj)) }

func (p Profile) drop(value reflect.Value, fields tree) {
	switch value = reflect.Indirect(value); value.Kind() {
	case reflect.Slice:
		for i := range value.Len() {
			p.drop(value.Index(i), fields)
		}
	case reflect.Map:
		for _, key := range value.MapKeys() {
			item := reflect.New(value.Type().Elem()).Elem()
			item.Set(value.MapIndex(key))
			p.drop(item, fields)
			value.SetMapIndex(key, item)
		}
	case reflect.Struct:
		for _, b := range fields {
			field := value.FieldByIndex(b.index)
			if b.since <= p.Minor {
				p.drop(field, b.below)
			} else if !field.IsZero() {
				field.SetZero()
			}
		}
	}
}
