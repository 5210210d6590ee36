package custom

import (
	"fmt"
	"strconv"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
)

// storage converts objects as the strategy None does. An object is kept in the version that was the storage version
// when it was last written. Reading it applies that version's present defaults, and then only prunes it for another.
type storage struct {
	// versions holds all of the definition's, by apiVersion.
	versions map[string]*version
	current  *version
	// since is the definition's resource version. An object written later needs no new defaults.
	since uint64
}

func resourceVersion(obj kinds.Object) uint64 {
	number, _ := strconv.ParseUint(obj.GetResourceVersion(), 10, 64)
	return number
}

func apiVersion(obj kinds.Object) string { return obj.(*unstructured.Unstructured).GetAPIVersion() }

func (s *storage) servedAs(v *version) *kinds.Storage {
	served := &kinds.Storage{
		Read:   func(kept kinds.Object) kinds.Object { return s.read(kept, v) },
		Write:  s.write,
		Check:  s.check,
		Kind:   s.kind,
		Misfit: v.misfit,
	}
	if conversion := v.crd.Spec.Conversion; conversion.Strategy == apiextensionsv1.WebhookConverter {
		served.Webhook = conversion.Webhook
	}
	return served
}

func (s *storage) kind(name string) *kinds.Kind {
	if name == "" {
		return s.current.described
	}
	if v := s.versions[s.current.gvk.Group+"/"+name]; v != nil {
		return v.described
	}
	return nil
}

func (s *storage) read(kept kinds.Object, as *version) kinds.Object {
	from := s.versions[apiVersion(kept)]
	if from == as && resourceVersion(kept) > s.since {
		return kept
	}
	obj := kept.(*unstructured.Unstructured).DeepCopy()
	if from != nil {
		from.shape().conform(obj.Object)
	}
	if from != as {
		obj.SetGroupVersionKind(as.gvk)
		as.shape().trim(obj.Object)
	}
	return obj
}

func (s *storage) write(sent kinds.Object) kinds.Object {
	obj := sent.(*unstructured.Unstructured).DeepCopy()
	obj.SetGroupVersionKind(s.current.gvk)
	s.current.shape().conform(obj.Object)
	return obj
}

func (s *storage) check(kept kinds.Object) error {
	if s.versions[apiVersion(kept)] == nil {
		return fmt.Errorf("request to convert CR from an invalid group/version: %s", apiVersion(kept))
	}
	return nil
}
