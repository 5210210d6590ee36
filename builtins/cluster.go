package builtins

import (
	"encoding/json"
	"errors"
	"fmt"

	"go.starlark.net/starlark"

	"github.com/starkube/starkube/builtins/internal/files"
	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/builtins/internal/value"
	"github.com/starkube/starkube/cluster"
)

var clusterBuiltin = Builtin{
	Name: "cluster", Group: "nodes", Params: "*, workers=None, config=None, seed=None, kubernetes_version=None, nodes=None, preset=None",
	Doc: `Replaces the cluster with a new one, and returns its nodes.
config is a kind config: YAML, a dict, or a path relative to the script. With workers=0, pods run on the control
plane's node. kubernetes_version, such as "1.28", chooses the version reported and the APIs served.
nodes lists the nodes' names, the control plane's first. preset is "kind", "minikube" or "killercoda".
Without any argument it replaces nothing.`,
	Example: `cluster(workers=5)
assert.eq(len(get("nodes")), 6)`,
	Run: func(c *Call) (starlark.Value, error) {
		var workers, seed optionalInt
		var config starlark.Value
		var version, preset string
		var names *starlark.List
		if err := c.Unpack(&workers, &config, &seed, &version, &names, &preset); err != nil {
			return nil, err
		}
		var options []cluster.Option
		if config != nil && workers.given {
			return nil, errors.New("a kind config lists the nodes itself, so it cannot be given with workers")
		} else if config != nil {
			text, err := c.manifests().kindConfig(config)
			if err != nil {
				return nil, err
			}
			options = append(options, cluster.WithKindConfig(text))
		}
		if workers.given {
			options = append(options, cluster.WithWorkers(workers.value))
		}
		if names != nil {
			if config != nil || workers.given {
				return nil, errors.New("nodes cannot be given with workers or config, which choose the nodes too")
			}
			option, err := withNodes(names)
			if err != nil {
				return nil, err
			}
			options = append(options, option)
		}
		if preset != "" {
			options = append(options, cluster.WithPreset(preset))
		}
		if seed.given {
			options = append(options, cluster.WithSeed(int64(seed.value)))
		}
		if version != "" {
			options = append(options, cluster.WithKubernetesVersion(version))
		}
		if len(options) > 0 && c.session.env.Remote != nil {
			return nil, kube.ErrSimulatedOnly
		} else if len(options) > 0 && !isScript(c.thread) {
			return nil, errors.New("a controller or a handler cannot replace the cluster that it runs in")
		} else if len(options) > 0 {
			if err := c.session.newCluster(options...); err != nil {
				return nil, err
			}
		}
		t, err := c.finder().target(starlark.String("nodes"), "")
		if err != nil {
			return nil, err
		}
		nodes, err := c.finder().find(t, false)
		return c.presenter().present(t, nodes, kube.Format{}), err
	},
}

func withNodes(list *starlark.List) (cluster.Option, error) {
	var names []string
	for item := range list.Elements() {
		name, ok := starlark.AsString(item)
		if !ok {
			return nil, fmt.Errorf("for parameter nodes: got %s in the list, want a string", item.Type())
		}
		names = append(names, name)
	}
	return cluster.WithNodes(names...), nil
}

func (l manifestLoader) kindConfig(v starlark.Value) ([]byte, error) {
	if text, ok := v.(starlark.String); ok && isPath(string(text)) {
		return l.session.files.ReadFile(files.Beside(callingScript(l.thread), string(text)))
	} else if ok {
		return unindented(string(text)), nil
	}
	plain, err := value.ToJSON(v)
	if err != nil {
		return nil, err
	}
	return json.Marshal(plain)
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
