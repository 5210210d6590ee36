package store_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/starkube/starkube/cluster/internal/api/store"
)

func TestAnIndexFindsWhatALookAtEveryObjectWould(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(n int) string { return fmt.Sprint(random.IntN(n)) }
	table := store.New(0).Table(corev1.Resource("configmaps"))
	index := table.Index(store.Object.GetFinalizers)
	for step := range 3000 {
		meta := metav1.ObjectMeta{Namespace: pick(2), Name: pick(8)}
		for range random.IntN(5) {
			meta.Finalizers = append(meta.Finalizers, pick(4)) // in any order, and with repeats
		}
		if random.IntN(4) == 0 {
			table.Remove(store.KeyOf(&meta))
		} else {
			table.Put(&corev1.ConfigMap{ObjectMeta: meta})
		}
		value := pick(4)
		want := slices.DeleteFunc(table.List(""), func(obj store.Object) bool { return !slices.Contains(obj.GetFinalizers(), value) })
		if got := index.Lookup(value); !slices.Equal(got, want) || index.Count(value) != len(want) {
			t.Fatalf("step %d: %d objects are found for %s, and %d counted; want %d", step, len(got), value, index.Count(value), len(want))
		}
	}
}
