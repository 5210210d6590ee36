// Package helm runs Helm, from its own library, on a cluster in memory.
//
// The library's actions do the work. Its command line is not used, because that keeps its settings in the process,
// reads the user's kubeconfig and runs plugins. While it runs, the library's process-wide field manager is "helm", and
// what the library writes to the default loggers goes to the command's standard error.
package helm

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	release "helm.sh/helm/v4/pkg/release/v1"

	kubeclient "github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/builtins/internal/liblog"
	"github.com/starkube/starkube/builtins/kubectl"
	"github.com/starkube/starkube/builtins/shell"
	"github.com/starkube/starkube/cluster"
)

const doc = `Run Helm, and return what it printed.

Charts and values are found from the script's folder. Hooks, tests and --wait take virtual time. Repositories and
URLs need --allow-host.`

// Command is helm for the shell, and the builtin of that name.
func Command() shell.Command {
	return shell.Command{
		Name: "helm", Doc: doc, Example: `print(helm("list --all-namespaces"))`,
		New: func(c *cluster.Cluster, k *kubectl.Tool) cluster.Program {
			return (&tool{cluster: kubeclient.Simulated(c), kubectl: k}).run
		},
	}
}

// tool is what Helm remembers from one run to the next.
type tool struct {
	cluster      kubeclient.Client
	kubectl      *kubectl.Tool
	repositories repositories
	// draws counts the runs that have needed random numbers.
	draws atomic.Uint64
}

// run is one command line being carried out.
type run struct {
	cluster.Command
	*tool
	ctx     context.Context
	options globalOptions
	log     *slog.Logger
	// calls takes whatever can block to the goroutine that the cluster knows as this program's.
	calls chan func()
	// stored holds the releases that the library may yet stamp with the wall clock.
	stored []*release.Release
	// created is the newest revision that the run has stored.
	created *release.Release
	// interruption is set once the run catches signals.
	interruption *interruption
	// clients ends when the run is killed, after which the library must not record a failure.
	clients     context.Context
	stopClients func()
	// warnings holds what the library has logged to the process, until the run next writes or waits.
	warnings liblog.Buffer
	// home is a temporary folder, made on demand, that stands in for Helm's configuration and cache.
	home string
}

func (t *tool) run(ctx context.Context, command *cluster.Command) (status int) {
	r := &run{Command: *command, tool: t, ctx: ctx, calls: make(chan func())}
	r.Stdout, r.Stderr = stream{r, command.Stdout.Write}, stream{r, command.Stderr.Write}
	if r.Stdin = strings.NewReader(""); command.Stdin != nil {
		r.Stdin = stream{r, command.Stdin.Read}
	}
	r.log = r.newLogger(r.Stderr)
	r.clients, r.stopClients = context.WithCancel(context.WithoutCancel(ctx))
	defer r.stopClients()
	defer fieldManager.Hold()()
	go func() {
		defer close(r.calls)
		defer liblog.Capture(r.newLogger(&r.warnings).Handler())()
		status = r.execute()
	}()
	for call := range r.calls {
		r.printWarnings(command.Stderr)
		call()
	}
	r.printWarnings(command.Stderr)
	if r.home != "" {
		_ = os.RemoveAll(r.home)
	}
	return status
}

func (r *run) execute() (status int) {
	const interrupted, crashed = 130, 2
	defer func() {
		if cause := recover(); cause != nil {
			fmt.Fprintln(r.Stderr, "helm crashed:", cause)
			status = crashed
		}
	}()
	switch err := r.root().Execute(); {
	case err == nil:
		return 0
	case r.ctx.Err() != nil:
		return interrupted
	default:
		fmt.Fprintln(r.Stderr, "Error:", sortViolations(err.Error()))
		if strings.HasPrefix(err.Error(), "unknown command") {
			fmt.Fprintln(r.Stderr, "Run 'helm --help' for usage.")
		}
		return 1
	}
}

// block calls do on the program's own goroutine. The library works on others.
func (r *run) block(do func()) {
	var done sync.WaitGroup
	done.Add(1)
	r.calls <- func() {
		defer done.Done()
		do()
	}
	done.Wait()
}

type stream struct {
	run      *run
	transfer func([]byte) (int, error)
}

func (s stream) Read(buffer []byte) (int, error) { return s.Write(buffer) }

func (s stream) Write(data []byte) (n int, err error) {
	s.run.block(func() { n, err = s.transfer(data) })
	return n, err
}

func (r *run) getenv(name string) (value string) {
	for _, variable := range r.Env {
		if text, ok := strings.CutPrefix(variable, name+"="); ok {
			value = text
		}
	}
	return value
}
