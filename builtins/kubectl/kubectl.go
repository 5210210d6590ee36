// Package kubectl runs kubectl, from its own library, on a cluster in memory.
//
// The library expects a process to itself. Here it gets the streams, folder and variables of a [cluster.Command], a
// kubeconfig of the lab's own, and the cluster's clock. While a command runs, a few of the library's process-wide
// hooks are replaced, so that it cannot exit. Importing the package turns the library's translations off.
// docs/embedding.md lists them all.
package kubectl

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"k8s.io/cli-runtime/pkg/genericiooptions"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"

	"github.com/starkube/starkube/builtins/internal/kube"
	_ "github.com/starkube/starkube/builtins/kubectl/internal/english"
	"github.com/starkube/starkube/cluster"
)

// Tool is kubectl for one cluster. It is safe for concurrent use.
type Tool struct {
	cluster kube.Client

	lock       sync.Mutex
	kubeconfig *clientcmdapi.Config // replaced, never changed
	catalog    *catalog
}

// New returns a kubectl whose current context is the cluster's administrator in the namespace "default".
func New(c *cluster.Cluster) *Tool {
	return &Tool{cluster: kube.Simulated(c), kubeconfig: labKubeconfig()}
}

// Namespace is that of the current context.
func (t *Tool) Namespace() string {
	config := t.config()
	if current := config.Contexts[config.CurrentContext]; current != nil && current.Namespace != "" {
		return current.Namespace
	}
	return "default"
}

// Run runs one command line. It is a [cluster.Program].
func (t *Tool) Run(ctx context.Context, command *cluster.Command) (status int) {
	defer catchFatal.Hold()()
	r := newRun(ctx, t, command)
	defer func() {
		status = r.report(recover())
		r.close()
	}()
	cmdutil.CheckErr(r.execute())
	return 0
}

// run is one command line being carried out.
type run struct {
	cluster.Command
	ctx     context.Context
	tool    *Tool
	cluster kube.Client
	streams genericiooptions.IOStreams
	factory cmdutil.Factory
	client  client
	files   fileNames
	// intercept, if set, handles the run's requests in place of the cluster.
	intercept interceptor
	// stopped is the error with which intercept refused a request.
	stopped error
	// broken is the first failure to write to stdout, which ends a command that follows changes.
	broken error
	// returnArgs gives back the process's arguments, if they are borrowed.
	returnArgs func()
	cleanups   []func()
}

func newRun(ctx context.Context, t *Tool, command *cluster.Command) *run {
	r := &run{Command: *command, ctx: ctx, tool: t, cluster: t.cluster, returnArgs: func() {}}
	r.client.run = r
	r.factory = factory{Factory: cmdutil.NewFactory(&r.client)}
	r.streams = genericiooptions.IOStreams{In: input{r}, Out: output{r}, ErrOut: errorOutput{r}}
	return r
}

func (r *run) close() {
	r.returnArgs()
	for _, cleanup := range r.cleanups {
		cleanup()
	}
	*r = run{} // cobra keeps flags' completion functions for ever, and they must not keep the cluster
}

func (r *run) getenv(name string) (value string) {
	for _, variable := range r.Env {
		if text, ok := strings.CutPrefix(variable, name+"="); ok {
			value = text
		}
	}
	return value
}

// report prints why a command ended, and returns its status.
func (r *run) report(outcome any) int {
	const interrupted, brokenPipe, crashed = 130, 141, 2
	switch ending, orderly := outcome.(exit); {
	case r.ctx.Err() != nil && outcome != nil:
		return interrupted
	case r.broken != nil:
		return brokenPipe
	case r.stopped != nil:
		fmt.Fprintln(r.streams.ErrOut, "error:", r.stopped)
		return 1
	case outcome == nil:
		return 0
	case !orderly:
		fmt.Fprintf(r.streams.ErrOut, "kubectl crashed: %v\n", outcome)
		return crashed
	case ending.message != "":
		fmt.Fprintln(r.streams.ErrOut, sortOverwritten(strings.TrimSuffix(ending.message, "\n")))
		fallthrough
	default:
		return ending.status
	}
}
