package restapi

import (
	"net/http"
	"slices"
	"strings"
	"sync"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/core"
)

// virtualKind is a kind that is answered when it is created, and never stored.
type virtualKind struct {
	kind   *kinds.Kind
	create handler
}

var virtualKinds = sync.OnceValue(func() []virtualKind {
	authentication, authorization := authenticationv1.SchemeGroupVersion, authorizationv1.SchemeGroupVersion
	return []virtualKind{
		{kind: creatableKind[corev1.Binding](corev1.SchemeGroupVersion.WithKind("Binding"), true), create: bind},
		reviewKind(authentication.WithKind("SelfSubjectReview"), false, reviewer.reviewSelf),
		reviewKind(authentication.WithKind("TokenReview"), false, reviewer.reviewToken),
		reviewKind(authorization.WithKind("LocalSubjectAccessReview"), true, reviewer.reviewLocalAccess),
		reviewKind(authorization.WithKind("SelfSubjectAccessReview"), false, reviewer.reviewOwnAccess),
		reviewKind(authorization.WithKind("SelfSubjectRulesReview"), false, reviewer.reviewOwnRules),
		reviewKind(authorization.WithKind("SubjectAccessReview"), false, reviewer.reviewAccess),
	}
})

type objectPointer[T any] interface {
	*T
	kinds.Object
}

func creatableKind[T any, P objectPointer[T]](gvk schema.GroupVersionKind, namespaced bool) *kinds.Kind {
	singular := strings.ToLower(gvk.Kind)
	return kinds.WithLifecycle(&kinds.Kind{
		GroupVersionKind: gvk,
		Plural:           singular + "s",
		Singular:         singular,
		Namespaced:       namespaced,
		Verbs:            []string{"create"},
		New:              func() kinds.Object { return P(new(T)) },
	})
}

// reviewKind returns a kind whose objects are sent back with the status that fill gives them.
func reviewKind[
	T any, P objectPointer[T],
](gvk schema.GroupVersionKind, namespaced bool, fill func(reviewer, P) error) virtualKind {
	create := func(c *core.Cluster, r *request, w *responder) (*http.Response, error) {
		obj := P(new(T))
		if err := r.readInto(obj); err != nil {
			return nil, err
		}
		err := c.Do(func(p *core.Parts) error {
			return fill(reviewer{parts: p, caller: r.user, kind: gvk.GroupKind(), namespace: r.key.Namespace}, obj)
		})
		if err != nil {
			return nil, err
		}
		obj.GetObjectKind().SetGroupVersionKind(gvk)
		return w.reply(http.StatusCreated, obj)
	}
	return virtualKind{kind: creatableKind[T, P](gvk, namespaced), create: create}
}

// withVirtualKinds puts the virtual kinds among the stored ones, where a real server lists them.
func (apis servedAPIs) withVirtualKinds() []*kinds.Kind {
	var virtual []*kinds.Kind
	for _, v := range virtualKinds() {
		if apis.version.Serves(v.kind) {
			virtual = append(virtual, v.kind)
		}
	}
	middle := slices.IndexFunc(apis.stored, func(kind *kinds.Kind) bool { return kind.Group == "autoscaling" })
	if middle < 0 {
		middle = len(apis.stored)
	}
	return slices.Concat(virtual[:1], apis.stored[:middle], virtual[1:], apis.stored[middle:])
}

func serveVirtual(c *core.Cluster, r *request, w *responder, resource schema.GroupVersionResource) (*http.Response, error) {
	for _, v := range virtualKinds() {
		if v.kind.GroupVersion().WithResource(v.kind.Plural) != resource || !profileOf(c).Serves(v.kind) {
			continue
		}
		r.kind = v.kind
		if r.verb() != "create" {
			return nil, wrongMethod()
		}
		if err := w.negotiate(true); err != nil {
			return nil, err
		}
		return v.create(c, r, w)
	}
	return nil, noSuchPath()
}
