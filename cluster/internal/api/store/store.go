// Package store is the cluster's etcd: it keeps the objects, their indexes and their recent history. It enforces no rule
// of Kubernetes. Package apiserver is the only writer, apart from the recorder of events.
//
// Each resource has a [Table]. A write takes the next resource version, replaces the object, updates the indexes,
// appends a [Revision] to the history from which watches resume, and calls the observers, by which controllers find work.
//
// A stored object is never changed, so readers share it. An object can also be lazy: stored as a function that builds it
// when it is read. Events are, since most are never read.
package store

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// Object is a pointer to a k8s.io/api type, or an Unstructured.
type Object = interface {
	metav1.Object
	runtime.Object
}

// Key names an object within its table. The namespace of a cluster-scoped object is empty.
type Key = types.NamespacedName

// KeyOf returns the key of obj.
func KeyOf(obj metav1.Object) Key { return Key{Namespace: obj.GetNamespace(), Name: obj.GetName()} }

// Store is a set of tables that share one sequence of resource versions.
type Store struct {
	// Now dates each write.
	Now func() time.Time
	// Annotate, if set, gives what the revision of each write is to remember besides the object.
	Annotate func(obj Object) any

	version   uint64
	tables    map[schema.GroupResource]*Table
	last      *Table
	observers []func(table *Table, old, obj Object)
}

// New returns an empty store whose first write gets a resource version above the one given.
func New(version uint64) *Store {
	return &Store{Now: func() time.Time { return time.Time{} }, version: version, tables: map[schema.GroupResource]*Table{}}
}

// Version is the resource version of the last write.
func (s *Store) Version() uint64 { return s.version }

// Table returns the table of a resource, which starts empty.
func (s *Store) Table(resource schema.GroupResource) *Table {
	if s.last == nil || s.last.Resource != resource { // one write asks several times
		s.last = s.tables[resource]
	}
	if s.last == nil {
		s.last = newTable(s, resource)
		s.tables[resource] = s.last
	}
	return s.last
}

// Tables lists the tables in use, by group and name.
func (s *Store) Tables() []*Table {
	return slices.SortedFunc(maps.Values(s.tables), func(a, b *Table) int {
		return cmp.Or(cmp.Compare(a.Resource.Group, b.Resource.Group), cmp.Compare(a.Resource.Resource, b.Resource.Resource))
	})
}

// Observe is Table.Observe for every table, present and future. Lazy objects are not reported.
func (s *Store) Observe(observe func(table *Table, old, obj Object)) {
	s.observers = append(s.observers, observe)
}

// FormatVersion spells a resource version as objects hold it.
func FormatVersion(version uint64) string { return strconv.FormatUint(version, 10) }

// NextVersion takes the next resource version.
func (s *Store) NextVersion() uint64 {
	s.version++
	return s.version
}
