package builtins

import (
	"go.starlark.net/starlark"

	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/cluster"
)

var clusterBuiltin = Builtin{
	Name: "cluster", Group: "nodes", Params: "*, workers=None, seed=None",
	Doc: `Replaces the cluster with a new one, and returns its nodes.
With workers=0, pods run on the control plane's node. Without any argument it replaces nothing.`,
	Example: `cluster(workers=5)
assert.eq(len(get("nodes")), 6)`,
	Run: func(c *Call) (starlark.Value, error) {
		var workers, seed optionalInt
		if err := c.Unpack(&workers, &seed); err != nil {
			return nil, err
		}
		var options []cluster.Option
		if workers.given {
			options = append(options, cluster.WithWorkers(workers.value))
		}
		if seed.given {
			options = append(options, cluster.WithSeed(int64(seed.value)))
		}
		if len(options) > 0 {
			if err := c.set.newCluster(options...); err != nil {
				return nil, err
			}
		}
		t, err := c.target(starlark.String("nodes"), "")
		if err != nil {
			return nil, err
		}
		nodes, err := c.find(t, false)
		return c.present(t, nodes, kube.Format{}), err
	},
}

// optionalInt tells a zero from a parameter that was left out.
type optionalInt struct {
	value int
	given bool
}

func (o *optionalInt) Unpack(v starlark.Value) error {
	o.given = true
	return starlark.AsInt(v, &o.value)
}
