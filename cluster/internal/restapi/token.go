package restapi

import (
	"fmt"
	"net/http"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/starkube/starkube/cluster/internal/api/access"
	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/kinds/check"
	"github.com/starkube/starkube/cluster/internal/api/store"
	"github.com/starkube/starkube/cluster/internal/core"
)

var tokenRequestKind = authenticationv1.SchemeGroupVersion.WithKind("TokenRequest")

func issueToken(c *core.Cluster, r *request, w *responder) (*http.Response, error) {
	var tokenRequest authenticationv1.TokenRequest
	if err := r.readInto(&tokenRequest); err != nil {
		return nil, err
	}
	tokenRequest.SetGroupVersionKind(tokenRequestKind)
	tokenRequest.Namespace, tokenRequest.Name = r.key.Namespace, r.key.Name
	if len(tokenRequest.Spec.Audiences) == 0 {
		tokenRequest.Spec.Audiences = []string{access.Issuer}
	}
	check.Default(&tokenRequest.Spec.ExpirationSeconds, 3600)
	err := c.Do(func(p *core.Parts) error {
		if err := p.API.ReviewCreation(r.kind, r.key, &tokenRequest, reviewOptions(r, w)); err != nil {
			return err
		}
		return fillToken(p, r.key, &tokenRequest)
	})
	if err != nil {
		return nil, err
	}
	return w.reply(http.StatusCreated, &tokenRequest)
}

func fillToken(p *core.Parts, key store.Key, tokenRequest *authenticationv1.TokenRequest) error {
	account, err := p.API.Get(kinds.ServiceAccount, key)
	if err != nil {
		return err
	}
	seconds := *tokenRequest.Spec.ExpirationSeconds
	var fault string
	if seconds < 600 {
		fault = "may not specify a duration less than 10 minutes"
	} else if seconds > 1<<32 {
		fault = "may not specify a duration larger than 2^32 seconds"
	}
	if fault != "" {
		return apierrors.NewInvalid(tokenRequestKind.GroupKind(), "",
			field.ErrorList{field.Invalid(field.NewPath("spec", "expirationSeconds"), seconds, fault)})
	}
	bound, err := boundObject(p, key, tokenRequest.Spec.BoundObjectRef)
	if err != nil {
		return err
	}
	tokenRequest.CreationTimestamp = p.Clock.Stamp()
	expiry := tokenRequest.CreationTimestamp.Add(time.Duration(seconds) * time.Second)
	tokenRequest.Status.ExpirationTimestamp = metav1.NewTime(expiry)
	tokenRequest.Status.Token = p.API.Tokens.Issue(account.(*corev1.ServiceAccount), bound, tokenRequest.Spec.Audiences, expiry)
	return nil
}

// boundObject returns what a token is to expire with, or nil.
func boundObject(p *core.Parts, account store.Key, ref *authenticationv1.BoundObjectReference) (kinds.Object, error) {
	if ref == nil {
		return nil, nil
	}
	gvk := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind)
	kind := p.API.Catalog.ByKind(gvk)
	if kind != kinds.Pod && kind != kinds.Secret && kind != kinds.Node {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("cannot bind token to object of type %s", gvk))
	}
	bound, err := p.API.Get(kind, store.Key{Namespace: account.Namespace, Name: ref.Name})
	if pod, ok := bound.(*corev1.Pod); ok && pod.Spec.ServiceAccountName != account.Name {
		return nil, apierrors.NewBadRequest(fmt.Sprintf(
			"cannot bind token for serviceaccount %q to pod running with different serviceaccount name.",
			account.Name))
	}
	return bound, err
}
