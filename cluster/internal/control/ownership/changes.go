package ownership

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/starkube/starkube/cluster/internal/api/store"
)

// following is what has happened to an owner's children since its last call of ClaimChanged.
type following[O any] struct {
	owner   O
	written map[string]bool
}

// Changes are the children that a controller has yet to take into account.
type Changes[C any] struct {
	// IsAll says that Claimed holds all children, and that whatever was worked out from earlier ones is void.
	IsAll bool
	// Claimed are the children that are new or were written. Lost names the objects that are not children, or no longer.
	Claimed []C
	Lost    []string
}

// ClaimChanged is Claim for a controller that keeps its own account of an owner's children, so that a change to one
// costs no look at the others. It returns them all at first, and again after an error or a change to the owner's spec.
func (m *RefManager[O, C]) ClaimChanged(owner O, relevant func(C) bool) (changes Changes[C], err error) {
	key := store.KeyOf(owner)
	last := m.followed[key]
	m.followed[key] = &following[O]{owner: owner, written: map[string]bool{}}
	defer func() {
		if err != nil {
			delete(m.followed, key)
		}
	}()
	if last == nil || last.owner.GetUID() != owner.GetUID() || m.voidsAccount(last.owner, owner) {
		changes.IsAll = true
		changes.Claimed, err = m.Claim(owner, relevant)
		return changes, err
	}
	var written []C
	for _, name := range slices.Sorted(maps.Keys(last.written)) {
		if child, ok := m.children.Named(key.Namespace, name); ok && metav1.IsControlledBy(child, owner) {
			written = append(written, child)
		}
	}
	changes.Claimed, err = m.ClaimAmong(owner, written, relevant)
	for _, child := range changes.Claimed {
		delete(last.written, child.GetName())
	}
	changes.Lost = slices.Sorted(maps.Keys(last.written))
	return changes, err
}

func (m *RefManager[O, C]) voidsAccount(old, owner O) bool {
	return old.GetGeneration() != owner.GetGeneration() && (m.KeepsAccount == nil || !m.KeepsAccount(old, owner))
}

// Forget has the next call of ClaimChanged for an owner return all children.
func (m *RefManager[O, C]) Forget(owner store.Key) { delete(m.followed, owner) }
