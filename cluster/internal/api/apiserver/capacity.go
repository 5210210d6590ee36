package apiserver

import (
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
)

const (
	// maxObjectSize is the largest request that a real server reads.
	maxObjectSize = 3 << 20
	// The objects above bulkySize share maxBulk. Smaller ones are bounded by their number alone.
	bulkySize = 8 << 10
	maxBulk   = 256 << 20
	// maxBulkyHistory bounds the earlier versions of such objects that watches can resume across.
	maxBulkyHistory = 64 << 20
)

// CheckRoom refuses a number of objects that the cluster could never hold, so that a controller need not find that
// out by making them.
func CheckRoom(kind *kinds.Kind, wanted int) error {
	if wanted > maxObjects {
		return fmt.Errorf("%d %s are wanted, and starkube holds at most %d", wanted, kind.Plural, maxObjects)
	}
	return nil
}

// bulk keeps count of the large objects.
type bulk struct {
	sizes map[types.UID]int
	total int
	// replaced is the size of the versions that only a table's history holds.
	replaced map[*store.Table]int
}

func watchBulk(s *store.Store) *bulk {
	b := &bulk{sizes: map[types.UID]int{}, replaced: map[*store.Table]int{}}
	s.Observe(func(table *store.Table, old, obj store.Object) {
		if old == nil {
			b.add(obj)
			return
		}
		size, wasBulky := b.sizes[old.GetUID()]
		if wasBulky {
			delete(b.sizes, old.GetUID())
			b.total -= size
			if b.replaced[table] += size; b.replaced[table] > maxBulkyHistory {
				table.ForgetHistory()
				delete(b.replaced, table)
			}
		}
		// Most writes are to the status of a small object, and are not worth measuring.
		if obj != nil && (wasBulky || obj.GetGeneration() == 0 || obj.GetGeneration() != old.GetGeneration()) {
			b.add(obj)
		}
	})
	return b
}

func (b *bulk) add(obj store.Object) {
	if size := sizeOf(obj); size > bulkySize {
		b.sizes[obj.GetUID()] = size
		b.total += size
	}
}

// admit refuses an object that is too large, or that grows when there is no room left.
func (b *bulk) admit(kind *kinds.Kind, obj kinds.Object) error {
	size := sizeOf(obj)
	if size > maxObjectSize {
		return apierrors.NewRequestEntityTooLargeError(fmt.Sprintf("limit is %d", maxObjectSize))
	}
	if growth := size - b.sizes[obj.GetUID()]; size > bulkySize && growth > 0 && b.total+growth > maxBulk {
		return apierrors.NewForbidden(kind.Resource(), obj.GetName(),
			fmt.Errorf("starkube holds at most %d MiB of objects that are larger than %d KiB", maxBulk>>20, bulkySize>>10))
	}
	return nil
}

// sizeOf is about the memory that an object takes. A workload's pods share most of theirs with its template.
func sizeOf(obj store.Object) int {
	if pod, ok := obj.(*corev1.Pod); ok && len(pod.OwnerReferences) > 0 {
		return 0
	}
	if typed, ok := obj.(interface{ Size() int }); ok {
		return typed.Size()
	}
	data, _ := json.Marshal(obj)
	return len(data)
}
