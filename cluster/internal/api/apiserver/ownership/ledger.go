// Package ownership knows which manager owns which fields of an object.
//
// Kubernetes' field manager costs far more than the rest of a write, and few objects ever need its answer. So stored
// objects carry no managed fields. A user's write only goes into a journal, which is replayed when someone applies
// to the object or reads its managed fields. Whatever changed between users' writes was the controllers' doing.
package ownership

import (
	"cmp"
	"encoding/json"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	kjson "sigs.k8s.io/json"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/profile"
)

// maxJournal bounds the old versions of an object that are kept alive.
const maxJournal = 64

// Entries are an object's managed fields.
type Entries = []metav1.ManagedFieldsEntry

// Ledger holds the ownership of every object that a user has written.
type Ledger struct {
	// Accounts is the whole state, and can be saved and loaded as JSON.
	Accounts map[types.UID]*Account

	catalog  Catalog
	managers map[managerKey]fieldManager
}

// Account is the ownership of an object as one user's write left it. A later write makes a new account, so that the
// revisions in the store's history keep theirs.
type Account struct {
	Entries Entries `json:",omitempty"`
	Journal []step  `json:",omitempty"`
	// Latest is the object as the last user's write left it.
	Latest snapshot
	Time   metav1.Time

	// previous, if set, is the account before the journal's last step, which may have replayed the others already.
	previous *Account
}

// step is a journalled write. The controllers took the object from Before to Old, and then the user sent Sent.
type step struct {
	Writer
	Before, Old, Sent snapshot
}

// Writer says who wrote, and when.
type Writer struct {
	Manager     string
	Subresource string `json:",omitempty"`
	// APIVersion is set if a built-in kind was not written in its stored version.
	APIVersion string `json:",omitempty"`
	Time       metav1.Time
}

// Catalog says what a cluster serves.
type Catalog interface {
	Profile() profile.Profile
	ByKind(gvk schema.GroupVersionKind) *kinds.Kind
	VersionsOf(stored *kinds.Kind) []*kinds.Kind
}

// NewLedger returns an empty ledger.
func NewLedger(catalog Catalog) *Ledger {
	return &Ledger{Accounts: map[types.UID]*Account{}, catalog: catalog, managers: map[managerKey]fieldManager{}}
}

// Note journals a write that turned old, which is nil for a creation, into stored. None of the objects may change later.
func (l *Ledger) Note(kind *kinds.Kind, w Writer, old, sent, stored kinds.Object) {
	previous := cmp.Or(l.Accounts[stored.GetUID()], &Account{})
	latest := step{Writer: w, Before: previous.Latest, Old: snapshot{object: old}, Sent: snapshot{object: sent}}
	a := &Account{
		Entries: previous.Entries, Journal: append(previous.Journal, latest),
		Latest: snapshot{object: stored}, Time: w.Time, previous: previous,
	}
	l.Accounts[stored.GetUID()] = a
	if len(a.Journal) > maxJournal {
		l.replay(kind, a)
	}
}

// Set records the entries of an object that is being stored.
func (l *Ledger) Set(stored kinds.Object, entries Entries, now metav1.Time) {
	l.Accounts[stored.GetUID()] = &Account{Entries: entries, Latest: snapshot{object: stored}, Time: now}
}

// Forget drops an object that is gone.
func (l *Ledger) Forget(uid types.UID) { delete(l.Accounts, uid) }

// Of returns the entries of an object as it is now stored. Asking changes no later answer.
func (l *Ledger) Of(kind *kinds.Kind, current kinds.Object) Entries {
	return l.From(l.Accounts[current.GetUID()], kind, current)
}

// From is Of for any state of an object, given the account that it had then.
func (l *Ledger) From(a *Account, kind *kinds.Kind, current kinds.Object) Entries {
	if a == nil {
		return l.creditControllers(kind, nil, nil, current, current.GetCreationTimestamp())
	}
	l.replay(kind, a)
	return l.creditControllers(kind, a.Entries, a.Latest.read(kind), current, a.Time)
}

