package simulation

import (
	"bytes"
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/diff"

	"github.com/starkube/starkube/cluster/internal/kinds"
	"github.com/starkube/starkube/cluster/internal/store"
)

// monitor sees every write before any controller does. It keeps each object's bytes as written, to prove later that
// nothing has changed a stored object, or a part that it shares with another.
type monitor struct {
	store *store.Store
	// since is the last write that it did not see.
	since uint64
	// written is by resource version.
	written map[string]fingerprint
	objects []store.Object
	// checked is how many of the objects changedNow has seen.
	checked int
	// touched is the object that the user is about to write. That write is not held to any controller's bounds.
	touched types.UID
	// faults are those that showed in a write.
	faults []string
}

type fingerprint struct {
	name string
	data []byte
}

// message is a built-in kind. Its protobuf form is canonical, and much cheaper than JSON.
type message interface {
	Marshal() ([]byte, error)
	Unmarshal([]byte) error
}

func newMonitor(st *store.Store) *monitor {
	m := &monitor{store: st, since: st.Version(), written: map[string]fingerprint{}}
	for _, kind := range kinds.Builtin {
		st.Table(kind.Stored().Resource())
	}
	for _, table := range st.Tables() {
		for _, obj := range table.List("") {
			m.remember(obj)
		}
		table.Subscribe(func(revision store.Revision) {
			old, obj := revision.Old.Object(), revision.New.Object()
			m.faults = append(m.faults, m.changed(old)...)
			m.remember(obj)
			m.faults = append(m.faults, m.brokenBounds(old, obj)...)
		})
	}
	return m
}

func fingerprintOf(obj store.Object) fingerprint {
	data, err := obj.(message).Marshal()
	if err != nil {
		panic(err)
	}
	return fingerprint{nameOf(obj), data}
}

func (m *monitor) remember(obj store.Object) {
	if obj != nil {
		m.written[obj.GetResourceVersion()], m.objects = fingerprintOf(obj), append(m.objects, obj)
	}
}

func (m *monitor) changed(objects ...store.Object) (faults []string) {
	for _, obj := range objects {
		if obj == nil {
			continue
		}
		then, now := m.written[obj.GetResourceVersion()], fingerprintOf(obj)
		if then.name != now.name || !bytes.Equal(then.data, now.data) {
			faults = append(faults, fmt.Sprintf("%s was changed after it was stored as version %s:\n%s",
				now.name, obj.GetResourceVersion(), diff.Diff(then.decodeLike(obj), now.decodeLike(obj))))
		}
	}
	return faults
}

func (f fingerprint) decodeLike(obj store.Object) message {
	decoded := reflect.New(reflect.TypeOf(obj).Elem()).Interface().(message)
	if err := decoded.Unmarshal(f.data); err != nil {
		panic(err)
	}
	return decoded
}

// changedNow checks the current objects, events aside, and all that were written since the last call.
func (m *monitor) changedNow() []string {
	faults := m.changed(m.objects[m.checked:]...)
	m.checked = len(m.objects)
	for _, table := range m.store.Tables() {
		if table.Resource != kinds.Event.Resource() {
			faults = append(faults, m.changed(table.List("")...)...)
		}
	}
	return faults
}

// changedEver checks every object that was ever written, and the history as a watch would get it.
func (m *monitor) changedEver() []string {
	faults := m.changed(m.objects...)
	for _, table := range m.store.Tables() {
		faults = append(faults, m.changed(table.List("")...)...)
		revisions, _ := table.Since(max(table.Oldest(), m.since))
		for _, revision := range revisions {
			faults = append(faults, m.changed(revision.Old.Object(), revision.New.Object())...)
		}
	}
	return faults
}
