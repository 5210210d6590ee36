package private

import "context"

type readOnlyKey struct{}

// ReadOnly marks ctx as that of a caller who changes nothing that it lists, and so is given the stored objects, not copies.
func ReadOnly(ctx context.Context) context.Context {
	return context.WithValue(ctx, readOnlyKey{}, true)
}

// IsReadOnly reports whether ctx was marked by [ReadOnly].
func IsReadOnly(ctx context.Context) bool { return ctx.Value(readOnlyKey{}) != nil }
