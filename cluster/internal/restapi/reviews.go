package restapi

import (
	"context"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/starkube/starkube/cluster/internal/api/access"
	"github.com/starkube/starkube/cluster/internal/core"
)

// reviewer fills in the status of one authentication or authorization review, with the cluster's lock held.
type reviewer struct {
	parts  *core.Parts
	caller user.Info
	// kind and namespace are those of the request's path.
	kind      schema.GroupKind
	namespace string
}

func userInfo(u user.Info) authenticationv1.UserInfo {
	info := authenticationv1.UserInfo{
		Username: u.GetName(),
		UID:      u.GetUID(),
		Groups:   u.GetGroups(),
		Extra:    map[string]authenticationv1.ExtraValue{},
	}
	for key, values := range u.GetExtra() {
		info.Extra[key] = values
	}
	return info
}

func (rv reviewer) reviewSelf(review *authenticationv1.SelfSubjectReview) error {
	review.CreationTimestamp = rv.parts.Clock.Stamp()
	review.Status.UserInfo = userInfo(rv.caller)
	return nil
}

func (rv reviewer) reviewToken(review *authenticationv1.TokenReview) error {
	if review.Spec.Token == "" {
		return apierrors.NewBadRequest("token is required for TokenReview in authentication")
	}
	audiences := review.Spec.Audiences
	if len(audiences) == 0 {
		audiences = []string{access.Issuer}
	}
	if holder, shared, err := rv.parts.API.Tokens.Check(review.Spec.Token, false, audiences...); err != nil {
		review.Status.Error = err.Error()
	} else {
		review.Status = authenticationv1.TokenReviewStatus{Authenticated: true, User: userInfo(holder), Audiences: shared}
	}
	return nil
}

func (rv reviewer) reviewOwnAccess(review *authorizationv1.SelfSubjectAccessReview) (err error) {
	review.Status, err = rv.decide(rv.caller, review.Spec.ResourceAttributes, review.Spec.NonResourceAttributes)
	return err
}

func (rv reviewer) reviewAccess(review *authorizationv1.SubjectAccessReview) (err error) {
	spec := &review.Spec
	review.Status, err = rv.decide(&user.DefaultInfo{
		Name:   spec.User,
		Groups: spec.Groups,
	}, spec.ResourceAttributes, spec.NonResourceAttributes)
	return err
}

func (rv reviewer) reviewLocalAccess(review *authorizationv1.LocalSubjectAccessReview) error {
	if asked := review.Spec.ResourceAttributes; asked == nil || asked.Namespace != rv.namespace {
		return apierrors.NewBadRequest("spec.resourceAttributes.namespace must match namespace: " + rv.namespace)
	}
	return rv.reviewAccess((*authorizationv1.SubjectAccessReview)(review))
}

func (rv reviewer) decide(
	u user.Info, resource *authorizationv1.ResourceAttributes, url *authorizationv1.NonResourceAttributes,
) (authorizationv1.SubjectAccessReviewStatus, error) {
	var asked authorizer.AttributesRecord
	switch {
	case (resource == nil) == (url == nil):
		return authorizationv1.SubjectAccessReviewStatus{}, apierrors.NewInvalid(rv.kind, "", field.ErrorList{
			field.Invalid(field.NewPath("spec", "resourceAttributes"), nil,
				"exactly one of nonResourceAttributes or resourceAttributes must be specified"),
		})
	case url != nil:
		asked = authorizer.AttributesRecord{User: u, Verb: url.Verb, Path: url.Path}
	default:
		asked = authorizer.AttributesRecord{
			User: u, Verb: resource.Verb, ResourceRequest: true, Namespace: resource.Namespace,
			APIGroup: resource.Group, Resource: resource.Resource, Subresource: resource.Subresource, Name: resource.Name,
		}
	}
	decision, reason, err := rv.parts.API.Admission.RBAC.Authorize(context.Background(), asked)
	return authorizationv1.SubjectAccessReviewStatus{Allowed: decision == authorizer.DecisionAllow, Reason: reason}, err
}

func (rv reviewer) reviewOwnRules(review *authorizationv1.SelfSubjectRulesReview) error {
	if review.Spec.Namespace == "" {
		return apierrors.NewBadRequest("no namespace on request")
	}
	status := &review.Status
	rules, err := rv.parts.API.Admission.RBAC.RulesFor(rv.caller, review.Spec.Namespace)
	if err != nil {
		status.EvaluationError = err.Error()
	}
	for _, rule := range rules {
		if len(rule.NonResourceURLs) > 0 {
			status.NonResourceRules = append(status.NonResourceRules, authorizationv1.NonResourceRule{
				Verbs:           rule.Verbs,
				NonResourceURLs: rule.NonResourceURLs,
			})
		} else {
			status.ResourceRules = append(status.ResourceRules, authorizationv1.ResourceRule{
				Verbs: rule.Verbs, APIGroups: rule.APIGroups, Resources: rule.Resources, ResourceNames: rule.ResourceNames,
			})
		}
	}
	return nil
}
