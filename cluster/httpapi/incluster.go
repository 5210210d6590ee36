package httpapi

import (
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/starkube/starkube/cluster/internal/api/access"
	"github.com/starkube/starkube/cluster/internal/core"
)

func init() { core.ServeAPI = serveContainer }

// serveContainer answers a simulated process, whose connection carries a single exchange.
func serveContainer(c *core.Cluster, httpRequest *http.Request) *http.Response {
	return server{cluster: c, inCluster: true}.respond(httpRequest, nil)
}

// admitContainer is admit for a caller who is nobody without a token.
func admitContainer(r *request) error {
	return r.cluster.Do(func(p *core.Parts) (err error) {
		r.user = &user.DefaultInfo{Name: user.Anonymous, Groups: []string{user.AllUnauthenticated}}
		if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") && token != "" {
			if r.user, _, err = p.API.Tokens.Check(token, false, access.Issuer); err != nil {
				return apierrors.NewUnauthorized("Unauthorized")
			}
		}
		if r.user, err = impersonate(p.API.Admission.RBAC, r.user, r.Header); err != nil {
			return err
		}
		if err := r.authorize(p.API.Admission.RBAC); err != nil || !r.isEndless() {
			return err
		}
		return notSimulated("a watch or a followed log, from within a container,")
	})
}

func (r *request) isEndless() bool {
	path := strings.Split(strings.Trim(r.URL.Path, "/")+"///", "/")
	return r.isSet("watch") || r.isSet("follow") || path[0] == "api" && path[2] == "watch" || path[0] == "apis" && path[3] == "watch"
}
