// Package interp runs Starlark scripts whose builtins drive an in-memory Kubernetes cluster.
package interp

import (
	"context"
	"io"
	"io/fs"
	"maps"

	"go.starlark.net/starlark"

	"github.com/starkube/starkube/builtins"
	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/internal/private"
	"github.com/starkube/starkube/interp/internal/engine"
)

// Session runs scripts, one at a time, on one cluster. Each sees the globals that the earlier ones defined.
type Session struct{ engineField }

// engineField makes private.Of return the engine to the REPL and the other front ends.
type engineField = private.Field[*engine.Engine]

// An Option configures [New].
type Option func(*config)

type config engine.Config

// WithCluster sets the cluster, which the caller closes. Without it the session creates one.
func WithCluster(c *cluster.Cluster) Option { return func(o *config) { o.Env.Cluster = c } }

// WithClusterOptions configures the clusters that the session creates, at first or when a script calls cluster().
func WithClusterOptions(options ...cluster.Option) Option {
	return func(o *config) { o.Env.ClusterOptions = append(o.Env.ClusterOptions, options...) }
}

// WithRemote makes the builtins drive a real cluster, in real time.
func WithRemote(remote builtins.Remote) Option { return func(o *config) { o.Env.Remote = &remote } }

// WithStdout sets where print writes. By default that is discarded.
func WithStdout(w io.Writer) Option { return func(o *config) { o.Env.Stdout = w } }

// WithStderr sets where warnings go. By default they are discarded.
func WithStderr(w io.Writer) Option { return func(o *config) { o.Env.Stderr = w } }

// WithGlobals predeclares more names, which hide builtins of the same name.
func WithGlobals(globals starlark.StringDict) Option {
	return func(o *config) { maps.Copy(o.Globals, globals) }
}

// WithTools adds optional parts, such as kubectl and the shell.
func WithTools(tools ...builtins.Tool) Option {
	return func(o *config) { o.Tools = append(o.Tools, tools...) }
}

// WithHostAccess lets scripts read any file, use the network and run the host's programs. Without it they read only
// below their own folder and the working folder.
func WithHostAccess() Option { return func(o *config) { o.Env.AllowHost = true } }

// WithFS makes scripts load modules and read manifests from fsys instead of the host.
func WithFS(fsys fs.FS) Option { return func(o *config) { o.Env.Files = fsys } }

// WithMaxSteps stops each script after that many steps of Starlark computation. There is no limit by default.
func WithMaxSteps(steps uint64) Option { return func(o *config) { o.MaxSteps = steps } }

// WithGuard has each script, call and input run under the context that guard returns, and calls release afterwards.
// If the guard ends that context, its cause is the error. Any goroutine may call current.
func WithGuard(guard func(ctx context.Context, current func() *cluster.Cluster) (_ context.Context, release func())) Option {
	return func(o *config) { o.Guard = guard }
}

// New returns a session.
func New(options ...Option) (*Session, error) {
	c := config{Env: builtins.Env{Stdout: io.Discard, Stderr: io.Discard}, Globals: starlark.StringDict{}}
	for _, option := range options {
		option(&c)
	}
	e, err := engine.New(engine.Config(c))
	if err != nil {
		return nil, err
	}
	return &Session{engineField: private.Hold(e)}, nil
}

// Exec runs a script. The file name shows in errors, and the files that the script names are relative to it.
//
// The error gives the position, the cause and the source line. It wraps the context's error if the script was
// interrupted, and the API's error if the cluster refused a request.
func (s *Session) Exec(ctx context.Context, filename, source string) error {
	return private.Of(s).Exec(ctx, filename, source)
}

// Cluster returns the cluster that scripts act on now. A script that calls cluster() replaces it.
func (s *Session) Cluster() *cluster.Cluster { return private.Of(s).Builtins().Cluster() }

// Close releases the tools, and the cluster if the session created it.
func (s *Session) Close() { private.Of(s).Builtins().Close() }
