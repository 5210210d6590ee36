package apiserver

import (
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/store"
)

// maxAttempts ends a write whose object changes during every call of a webhook. A real server has a timeout instead.
const maxAttempts = 16

// errChanged ends an attempt at a write whose object was written by someone else while it was suspended.
var errChanged = errors.New("the object changed while the write was suspended")

// retry repeats a write until it gets to its commit with the object unchanged. Each attempt reads the object anew.
func retry[T any](kind *kinds.Kind, name string, attempt func() (T, error)) (T, error) {
	for range maxAttempts {
		if result, err := attempt(); !errors.Is(err, errChanged) {
			return result, err
		}
	}
	var none T
	return none, apierrors.NewConflict(kind.Resource(), name, errModified)
}

// unchanged returns what is stored for old, or errChanged if that is another version by now.
// Nothing may suspend a write between this check and its commit.
func (s *Server) unchanged(kind *kinds.Kind, old kinds.Object) (kinds.Object, error) {
	current, exists := s.table(kind).Get(store.KeyOf(old))
	if !exists || current.GetResourceVersion() != old.GetResourceVersion() {
		return nil, errChanged
	}
	return current, nil
}

// createOnUpdate is Create for an update or apply that found no object. If one appears meanwhile, that is to be updated.
func (s *Server) createOnUpdate(kind *kinds.Kind, obj kinds.Object, options Options) (kinds.Object, error) {
	key := store.KeyOf(obj)
	obj.SetResourceVersion("")
	created, err := s.Create(kind, obj, options)
	if _, exists := s.table(kind).Get(key); exists && apierrors.IsAlreadyExists(err) {
		return nil, errChanged
	}
	return created, err
}
