package apiserver

import (
	"github.com/starkube/starkube/cluster/internal/api/admission"
	"github.com/starkube/starkube/cluster/internal/api/kinds"
)

// Series returns a function with which a controller creates, at one instant, objects that differ only in their
// generated names. Defaults, mutation and validation would do the same for each, so they run for the first alone, and
// the others share its parts. The rules that count or consult, such as quota, still see every one.
// Where a webhook asks to see them, each is created in full.
func (s *Server) Series(kind *kinds.Kind, build func() kinds.Object) func() (kinds.Object, error) {
	var first kinds.Object
	return func() (_ kinds.Object, err error) {
		if first == nil || s.Admission.Guards(kind, "") {
			first, err = s.Create(kind, build(), Options{})
			return first, err
		}
		obj := ShallowCopy(first)
		obj.SetName("")
		obj.SetResourceVersion("")
		if err := s.checkObjectCount(kind, obj); err != nil {
			return nil, err
		}
		s.fillMetadata(kind, obj, false)
		if err := s.Admission.Validate(&admission.Request{Kind: kind, Object: obj}); err != nil {
			return nil, err
		}
		s.table(kind).Put(obj)
		return obj, nil
	}
}
