package store

import (
	"math/rand/v2"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

func TestASubscriberGetsEachWriteToItsRangeOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	table := New(0).Table(corev1.Resource("pods"))
	ranges := make([]Range, 40)
	cancels := make([]func(), len(ranges))
	var got []int
	for i := range ranges {
		selector, err := labels.Parse(pick("", "a=1", "a in (1,2)", "a!=1", "a"))
		if err != nil {
			t.Fatal(err)
		}
		ranges[i] = Range{Namespace: pick("", "x", "y"), Name: pick("", "", "p"), Labels: selector}
		cancels[i] = table.SubscribeTo(ranges[i], func(Revision) { got = append(got, i) })
	}
	for range 200 {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: pick("x", "y"), Name: pick("p", "q"), Labels: labels.Set{pick("a", "b"): pick("1", "2")}}}
		old, _ := table.Get(KeyOf(pod))
		got = nil
		table.Put(pod)
		for i, r := range ranges {
			has := func(obj Object) bool {
				return obj != nil && (r.Namespace == "" || r.Namespace == pod.Namespace) && (r.Name == "" || r.Name == pod.Name) &&
					r.Labels.Matches(labels.Set(obj.GetLabels()))
			}
			times := len(slices.DeleteFunc(slices.Clone(got), func(other int) bool { return other != i }))
			if times > 1 || times == 0 && (has(old) || has(pod)) {
				t.Fatalf("%+v got the change from %v to %v %d times", r, old, pod, times)
			}
		}
	}
	for _, cancel := range cancels {
		cancel()
	}
	if table.IsWatched() {
		t.Error("a subscriber is left")
	}
}
