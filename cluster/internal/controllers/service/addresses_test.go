package service

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestAddressListFollowsChangesAroundTheLimit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	all := make([]corev1.EndpointAddress, 2*maxAddresses)
	for i := range all {
		all[i] = corev1.EndpointAddress{IP: fmt.Sprintf("10.244.%d.%d", i/256, i%256), TargetRef: &corev1.ObjectReference{}}
	}
	slices.SortFunc(all, compareAddresses)
	list := newAddressList()
	isMember := make([]bool, len(all))
	for step := range 400 {
		var removed, added []corev1.EndpointAddress
		for _, i := range random.Perm(len(all))[:1<<random.IntN(10)] {
			if isMember[i] {
				removed = append(removed, all[i])
			}
			isMember[i] = random.IntN(2) == 0
			if isMember[i] {
				added = append(added, all[i])
			}
		}
		stored := list.lowest
		before := slices.Clone(stored)
		touched := list.replace(removed, added)

		var want []corev1.EndpointAddress
		for i := range all {
			if isMember[i] {
				want = append(want, all[i])
			}
		}
		lowest := want[:min(len(want), maxAddresses)]
		switch {
		case list.len() != len(want) || !slices.Equal(list.lowest, lowest):
			t.Fatalf("step %d: the list has %d addresses and lists %d; want %d in order", step, list.len(), len(list.lowest), len(want))
		case !touched && !slices.Equal(before, lowest):
			t.Fatalf("step %d: a change to the lowest was not reported", step)
		case !slices.Equal(stored, before):
			t.Fatalf("step %d: the addresses of a stored object were changed", step)
		}
	}
}
