// Package engine compiles and runs Starlark for a session: whole scripts, the modules they load, and a REPL's input.
package engine

import (
	"context"
	"fmt"
	"maps"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/starkube/starkube/builtins"
	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/internal/private"
)

// Config says what a session is made of.
type Config struct {
	Env      builtins.Env
	Tools    []builtins.Tool
	Globals  starlark.StringDict
	MaxSteps uint64
	Guard    Guard
}

// Guard is documented with interp.WithGuard.
type Guard = func(ctx context.Context, current func() *cluster.Cluster) (_ context.Context, release func())

// Engine is the state of one session.
type Engine struct {
	config      Config
	builtins    Builtins
	predeclared starlark.StringDict
	// globals holds what scripts and the REPL's input have defined.
	globals starlark.StringDict
	modules map[string]starlark.StringDict
	// loading is the chain of files that are being run, outermost first.
	loading []string
}

// New returns an engine with no globals.
func New(config Config) (*Engine, error) {
	set, err := private.Of(builtins.Call{}).NewSession(config.Env, config.Tools, config.MaxSteps)
	if err != nil {
		return nil, err
	}
	e := &Engine{config: config, builtins: set, predeclared: maps.Clone(set.Globals()), globals: starlark.StringDict{}}
	maps.Copy(e.predeclared, config.Globals)
	maps.Copy(e.predeclared, hiddenFunctions())
	return e, nil
}

// Builtins returns the session's builtins.
func (e *Engine) Builtins() Builtins { return e.builtins }

// Env returns what the session was configured with.
func (e *Engine) Env() builtins.Env { return e.config.Env }

// dialect is the Starlark that people who know Python expect.
func dialect() *syntax.FileOptions {
	return &syntax.FileOptions{Set: true, While: true, TopLevelControl: true, GlobalReassign: true, Recursion: true}
}

// Exec runs a script, and keeps its globals.
func (e *Engine) Exec(ctx context.Context, filename, source string) error {
	e.builtins.AllowFolderOf(filename)
	visible := maps.Clone(e.predeclared)
	maps.Copy(visible, e.globals)
	return e.onThread(ctx, func(thread *starlark.Thread) error {
		defined, err := e.run(thread, filename, source, visible)
		maps.Copy(e.globals, defined)
		return err
	})
}

// Guarded calls run under the session's guard, and returns the guard's reason if it ended run's context.
func (e *Engine) Guarded(ctx context.Context, run func(context.Context)) (stopped error) {
	guarded := ctx
	if e.config.Guard != nil {
		var release func()
		guarded, release = e.config.Guard(ctx, e.builtins.Cluster)
		defer release()
	}
	if run(guarded); ctx.Err() != nil {
		return nil
	}
	return context.Cause(guarded)
}

// onThread gives run a thread that stops when ctx ends or the budget is spent, and explains its error.
func (e *Engine) onThread(ctx context.Context, run func(*starlark.Thread) error) (err error) {
	if err := ctx.Err(); err != nil {
		return err
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = private.Of(e.builtins.Cluster()).Bug(cause)
		}
	}()
	// Modules are read again for each script or input, so that an edited file can be loaded again.
	e.modules = map[string]starlark.StringDict{}
	stopped := e.Guarded(ctx, func(ctx context.Context) {
		thread := e.newThread(ctx)
		defer context.AfterFunc(ctx, func() { thread.Cancel("interrupted") })()
		err = run(thread)
	})
	if err != nil {
		return e.explain(ctx, err, stopped)
	}
	return nil
}

func (e *Engine) newThread(ctx context.Context) *starlark.Thread {
	thread := e.builtins.NewThread(ctx)
	thread.Load = e.load
	if steps := e.config.MaxSteps; steps > 0 {
		thread.SetMaxExecutionSteps(steps)
		thread.OnMaxSteps = func(*starlark.Thread) { thread.Cancel(fmt.Sprintf("too many steps: the limit is %d", steps)) }
	}
	return thread
}

func (e *Engine) run(thread *starlark.Thread, filename, source string, predeclared starlark.StringDict) (starlark.StringDict, error) {
	text, err := decode(filename, source)
	if err != nil {
		return nil, err
	}
	e.builtins.AddSource(filename, strings.ReplaceAll(text, "\r\n", "\n"))
	program, err := compile(filename, text, predeclared)
	if err != nil {
		return nil, err
	}
	e.loading = append(e.loading, filename)
	defer func() { e.loading = e.loading[:len(e.loading)-1] }()
	return program.Init(thread, predeclared)
}

func decode(filename, source string) (string, error) {
	text, _, err := transform.String(unicode.BOMOverride(encoding.UTF8Validator), source)
	if err != nil {
		return "", fmt.Errorf("%s:%d: the text is not UTF-8; save it as UTF-8", filename, strings.Count(text, "\n")+1)
	}
	return text, nil
}
