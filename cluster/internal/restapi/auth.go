package restapi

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
	"github.com/starkube/starkube/internal/private"
)

// checkAccess finds out whom a request is from, and refuses it unless RBAC allows it.
func (s Server) checkAccess(r *request) error {
	var err error
	caller, hasCaller := private.Caller(r.Context())
	switch {
	case s.inCluster:
		r.user, err = authenticateContainer(s.Cluster, r.Header)
	case caller != nil:
		r.user = caller
	case hasCaller:
		r.user, err = authenticateToken(s.Cluster, strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), true)
	default:
		r.user, err = authenticate(s.Cluster, s.AdminToken, r.Request)
	}
	if err != nil {
		return err
	}
	isAdministrator := !s.inCluster && !hasCaller && presentsAdminToken(s.AdminToken, r.Request)
	if isAdministrator && r.Header.Get(authenticationv1.ImpersonateUserHeader) == "" {
		return nil
	}
	err = s.Cluster.Do(func(p *core.Parts) error {
		actingAs, err := impersonate(p.API.Admission.RBAC, r.user, r.Header)
		if err != nil {
			return err
		}
		r.user = actingAs
		return authorize(p.API.Admission.RBAC, r.user, r.Request)
	})
	if err == nil && s.inCluster && r.isLongRunning() {
		return notSimulated("a watch or a followed log, from within a container,")
	}
	return err
}

// authenticate returns the user of a request from outside the cluster.
func authenticate(c *core.Cluster, adminToken string, r *http.Request) (user.Info, error) {
	switch {
	case presentsCertificate(adminToken, r):
		holder, _ := access.HolderOf(r.TLS.PeerCertificates[0], timeOf(c))
		if holder == nil {
			return nil, apierrors.NewUnauthorized("Unauthorized")
		}
		return holder, nil
	case presentsAdminToken(adminToken, r):
		return access.Administrator(), nil
	}
	return authenticateToken(c, strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), adminToken != "")
}

// presentsCertificate holds only where presenting nothing makes the administrator, since anyone can forge a certificate.
func presentsCertificate(adminToken string, r *http.Request) bool {
	return adminToken == "" && r.TLS != nil && len(r.TLS.PeerCertificates) > 0
}

// presentsAdminToken holds for the administrator's token or, if there is none, for no credentials at all.
func presentsAdminToken(adminToken string, r *http.Request) bool {
	token, isBearer := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	matches := subtle.ConstantTimeCompare([]byte(token), []byte(adminToken)) == 1
	return matches && isBearer == (adminToken != "") && !presentsCertificate(adminToken, r)
}

// authenticateContainer returns the user of a request from a container, who is anonymous without a token.
func authenticateContainer(c *core.Cluster, header http.Header) (user.Info, error) {
	scheme, token, _ := strings.Cut(header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") || token == "" {
		return &user.DefaultInfo{Name: user.Anonymous, Groups: []string{user.AllUnauthenticated}}, nil
	}
	return authenticateToken(c, token, false)
}

// authenticateToken returns the service account that holds a token.
func authenticateToken(c *core.Cluster, token string, overSocket bool) (user.Info, error) {
	return core.Get(c, func(p *core.Parts) (user.Info, error) {
		holder, _, err := p.API.Tokens.Check(token, overSocket, access.Issuer)
		if err != nil {
			return nil, apierrors.NewUnauthorized("Unauthorized")
		}
		return holder, nil
	})
}

func authorize(rbac access.RBAC, caller user.Info, r *http.Request) error {
	parser := endpoints.RequestInfoFactory{
		APIPrefixes:          sets.NewString("api", "apis"),
		GrouplessAPIPrefixes: sets.NewString("api"),
	}
	info, err := parser.NewRequestInfo(r)
	if err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	// The router would read these differently from the authorizer.
	if strings.Contains(r.URL.Path, "//") || info.Verb == "watch" && (r.Method != http.MethodGet || info.Subresource != "") {
		return noSuchPath()
	}
	return rbac.Require(authorizer.AttributesRecord{
		User: caller, Verb: info.Verb, ResourceRequest: info.IsResourceRequest, Path: info.Path, Namespace: info.Namespace,
		APIGroup:    info.APIGroup,
		APIVersion:  info.APIVersion,
		Resource:    info.Resource,
		Subresource: info.Subresource,
		Name:        info.Name,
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
		needed = append(needed, authorizer.AttributesRecord{
			APIGroup: authenticationv1.GroupName,
			Resource: "uids",
			Name:     as.UID,
		})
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