func (l *Ledger) replay(kind *kinds.Kind, a *Account) {
	if a.previous != nil {
		l.replay(kind, a.previous)
		a.Entries = a.previous.Entries
		a.Journal = a.Journal[len(a.Journal)-1:]
		a.previous = nil
	}
	for _, s := range a.Journal {
		old := s.Old.read(kind)
		a.Entries = l.creditControllers(kind, a.Entries, s.Before.read(kind), old, s.Time)
		sent := s.Sent.read(kind)
		a.Entries = l.Update(l.versionOf(kind, sent), s.Writer, a.Entries, old, sent)
	}
	a.Journal = nil
}

// versionOf is the version in which a custom resource was sent, if that is still served.
func (l *Ledger) versionOf(kind *kinds.Kind, sent kinds.Object) *kinds.Kind {
	if kind.Storage == nil || sent == nil {
		return kind
	}
	return cmp.Or(l.catalog.ByKind(sent.GetObjectKind().GroupVersionKind()), kind)
}

func (l *Ledger) creditControllers(kind *kinds.Kind, entries Entries, before, after kinds.Object, at metav1.Time) Entries {
	if after == nil || before != nil && before.GetResourceVersion() == after.GetResourceVersion() {
		return entries
	}
	w := Writer{Manager: "kube-controller-manager", Time: at}
	entries = l.Update(kind, w, entries, before, withoutSideEffects(before, after))
	if kind.Status == nil {
		return entries
	}
	if w.Subresource = "status"; kind == kinds.Pod || kind == kinds.Node {
		w.Manager = "kubelet"
	}
	if kind.StatusCarriesMetadata() {
		after = statusOnly(kind, before, after)
	}
	return l.Update(kind, w, entries, before, after)
}

// withoutSideEffects undoes the changes that come with a write to a subresource: a pod's binding to its node, and the
// revision that accompanies a Deployment's status.
func withoutSideEffects(before, after kinds.Object) kinds.Object {
	switch was := before.(type) {
	case *corev1.Pod:
		pod := *after.(*corev1.Pod)
		pod.Spec.NodeName = was.Spec.NodeName
		return &pod
	case *appsv1.Deployment:
		deployment := *after.(*appsv1.Deployment)
		deployment.Annotations = was.Annotations
		return &deployment
	}
	return after
}

// statusOnly is before with what the writer of its status has changed, which for a Deployment includes the revision.
func statusOnly(kind *kinds.Kind, before, after kinds.Object) kinds.Object {
	merged := kind.Status.Merge(after, cmp.Or(before, kind.New()))
	if kind == kinds.Deployment {
		merged.SetAnnotations(after.GetAnnotations())
	}
	return merged
}

// Same reports whether two lists give the same fields to the same managers.
func Same(a, b Entries) bool {
	return len(a) == len(b) && !slices.ContainsFunc(a, func(x metav1.ManagedFieldsEntry) bool {
		return !slices.ContainsFunc(b, func(y metav1.ManagedFieldsEntry) bool {
			y.Time = x.Time
			return equality.Semantic.DeepEqual(x, y)
		})
	})
}

// snapshot is an object, or none. A loaded one stays JSON until it is read, when its kind is known.
type snapshot struct {
	object kinds.Object
	saved  json.RawMessage
}

func (s snapshot) MarshalJSON() ([]byte, error) {
	if s.saved != nil {
		return s.saved, nil
	}
	return json.Marshal(s.object)
}

func (s *snapshot) UnmarshalJSON(data []byte) error {
	if string(data) != "null" {
		s.saved = slices.Clone(data)
	}
	return nil
}

func (s *snapshot) read(kind *kinds.Kind) kinds.Object {
	if s.saved != nil {
		if obj := kind.New(); kjson.UnmarshalCaseSensitivePreserveInts(s.saved, obj) == nil {
			s.object, s.saved = obj, nil
		}
	}
	return s.object
}
