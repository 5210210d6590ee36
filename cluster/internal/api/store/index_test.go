package store_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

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

func TestAScanFindsWhatALookAtEveryObjectWould(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(n int) string { return fmt.Sprint(random.IntN(n)) }
	oneOf := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	table := store.New(0).Table(corev1.Resource("configmaps"))
	found := 0
	for range 3000 {
		meta := metav1.ObjectMeta{Namespace: oneOf("a", "a-b"), Name: pick(100), Labels: map[string]string{oneOf("x", "y"): pick(20)}}
		if random.IntN(4) == 0 {
			table.Remove(store.KeyOf(&meta))
		} else {
			table.Put(&corev1.ConfigMap{ObjectMeta: meta})
		}
		selector, err := labels.Parse(oneOf("", "x", "x="+pick(20), "x in (1,"+pick(20)+")", "y in (1,2,3),x!=1", "x=1,x in (1,2)"))
		if err != nil {
			t.Fatal(err)
		}
		r := store.Range{Namespace: oneOf("", "a", "a-b"), Name: oneOf("", "", meta.Name), Labels: selector}
		want := slices.DeleteFunc(table.List(r.Namespace), func(obj store.Object) bool {
			return !selector.Matches(labels.Set(obj.GetLabels())) || r.Name != "" && obj.GetName() != r.Name
		})
		if got := slices.Collect(table.Scan(r)); !slices.Equal(got, want) || table.MaxCount(r) < len(want) {
			t.Fatalf("%+v has %d objects, and at most %d; want %d", r, len(got), table.MaxCount(r), len(want))
		}
		found += len(want)
	}
	if found == 0 {
		t.Error("nothing was ever found")
	}
}
