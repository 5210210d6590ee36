package httpapi

import (
	"crypto/subtle"
	"net/http"
	"slices"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	endpoints "k8s.io/apiserver/pkg/endpoints/request"

	"github.com/starkube/starkube/cluster/internal/api/access"
	"github.com/starkube/starkube/cluster/internal/core"
)

// admit finds out whom a request is from, and refuses it unless RBAC allows it.
func (s server) admit(r *request) error {
	if s.inCluster {
		return admitContainer(r)
	}
	token, isBearer := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	// Anyone can forge a certificate, so it counts only where presenting nothing makes the administrator.
	if s.token == "" && r.TLS != nil && len(r.TLS.PeerCertificates) > 0 {
		if r.user, _ = access.HolderOf(r.TLS.PeerCertificates[0], r.now()); r.user == nil {
			return apierrors.NewUnauthorized("Unauthorized")
		}
	} else if subtle.ConstantTimeCompare([]byte(token), []byte(s.token)) == 1 && isBearer == (s.token != "") {
		if r.user = access.Administrator(); r.Header.Get(authenticationv1.ImpersonateUserHeader) == "" {
			return nil
		}
	}
	return r.cluster.Do(func(p *core.Parts) (err error) {
		if r.user == nil {
			if r.user, _, err = p.API.Tokens.Check(token, s.token != "", access.Issuer); err != nil {
				return apierrors.NewUnauthorized("Unauthorized")
			}
		}
		if r.user, err = impersonate(p.API.Admission.RBAC, r.user, r.Header); err != nil {
			return err
		}
		return r.authorize(p.API.Admission.RBAC)
	})
}

func (r *request) authorize(rbac access.RBAC) error {
	parser := endpoints.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}
	info, err := parser.NewRequestInfo(r.Request)
	if err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	// The router would read these differently from the authorizer.
	if strings.Contains(r.URL.Path, "//") || info.Verb == "watch" && (r.Method != http.MethodGet || info.Subresource != "") {
		return noSuchPath()
	}
	return rbac.Require(authorizer.AttributesRecord{
		User: r.user, Verb: info.Verb, ResourceRequest: info.IsResourceRequest, Path: info.Path, Namespace: info.Namespace,
		APIGroup: info.APIGroup, APIVersion: info.APIVersion, Resource: info.Resource, Subresource: info.Subresource, Name: info.Name,
	})
}

// impersonate returns the user that the headers name, if any, provided that the caller may act as them.
func impersonate(rbac access.RBAC, caller user.Info, header http.Header) (user.Info, error) {
	as := &user.DefaultInfo{
		Name: header.Get(authenticationv1.ImpersonateUserHeader), UID: header.Get(authenticationv1.ImpersonateUIDHeader),
		Groups: slices.Clone(header.Values(authenticationv1.ImpersonateGroupHeader)),
	}
	if as.Name == "" {
		return caller, nil
	}
	needed := []authorizer.AttributesRecord{{Resource: "users", Name: as.Name}}
	for _, group := range as.Groups {
		needed = append(needed, authorizer.AttributesRecord{Resource: "groups", Name: group})
	}
	if as.UID != "" {
		needed = append(needed, authorizer.AttributesRecord{APIGroup: authenticationv1.GroupName, Resource: "uids", Name: as.UID})
	}
	if namespace, name, err := serviceaccount.SplitUsername(as.Name); err == nil {
		needed[0] = authorizer.AttributesRecord{Resource: "serviceaccounts", Namespace: namespace, Name: name}
		if len(as.Groups) == 0 {
			as.Groups = serviceaccount.MakeGroupNames(namespace)
		}
	}
	for _, permission := range needed {
		permission.User, permission.Verb, permission.ResourceRequest = caller, "impersonate", true
		if err := rbac.Require(permission); err != nil {
			return nil, err
		}
	}
	everyone := user.AllAuthenticated
	if as.Name == user.Anonymous {
		everyone = user.AllUnauthenticated
	}
	if !slices.Contains(as.Groups, everyone) && !slices.Contains(as.Groups, user.AllUnauthenticated) {
		as.Groups = append(as.Groups, everyone)
	}
	return as, nil
}
