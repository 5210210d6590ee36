package httpapi

import (
	"net/http"
	"slices"
	"strings"
	"sync"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/starkube/starkube/cluster/httpapi/internal/wire"
	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/core"
)

// question is a kind that is answered when it is created, and never stored.
type question struct {
	kind   *kinds.Kind
	answer handler
}

var questions = sync.OnceValue(func() []question {
	authentication, authorization := authenticationv1.SchemeGroupVersion, authorizationv1.SchemeGroupVersion
	binding := ask(corev1.SchemeGroupVersion.WithKind("Binding"), true, func(*request, *core.Parts, *corev1.Binding) error { return nil })
	binding.answer = (*request).bind
	return []question{
		binding,
		ask(authentication.WithKind("SelfSubjectReview"), false, (*request).reviewSelf),
		ask(authentication.WithKind("TokenReview"), false, (*request).reviewToken),
		ask(authorization.WithKind("LocalSubjectAccessReview"), true, (*request).reviewLocalAccess),
		ask(authorization.WithKind("SelfSubjectAccessReview"), false, (*request).reviewOwnAccess),
		ask(authorization.WithKind("SelfSubjectRulesReview"), false, (*request).reviewOwnRules),
		ask(authorization.WithKind("SubjectAccessReview"), false, (*request).reviewAccess),
	}
})

func ask[T any, P interface {
	*T
	kinds.Object
}](gvk schema.GroupVersionKind, namespaced bool, fill func(*request, *core.Parts, P) error) question {
	singular := strings.ToLower(gvk.Kind)
	kind := &kinds.Kind{GroupVersionKind: gvk, Plural: singular + "s", Singular: singular, Namespaced: namespaced, Verbs: []string{"create"}}
	kind.New = func() kinds.Object { return P(new(T)) }
	return question{kinds.WithLifecycle(kind), func(r *request) (*http.Response, error) {
		obj := P(new(T))
		if err := r.readInto(obj); err != nil {
			return nil, err
		}
		if err := r.cluster.Do(func(p *core.Parts) error { return fill(r, p, obj) }); err != nil {
			return nil, err
		}
		obj.GetObjectKind().SetGroupVersionKind(gvk)
		return r.reply(http.StatusCreated, obj)
	}}
}

// withQuestions puts the questions among the stored kinds where a real server lists them.
func (r *request) withQuestions(stored []*kinds.Kind) []*kinds.Kind {
	var asked []*kinds.Kind
	version := r.profile()
	for _, q := range questions() {
		if version.Serves(q.kind) {
			asked = append(asked, q.kind)
		}
	}
	middle := slices.IndexFunc(stored, func(kind *kinds.Kind) bool { return kind.Group == "autoscaling" })
	if middle < 0 {
		middle = len(stored)
	}
	return slices.Concat(asked[:1], stored[:middle], asked[1:], stored[middle:])
}

func (r *request) answerQuestion(resource schema.GroupVersionResource) (_ *http.Response, err error) {
	for _, q := range questions() {
		if q.kind.GroupVersion().WithResource(q.kind.Plural) != resource || !r.profile().Serves(q.kind) {
			continue
		}
		if r.kind = q.kind; r.verb() != "create" {
			return nil, wrongMethod()
		}
		if r.format, err = wire.Negotiate(r.Header.Get("Accept"), true); err != nil {
			return nil, err
		}
		return q.answer(r)
	}
	return nil, noSuchPath()
}
