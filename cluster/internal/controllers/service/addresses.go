package service

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/starkube/starkube/cluster/internal/sim/prefetch"
	"github.com/starkube/starkube/internal/sorted"
)

// maxAddresses is where a real Endpoints object is cut short.
const maxAddresses = 1000

// addressList holds addresses in the order of an Endpoints object.
type addressList struct {
	// lowest are as many as the object can list. It shares them, so they are replaced and never changed.
	lowest []corev1.EndpointAddress
	rest   *sorted.Set[corev1.EndpointAddress]
}

func newAddressList() *addressList { return &addressList{rest: sorted.New(compareAddresses)} }

func compareAddresses(a, b corev1.EndpointAddress) int {
	if order := strings.Compare(a.IP, b.IP); order != 0 {
		return order
	}
	return cmp.Compare(a.TargetRef.UID, b.TargetRef.UID)
}

func (l *addressList) len() int { return len(l.lowest) + l.rest.Len() }

// replace takes out addresses that the list has, and puts in others, whose slice it overwrites. It reports whether that
// has touched the lowest.
func (l *addressList) replace(removed, added []corev1.EndpointAddress) (touched bool) {
	isBeyond := func(address corev1.EndpointAddress) bool {
		return len(l.lowest) == maxAddresses && compareAddresses(address, l.lowest[maxAddresses-1]) > 0
	}
	edit := listEdit[corev1.EndpointAddress]{old: l.lowest, compare: compareAddresses}
	for _, address := range removed {
		if isBeyond(address) {
			l.rest.Delete(address)
		} else {
			edit.remove(address)
		}
	}
	edit.added = added[:0]
	for _, address := range added {
		if isBeyond(address) {
			l.rest.Put(address)
		} else {
			edit.added = append(edit.added, address)
		}
	}
	if edit.isEmpty() {
		return false
	}
	for edit.size() < maxAddresses && l.rest.Len() > 0 {
		next, _ := l.rest.First()
		l.rest.Delete(next)
		edit.added = append(edit.added, next)
	}
	for i := range l.lowest {
		prefetch.String(l.lowest[i].IP)
	}
	l.lowest = edit.result()
	if len(l.lowest) > maxAddresses {
		for _, address := range l.lowest[maxAddresses:] {
			l.rest.Put(address)
		}
		l.lowest = slices.Clone(l.lowest[:maxAddresses])
	}
	return true
}

// first returns up to maxAddresses of them, for a stored object.
func (l *addressList) first(count int) []corev1.EndpointAddress {
	if count == 0 {
		return nil
	}
	return slices.Clip(l.lowest[:count])
}
