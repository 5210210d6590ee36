// Package quota measures what objects use of a namespace's ResourceQuotas.
package quota

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"
	lists "k8s.io/apiserver/pkg/quota/v1"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
)

// Ledger follows every write, so that admission never sees a stale total and nothing needs rolling back.
// A quota's namespace is counted in full only when the quota is first asked about.
type Ledger struct {
	// Changed, if set, is told of each quota whose total has moved. It must not write.
	Changed func(quota store.Key)

	store  *store.Store
	quotas *store.Table
	totals map[types.UID]corev1.ResourceList
}

// NewLedger returns the ledger of a store.
func NewLedger(s *store.Store) *Ledger {
	l := &Ledger{store: s, quotas: s.Table(kinds.ResourceQuota.Resource()), totals: map[types.UID]corev1.ResourceList{}}
	s.Observe(l.record)
	return l
}

// In lists the quotas of a namespace.
func (l *Ledger) In(namespace string) (quotas []*corev1.ResourceQuota) {
	if namespace == "" || l.quotas.Len() == 0 {
		return nil
	}
	for _, obj := range l.quotas.List(namespace) {
		quotas = append(quotas, obj.(*corev1.ResourceQuota))
	}
	return quotas
}

// Used returns a total for each resource that a stored quota limits.
func (l *Ledger) Used(quota *corev1.ResourceQuota) corev1.ResourceList {
	if l.totals[quota.UID] == nil {
		total := corev1.ResourceList{}
		for name := range quota.Spec.Hard {
			total[name] = count(0)
		}
		for _, table := range l.store.Tables() {
			if table.Resource == kinds.Event.Resource() {
				continue
			}
			for _, obj := range table.List(quota.Namespace) {
				total = lists.Add(total, Charge(quota, table.Resource, obj))
			}
		}
		l.totals[quota.UID] = total
	}
	return maps.Clone(l.totals[quota.UID])
}

func (l *Ledger) record(table *store.Table, old, obj store.Object) {
	if was, ok := old.(*corev1.ResourceQuota); ok && (obj == nil || !countsAlike(was.Spec, obj.(*corev1.ResourceQuota).Spec)) {
		delete(l.totals, was.UID)
	}
	if l.quotas.Len() == 0 || table.Resource == kinds.Event.Resource() {
		return
	}
	written := obj
	if obj == nil {
		written = old
	}
	for _, quota := range l.In(written.GetNamespace()) {
		before, after := Charge(quota, table.Resource, old), Charge(quota, table.Resource, obj)
		if lists.Equals(before, after) {
			continue
		}
		if total := l.totals[quota.UID]; total != nil {
			l.totals[quota.UID] = lists.Add(lists.Subtract(total, before), after)
		}
		if l.Changed != nil {
			l.Changed(store.KeyOf(quota))
		}
	}
}

// countsAlike reports whether two specs differ at most in the amounts of their limits.
func countsAlike(a, b corev1.ResourceQuotaSpec) bool {
	hasSameNames := maps.EqualFunc(a.Hard, b.Hard, func(_, _ resource.Quantity) bool { return true })
	a.Hard = b.Hard
	return hasSameNames && equality.Semantic.DeepEqual(a, b)
}
