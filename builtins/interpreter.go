package builtins

import (
	"context"
	"io"
	"time"

	"go.starlark.net/starlark"

	"github.com/starkube/starkube/builtins/internal/value"
	"github.com/starkube/starkube/internal/private"
)

// interpreterField makes private.Of(builtins.Call{}) return an interpreterAPI.
type interpreterField = private.Field[interpreterAPI]

// interpreterAPI is what package interp needs of this package, and no other program does.
type interpreterAPI struct{}

// NewSession binds the builtins to env. maxSteps is the limit on each script's steps, or zero.
func (interpreterAPI) NewSession(env Env, tools []Tool, maxSteps uint64) (interpreterSession, error) {
	s, err := newSession(env, tools)
	if err == nil {
		s.maxSteps = maxSteps
	}
	return interpreterSession{session: s}, err
}

// Equal is what == means in a script.
func (interpreterAPI) Equal(x, y starlark.Value) (bool, error) { return value.Equal(x, y) }

// Multiply is what * means in a script.
func (interpreterAPI) Multiply(x, y starlark.Value) (starlark.Value, error) { return multiply(x, y) }

// interpreterSession holds the methods that the deprecated [Set] must not gain.
type interpreterSession struct{ *session }

// AdvanceAtPrompt lets time pass while no script runs. What watches, controllers and handlers print goes to out.
func (s interpreterSession) AdvanceAtPrompt(ctx context.Context, d time.Duration, out io.Writer) error {
	stdout, stderr := s.env.Stdout, s.env.Stderr
	s.env.Stdout, s.env.Stderr = out, out
	defer func() { s.env.Stdout, s.env.Stderr = stdout, stderr }()
	err := s.env.Cluster.Advance(ctx, d)
	s.Flush(out, out)
	return err
}
