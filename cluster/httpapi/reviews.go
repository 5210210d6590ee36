package httpapi

import (
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/starkube/starkube/cluster/internal/api/access"
	"github.com/starkube/starkube/cluster/internal/core"
)

func userInfo(u user.Info) authenticationv1.UserInfo {
	info := authenticationv1.UserInfo{Username: u.GetName(), UID: u.GetUID(), Groups: u.GetGroups(), Extra: map[string]authenticationv1.ExtraValue{}}
	for key, values := range u.GetExtra() {
		info.Extra[key] = values
	}
	return info
}

func (r *request) reviewSelf(p *core.Parts, review *authenticationv1.SelfSubjectReview) error {
	review.CreationTimestamp, review.Status.UserInfo = p.Clock.Stamp(), userInfo(r.user)
	return nil
}

func (*request) reviewToken(p *core.Parts, review *authenticationv1.TokenReview) error {
	if review.Spec.Token == "" {
		return apierrors.NewBadRequest("token is required for TokenReview in authentication")
	}
	audiences := review.Spec.Audiences
	if len(audiences) == 0 {
		audiences = []string{access.Issuer}
	}
	if holder, shared, err := p.API.Tokens.Check(review.Spec.Token, false, audiences...); err != nil {
		review.Status.Error = err.Error()
	} else {
		review.Status = authenticationv1.TokenReviewStatus{Authenticated: true, User: userInfo(holder), Audiences: shared}
	}
	return nil
}

func (r *request) reviewOwnAccess(p *core.Parts, review *authorizationv1.SelfSubjectAccessReview) (err error) {
	review.Status, err = r.decide(p, r.user, review.Spec.ResourceAttributes, review.Spec.NonResourceAttributes)
	return err
}

func (r *request) reviewAccess(p *core.Parts, review *authorizationv1.SubjectAccessReview) (err error) {
	spec := &review.Spec
	review.Status, err = r.decide(p, &user.DefaultInfo{Name: spec.User, Groups: spec.Groups}, spec.ResourceAttributes, spec.NonResourceAttributes)
	return err
}

func (r *request) reviewLocalAccess(p *core.Parts, review *authorizationv1.LocalSubjectAccessReview) error {
	if asked := review.Spec.ResourceAttributes; asked == nil || asked.Namespace != r.key.Namespace {
		return apierrors.NewBadRequest("spec.resourceAttributes.namespace must match namespace: " + r.key.Namespace)
	}
	return r.reviewAccess(p, (*authorizationv1.SubjectAccessReview)(review))
}

func (r *request) decide(p *core.Parts, u user.Info, resource *authorizationv1.ResourceAttributes, url *authorizationv1.NonResourceAttributes) (authorizationv1.SubjectAccessReviewStatus, error) {
	var asked authorizer.AttributesRecord
	switch {
	case (resource == nil) == (url == nil):
		return authorizationv1.SubjectAccessReviewStatus{}, apierrors.NewInvalid(r.kind.GroupKind(), "", field.ErrorList{
			field.Invalid(field.NewPath("spec", "resourceAttributes"), nil, "exactly one of nonResourceAttributes or resourceAttributes must be specified"),
		})
	case url != nil:
		asked = authorizer.AttributesRecord{User: u, Verb: url.Verb, Path: url.Path}
	default:
		asked = authorizer.AttributesRecord{
			User: u, Verb: resource.Verb, ResourceRequest: true, Namespace: resource.Namespace,
			APIGroup: resource.Group, Resource: resource.Resource, Subresource: resource.Subresource, Name: resource.Name,
		}
	}
	decision, reason, err := p.API.Admission.RBAC.Authorize(r.Context(), asked)
	return authorizationv1.SubjectAccessReviewStatus{Allowed: decision == authorizer.DecisionAllow, Reason: reason}, err
}

func (r *request) reviewOwnRules(p *core.Parts, review *authorizationv1.SelfSubjectRulesReview) error {
	if review.Spec.Namespace == "" {
		return apierrors.NewBadRequest("no namespace on request")
	}
	status := &review.Status
	rules, err := p.API.Admission.RBAC.RulesFor(r.user, review.Spec.Namespace)
	if err != nil {
		status.EvaluationError = err.Error()
	}
	for _, rule := range rules {
		if len(rule.NonResourceURLs) > 0 {
			status.NonResourceRules = append(status.NonResourceRules, authorizationv1.NonResourceRule{Verbs: rule.Verbs, NonResourceURLs: rule.NonResourceURLs})
		} else {
			status.ResourceRules = append(status.ResourceRules, authorizationv1.ResourceRule{
				Verbs: rule.Verbs, APIGroups: rule.APIGroups, Resources: rule.Resources, ResourceNames: rule.ResourceNames,
			})
		}
	}
	return nil
}
