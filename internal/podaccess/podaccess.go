// Package podaccess is how a process in a pod reaches the API.
package podaccess

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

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
	if response.StatusCode < http.StatusBadRequest {
		return nil
	}
	refusal := &apierrors.StatusError{}
	if err := json.NewDecoder(response.Body).Decode(&refusal.ErrStatus); err != nil {
		return err
	}
	if !apierrors.IsUnauthorized(refusal) && !IsRefusal(refusal) {
		return nil
	}
	return refusal
}

// IsRefusal reports whether an error comes from authorization or admission, whose status may have any code.
func IsRefusal(err error) bool {
	marks := []string{`admission webhook "`, `failed calling webhook "`, "ValidatingAdmissionPolicy '"}
	return apierrors.IsForbidden(err) ||
		err != nil && slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(err.Error(), mark) })
}

// StreamQuery is the query of a request to exec or, without a command, to attach.
func StreamQuery(container string, command []string, stdin, tty bool) url.Values {
	return url.Values{
		"container": {container},
		"command":   command,
		"stdin":     {strconv.FormatBool(stdin)},
		"stdout":    {"true"},
		"stderr":    {strconv.FormatBool(!tty)},
		"tty":       {strconv.FormatBool(tty)},
	}
}

type admittedKey struct{}

// Admitted marks ctx as that of a stream which the API has been asked about already, as the user who wants it.
func Admitted(ctx context.Context) context.Context {
	return context.WithValue(ctx, admittedKey{}, true)
}

// IsAdmitted reports whether ctx was marked by [Admitted].
func IsAdmitted(ctx context.Context) bool { return ctx.Value(admittedKey{}) != nil }
