package builtins

import (
	"errors"
	"fmt"

	"go.starlark.net/starlark"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/builtins/internal/value"
	"github.com/starkube/starkube/cluster"
)

var addNodeBuiltin = Builtin{
	Name: "add_node", Group: "nodes", Params: "name, *, labels=None, taints=None, cpu=None, memory=None, pods=None, capacity=None",
	Doc: `Adds a worker, which is ready at once.
It has 8 CPUs, 16Gi and room for 110 pods unless you say otherwise. capacity is a dict of further resources. taints
are written as for taint.`,
	Example: `add_node("gpu-1", labels={"accelerator": "a100"}, taints=["gpu:NoSchedule"], capacity={"example.com/gpu": 2})
assert.eq(len(get("nodes")), 4)`,
	Run: func(c *Call) (starlark.Value, error) {
		var name string
		var labels pairs
		var taints taintSpecs
		var cpu, memory, pods quantity
		capacity := resources{}
		if err := c.Unpack(&name, &labels, &taints, &cpu, &memory, &pods, &capacity); err != nil {
			return nil, err
		}
		if len(taints.remove) > 0 {
			return nil, errors.New("a new node has no taint to remove")
		}
		for name, amount := range map[corev1.ResourceName]quantity{corev1.ResourceCPU: cpu, corev1.ResourceMemory: memory, corev1.ResourcePods: pods} {
			if amount.given {
				capacity[name] = amount.Quantity
			}
		}
		node, err := c.session.env.Cluster.AddNode(c.Context(), cluster.Node{
			Name:     name,
			Labels:   labels.toMap(),
			Taints:   taints.add,
			Capacity: corev1.ResourceList(capacity),
		})
		if err != nil {
			return nil, err
		}
		return value.Written(node, kube.FullName(node)+" created"), nil
	},
}

// quantity is given as "500m", "2Gi" or a number.
type quantity struct {
	resource.Quantity
	given bool
}

func (q *quantity) Unpack(v starlark.Value) (err error) {
	if q.Quantity, err = resource.ParseQuantity(value.Text(v)); err != nil || q.Sign() < 0 {
		return fmt.Errorf(`got %s, want a quantity such as "500m", "2Gi" or 4`, value.Brief(v))
	}
	q.given = true
	return nil
}

type resources corev1.ResourceList

func (r resources) Unpack(v starlark.Value) error {
	dict, ok := v.(starlark.IterableMapping)
	if !ok {
		return fmt.Errorf("got %s, want a dict of quantities", v.Type())
	}
	for _, item := range dict.Items() {
		var amount quantity
		if err := amount.Unpack(item[1]); err != nil {
			return err
		}
		r[corev1.ResourceName(value.Text(item[0]))] = amount.Quantity
	}
	return nil
}
