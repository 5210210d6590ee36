package builtins

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	startime "go.starlark.net/lib/time"
	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"
	"k8s.io/apiserver/pkg/warning"

	"github.com/starkube/starkube/builtins/internal/files"
	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/builtins/internal/value"
	"github.com/starkube/starkube/cluster"
)

const contextKey = "starkube.context"

// Set is the builtins of one session, bound to its cluster. It is not safe for concurrent use.
type Set struct {
	env        Env
	table      []Builtin
	extensions []Extension
	globals    starlark.StringDict

	current atomic.Pointer[cluster.Cluster]
	client  kube.Client
	kinds   *kube.Kinds
	// ownsCluster says that the Set created the cluster, and so closes it.
	ownsCluster bool

	files *files.Access
	// sources holds each script's text, by file name.
	sources map[string]string
	written map[cluster.Ref]written

	watches     []*watcher
	invariants  []*invariant
	controllers []*controller
	// checking is set while invariants or controllers run, because they call builtins themselves.
	checking bool
	// assertions and steps count the calls of assert.* and of step.
	assertions, steps int
	// nesting counts the builtins that are running.
	nesting int
	// assumedNoted counts the assumed images that the user has been told of.
	assumedNoted int
	// handlerFailure waits for a builtin of the script to report it.
	handlerFailure error
}

// New binds the builtins, and those of the tools, to env. It creates a cluster if env has none.
func New(env Env, tools ...Tool) (*Set, error) {
	s := &Set{env: env, table: table(), files: files.New(env.Files, env.AllowHost), sources: map[string]string{}}
	if env.Cluster != nil {
		s.use(env.Cluster)
	} else if err := s.newCluster(); err != nil {
		return nil, err
	}
	if err := s.connect(); err != nil {
		s.leaveCluster()
		return nil, err
	}
	for _, tool := range tools {
		extension := tool(&s.env)
		s.extensions = append(s.extensions, extension)
		s.table = append(s.table, extension.Builtins...)
	}
	s.globals = modules()
	s.globals["print"], s.globals["type"] = printer(), typeNamer()
	bound(s.globals)
	for i := range s.table {
		s.bind(&s.table[i])
	}
	return s, nil
}

func (s *Set) newCluster(options ...cluster.Option) error {
	c, err := cluster.New(slices.Concat(s.env.ClusterOptions, options)...)
	if err != nil {
		return err
	}
	s.leaveCluster()
	s.use(c)
	s.ownsCluster = true
	return nil
}

func (s *Set) leaveCluster() {
	for _, w := range slices.Clone(s.watches) {
		w.stop()
	}
	for _, k := range slices.Clone(s.controllers) {
		s.stopController(k)
	}
	s.invariants = nil
	if s.ownsCluster {
		s.env.Cluster.Close()
	}
}

func (s *Set) use(c *cluster.Cluster) {
	s.env.Cluster, s.client, s.written = c, kube.Simulated(c), map[cluster.Ref]written{}
	s.current.Store(c)
	s.kinds, s.assumedNoted = kube.NewKinds(s.client), len(c.AssumedImages())
}

// UseCluster makes the builtins act on another cluster, which the caller closes. Watches and invariants end.
func (s *Set) UseCluster(c *cluster.Cluster) {
	s.leaveCluster()
	s.use(c)
	s.ownsCluster = false
}

func (s *Set) bind(b *Builtin) {
	function := starlark.NewBuiltin(b.Name, func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		return (&Call{set: s, builtin: b, thread: thread, args: args, kwargs: kwargs}).run()
	})
	module, member, dotted := strings.Cut(b.Name, ".")
	if !dotted {
		s.globals[b.Name] = function
		return
	}
	if _, exists := s.globals[module].(*starlarkstruct.Module); !exists {
		s.globals[module] = &starlarkstruct.Module{Name: module, Members: starlark.StringDict{}}
	}
	s.globals[module].(*starlarkstruct.Module).Members[member] = function
}

// Declarations lists the builtins, those of the tools included.
func (s *Set) Declarations() []Builtin { return slices.Clone(s.table) }

// Globals returns the builtins and modules by name. They work only on a thread from [Set.NewThread].
func (s *Set) Globals() starlark.StringDict { return s.globals }

// NewThread returns a thread on which the builtins work under ctx.
func (s *Set) NewThread(ctx context.Context) *starlark.Thread {
	thread := &starlark.Thread{Print: func(_ *starlark.Thread, text string) { fmt.Fprintln(s.env.Stdout, text) }}
	thread.SetLocal(contextKey, warning.WithWarningRecorder(ctx, warner{s.env.Stderr}))
	startime.SetNow(thread, s.now)
	return thread
}

type warner struct{ to io.Writer }

func (w warner) AddWarning(_, text string) { fmt.Fprintln(w.to, "Warning:", text) }

// Cluster returns the cluster that the builtins act on now. Any goroutine may call it.
func (s *Set) Cluster() *cluster.Cluster { return s.current.Load() }

// Shell returns the shell that a tool has added, or nil.
func (s *Set) Shell() Shell {
	for _, extension := range s.extensions {
		if extension.Shell != nil {
			return extension.Shell
		}
	}
	return nil
}

// AllowFolderOf lets scripts read the files beside and below a script.
func (s *Set) AllowFolderOf(script string) { s.files.Allow(filepath.Dir(script)) }

// ReadFile returns the content of a file that scripts may read.
func (s *Set) ReadFile(name string) ([]byte, error) { return s.files.ReadFile(name) }

// AddSource keeps a script's text, so that an error in a manifest written inside it can give the script's line.
func (s *Set) AddSource(filename, text string) { s.sources[filename] = text }

// Source returns what was given to [Set.AddSource].
func (s *Set) Source(filename string) string { return s.sources[filename] }

// Echo returns what a prompt shows for a value.
func (s *Set) Echo(v starlark.Value) string { return value.Echo(v) }

// ToGo returns what decoding a value's JSON would give.
func (s *Set) ToGo(v starlark.Value) (any, error) { return value.ToJSON(v) }

// FromGo is the reverse of [Set.ToGo].
func (s *Set) FromGo(plain any) starlark.Value { return value.FromJSON(plain) }

// Close closes the tools, and the cluster if the Set created it.
func (s *Set) Close() {
	for _, extension := range slices.Backward(s.extensions) {
		if extension.Close != nil {
			extension.Close()
		}
	}
	s.leaveCluster()
}
