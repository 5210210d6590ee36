package kubectl

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/cli-runtime/pkg/genericiooptions"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"

	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/cluster"
)

// run is one command line being carried out. It only puts the parts together: each command takes those that it needs.
type run struct {
	ctx     context.Context
	command *cluster.Command
	tool    *Tool
	cluster kube.Client

	// factory and streams are what the library's commands take.
	factory cmdutil.Factory
	streams genericiooptions.IOStreams

	stdio      *stdio
	names      *fileNames
	files      hostFiles
	client     *client
	waiter     waiter
	containers containers
	args       *borrowedArgs
	cleanups   *cleanups
}

// waitingCommand is the parts that a command needs to read objects and wait for them.
type waitingCommand struct {
	ctx     context.Context
	cluster kube.Client
	factory cmdutil.Factory
	streams genericiooptions.IOStreams
	client  *client
	waiter  waiter
}

func (r *run) waiting() waitingCommand {
	return waitingCommand{ctx: r.ctx, cluster: r.cluster, factory: r.factory, streams: r.streams, client: r.client, waiter: r.waiter}
}

func newRun(ctx context.Context, t *Tool, command *cluster.Command) *run {
	r := &run{
		ctx:      ctx,
		command:  new(*command), // some commands put a filter before its Stdout
		tool:     t,
		cluster:  t.cluster,
		names:    &fileNames{},
		args:     &borrowedArgs{},
		cleanups: &cleanups{},
	}
	r.stdio = &stdio{command: r.command, cluster: r.cluster, names: r.names, args: r.args}
	r.streams = genericiooptions.IOStreams{In: input{r.stdio}, Out: output{r.stdio}, ErrOut: errorOutput{r.stdio}}
	r.files = newHostFiles(r)
	r.client = newClient(r)
	r.factory = factory{Factory: cmdutil.NewFactory(r.client)}
	r.waiter = newWaiter(r)
	r.containers = newContainers(r)
	return r
}

// cleanups are called when the run ends, in the order they were added.
type cleanups []func()

func (c *cleanups) add(cleanup func()) { *c = append(*c, cleanup) }

func (r *run) close() {
	r.args.giveBack()
	for _, cleanup := range *r.cleanups {
		cleanup()
	}
	// cobra keeps flags' completion functions for ever, and they must not keep the cluster.
	*r.client = client{}
	*r.stdio = stdio{}
	*r = run{}
}

// report prints why a command ended, and returns its status.
func (r *run) report(outcome any) int {
	const interrupted, brokenPipe, crashed = 130, 141, 2
	switch ending, orderly := outcome.(exit); {
	case r.ctx.Err() != nil && outcome != nil:
		return interrupted
	case r.stdio.broken != nil:
		return brokenPipe
	case r.client.stopped != nil:
		fmt.Fprintln(r.streams.ErrOut, "error:", r.client.stopped)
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
