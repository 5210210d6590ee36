package apiserver

import (
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
)

const (
	// maxObjectSize is the largest request that a real server reads.
	maxObjectSize = 3 << 20
	// The objects above largeSize share maxLargeTotal. Smaller ones are bounded by their number alone.
	largeSize     = 8 << 10
	maxLargeTotal = 256 << 20
	// maxLargeHistory bounds the earlier versions of such objects that watches can resume across.
	maxLargeHistory = 64 << 20
	// addressSize is about that of a pod's address in an Endpoints object.
	addressSize = 128
)

// CheckRoom refuses a number of objects that the cluster could never hold, so that a controller need not find that
// out by making them.
func CheckRoom(kind *kinds.Kind, wanted int) error {
	if wanted > maxObjects {
		return fmt.Errorf("%d %s are wanted, and starkube holds at most %d", wanted, kind.Plural, maxObjects)
	}
	return nil
}

// largeObjects adds up the sizes of the large objects, so that they cannot use up the host's memory.
type largeObjects struct {
	sizes map[types.UID]int
	total int
	// replaced is the size of the versions that only a table's history holds.
	replaced map[*store.Table]int
}

func trackLargeObjects(s *store.Store) *largeObjects {
	b := &largeObjects{sizes: map[types.UID]int{}, replaced: map[*store.Table]int{}}
	s.Observe(func(table *store.Table, old, obj store.Object) {
		if old == nil {
			b.add(obj)
			return
		}
		size, wasLarge := b.sizes[old.GetUID()]
		if wasLarge {
			delete(b.sizes, old.GetUID())
			b.total -= size
			b.replaced[table] += size
			if b.replaced[table] > maxLargeHistory {
				table.Compact()
				delete(b.replaced, table)
			}
		}
		// Most writes are to the status of a small object, and are not worth measuring.
		if obj != nil && (wasLarge || obj.GetGeneration() == 0 || obj.GetGeneration() != old.GetGeneration()) {
			b.add(obj)
		}
	})
	return b
}

func (b *largeObjects) add(obj store.Object) {
	if size := sizeOf(obj); size > largeSize {
		b.sizes[obj.GetUID()] = size
		b.total += size
	}
}

// checkSize refuses an object that is too large, or that grows when there is no room left.
func (b *largeObjects) checkSize(kind *kinds.Kind, obj kinds.Object) error {
	size := sizeOf(obj)
	if size > maxObjectSize {
		return apierrors.NewRequestEntityTooLargeError(fmt.Sprintf("limit is %d", maxObjectSize))
	}
	if growth := size - b.sizes[obj.GetUID()]; size > largeSize && growth > 0 && b.total+growth > maxLargeTotal {
		return apierrors.NewForbidden(kind.Resource(), obj.GetName(),
			fmt.Errorf("starkube holds at most %d MiB of objects that are larger than %d KiB", maxLargeTotal>>20, largeSize>>10))
	}
	return nil
}

// sizeOf estimates the memory that an object takes. A workload's pods share most of theirs with its template.
// A Service's Endpoints and slices are rewritten too often to be measured.
func sizeOf(obj store.Object) int {
	if pod, ok := obj.(*corev1.Pod); ok && len(pod.OwnerReferences) > 0 {
		return 0
	}
	if endpoints, ok := obj.(*corev1.Endpoints); ok && endpoints.Labels["endpoints.kubernetes.io/managed-by"] != "" {
		size := endpoints.ObjectMeta.Size()
		for _, subset := range endpoints.Subsets {
			size += (len(subset.Addresses) + len(subset.NotReadyAddresses)) * addressSize
		}
		return size
	}
	if slice, ok := obj.(*discoveryv1.EndpointSlice); ok && slice.Labels[discoveryv1.LabelManagedBy] == "endpointslice-controller.k8s.io" {
		return slice.ObjectMeta.Size() + len(slice.Endpoints)*addressSize
	}
	if typed, ok := obj.(interface{ Size() int }); ok {
		return typed.Size()
	}
	data, _ := json.Marshal(obj)
	return len(data)
}
