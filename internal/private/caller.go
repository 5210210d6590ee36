package private

import (
	"context"

	"k8s.io/apiserver/pkg/authentication/user"
)

type callerKey struct{}

// WithCaller tells the API who has sent a request, so that it is not taken for the administrator's. A nil user leaves the
// request's bearer token to be checked as a service account's.
func WithCaller(ctx context.Context, caller user.Info) context.Context {
	return context.WithValue(ctx, callerKey{}, &caller)
}

// Caller returns what [WithCaller] was given.
func Caller(ctx context.Context) (caller user.Info, isSet bool) {
	held, isSet := ctx.Value(callerKey{}).(*user.Info)
	if !isSet {
		return nil, false
	}
	return *held, true
}
