// Package podaccess is how a process in a pod reaches the API.
package podaccess

import (
	"context"
	"encoding/json"
	"net/http"
	"path"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Where a pod finds the API server, and its own credentials.
const (
	Server        = "https://kubernetes.default.svc"
	TokenFile     = "/var/run/secrets/kubernetes.io/serviceaccount/token" //nolint:gosec // a path
	NamespaceFile = "/var/run/secrets/kubernetes.io/serviceaccount/namespace"
)

// Path is that of a collection.
func Path(version schema.GroupVersion, namespace, plural string) string {
	prefix := "/apis"
	if version.Group == "" {
		prefix = "/api"
	}
	if namespace != "" {
		plural = path.Join("namespaces", namespace, plural)
	}
	return path.Join(prefix, version.String(), plural)
}

// Check fails if the API cannot be reached, or refuses the pod a request. It is for a stream, such as a watch, which the
// simulated network cannot carry, and which the caller then takes from the cluster itself.
func Check(ctx context.Context, pod http.RoundTripper, method, location string) error {
	request, err := http.NewRequestWithContext(ctx, method, Server+location, nil)
	if err != nil {
		return err
	}
	response, err := pod.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close() //nolint:errcheck // it is in memory
	if response.StatusCode != http.StatusUnauthorized && response.StatusCode != http.StatusForbidden {
		return nil
	}
	refusal := &apierrors.StatusError{}
	if err := json.NewDecoder(response.Body).Decode(&refusal.ErrStatus); err != nil {
		return err
	}
	return refusal
}
