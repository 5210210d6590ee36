package builtins

import (
	"context"

	"go.starlark.net/starlark"
	corev1 "k8s.io/api/core/v1"

	"github.com/starkube/starkube/builtins/internal/value"
	"github.com/starkube/starkube/cluster"
)

var stopNodeBuiltin = Builtin{
	Name: "stop_node", Group: "nodes", Params: "node, *, selector=None",
	Doc: `Cuts the power of nodes.
Their containers die at once, but the cluster does not know: a node turns NotReady after 50 seconds, and its pods are
evicted 300 seconds after that. They stay Terminating until it is back.`,
	Example: `stop_node("lab-worker")
sleep("1m")
assert.contains(str(get("node/lab-worker")), "NotReady")`,
	Run: func(c *Call) (starlark.Value, error) { return switchNodes(c, (*cluster.Cluster).StopNode, "stopped") },
}

var startNodeBuiltin = Builtin{
	Name: "start_node", Group: "nodes", Params: "node, *, selector=None",
	Doc: `Boots stopped nodes.
A node is ready at once. It restarts the pods that it still has, and lets go of those that were evicted.`,
	Example: `stop_node("lab-worker")
sleep("1m")
assert.eq(start_node("lab-worker").spec.taints, [])`,
	Run: func(c *Call) (starlark.Value, error) { return switchNodes(c, (*cluster.Cluster).StartNode, "started") },
}

func switchNodes(c *Call, flip func(*cluster.Cluster, context.Context, string) error, outcome string) (starlark.Value, error) {
	var what starlark.Value
	if err := c.Unpack(&what); err != nil {
		return nil, err
	}
	nodes, single, err := c.finder().findNodes(what)
	if err != nil {
		return nil, err
	}
	return writeEach(nodes, single, func(node *corev1.Node) (*value.Object, error) {
		if err := flip(c.session.env.Cluster, c.Context(), node.Name); err != nil {
			return nil, err
		}
		return c.writer().reread(node, outcome)
	})
}
