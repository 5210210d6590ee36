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
	"github.com/starkube/starkube/cluster/internal/kinds"
)

// question is a kind that is answered when it is created, and never stored.
type question struct {
	kind   *kinds.Kind
	answer handler
}

var questions = sync.OnceValue(func() []question {
	authentication, authorization := authenticationv1.SchemeGroupVersion, authorizationv1.SchemeGroupVersion
	binding := ask(corev1.SchemeGroupVersion.WithKind("Binding"), true, func(*corev1.Binding) error { return nil })
	binding.answer = (*request).bind
	return []question{
		binding,
		ask(authentication.WithKind("SelfSubjectReview"), false, func(review *authenticationv1.SelfSubjectReview) error {
			review.Status.UserInfo = authenticationv1.UserInfo{Username: "kubernetes-admin", Groups: []string{"system:masters", "system:authenticated"}}
			return nil
		}),
		ask(authentication.WithKind("TokenReview"), false, func(*authenticationv1.TokenReview) error { return notSimulated("checking a token") }),
		ask(authorization.WithKind("LocalSubjectAccessReview"), true, func(*authorizationv1.LocalSubjectAccessReview) error { return noAuthorization() }),
		ask(authorization.WithKind("SelfSubjectAccessReview"), false, func(review *authorizationv1.SelfSubjectAccessReview) error {
			review.Status.Allowed = true
			return nil
		}),
		ask(authorization.WithKind("SelfSubjectRulesReview"), false, func(review *authorizationv1.SelfSubjectRulesReview) error {
			all := []string{"*"}
			review.Status.ResourceRules = []authorizationv1.ResourceRule{{Verbs: all, APIGroups: all, Resources: all}}
			review.Status.NonResourceRules = []authorizationv1.NonResourceRule{{Verbs: all, NonResourceURLs: all}}
			return nil
		}),
		ask(authorization.WithKind("SubjectAccessReview"), false, func(*authorizationv1.SubjectAccessReview) error { return noAuthorization() }),
	}
})

func noAuthorization() error { return notSimulated("any user but the administrator") }

func ask[T any, P interface {
	*T
	kinds.Object
}](gvk schema.GroupVersionKind, namespaced bool, fill func(P) error) question {
	singular := strings.ToLower(gvk.Kind)
	kind := &kinds.Kind{GroupVersionKind: gvk, Plural: singular + "s", Singular: singular, Namespaced: namespaced, Verbs: []string{"create"}}
	kind.New = func() kinds.Object { return P(new(T)) }
	return question{kind, func(r *request) (*http.Response, error) {
		obj := P(new(T))
		if err := r.readInto(obj); err != nil {
			return nil, err
		}
		if err := fill(obj); err != nil {
			return nil, err
		}
		obj.GetObjectKind().SetGroupVersionKind(gvk)
		return r.reply(http.StatusCreated, obj)
	}}
}

// withQuestions puts the questions among the stored kinds where a real server lists them.
func withQuestions(stored []*kinds.Kind) []*kinds.Kind {
	var asked []*kinds.Kind
	for _, q := range questions() {
		asked = append(asked, q.kind)
	}
	middle := slices.IndexFunc(stored, func(kind *kinds.Kind) bool { return kind.Group == "autoscaling" })
	if middle < 0 {
		middle = len(stored)
	}
	return slices.Concat(asked[:1], stored[:middle], asked[1:], stored[middle:])
}

func (r *request) answerQuestion(resource schema.GroupVersionResource) (_ *http.Response, err error) {
	for _, q := range questions() {
		if q.kind.GroupVersion().WithResource(q.kind.Plural) != resource {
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
