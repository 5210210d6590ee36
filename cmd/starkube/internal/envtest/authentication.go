package envtest

import (
	"encoding/json"
	"fmt"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apiserver/pkg/authentication/authenticator"
	"k8s.io/apiserver/pkg/authentication/group"
	"k8s.io/apiserver/pkg/authentication/request/bearertoken"
	"k8s.io/apiserver/pkg/authentication/request/union"
	"k8s.io/apiserver/pkg/authentication/request/x509"
	"k8s.io/apiserver/pkg/authentication/token/tokenfile"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/util/cert"

	"github.com/starkube/starkube/internal/private"
)

// authenticated tells next who has sent each request: the holder of a client certificate or of a token in the file, or
// someone anonymous. Any other token is left for the cluster to check as a service account's.
func authenticated(s settings, next http.Handler) (http.Handler, error) {
	var methods []authenticator.Request
	if file := s.values["client-ca-file"]; file != "" {
		options := x509.DefaultVerifyOptions()
		var err error
		options.Roots, err = cert.NewPool(file)
		if err != nil {
			return nil, fmt.Errorf("--client-ca-file: %w", err)
		}
		methods = append(methods, x509.New(options, x509.CommonNameUserConversion))
	}
	if file := s.values["token-auth-file"]; file != "" {
		tokens, err := tokenfile.NewCSV(file)
		if err != nil {
			return nil, fmt.Errorf("--token-auth-file: %w", err)
		}
		methods = append(methods, bearertoken.New(tokens))
	}
	anyMethod := group.NewAuthenticatedGroupAdder(union.New(methods...))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var caller user.Info
		switch response, ok, err := anyMethod.AuthenticateRequest(r); {
		case ok:
			caller = response.User
		case r.Header.Get("Authorization") != "":
		case err == nil && s.values["anonymous-auth"] != "false":
			caller = &user.DefaultInfo{Name: user.Anonymous, Groups: []string{user.AllUnauthenticated}}
		default:
			refuse(w)
			return
		}
		next.ServeHTTP(w, r.WithContext(private.WithCaller(r.Context(), caller)))
	}), nil
}

func refuse(w http.ResponseWriter) {
	status := apierrors.NewUnauthorized("Unauthorized").Status()
	status.APIVersion, status.Kind = "v1", "Status"
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusUnauthorized)
	_ = json.NewEncoder(w).Encode(status)
}
