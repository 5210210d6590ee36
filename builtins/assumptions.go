package builtins

import "go.starlark.net/starlark"

var assumptionsBuiltin = Builtin{
	Name: "assumptions", Group: "containers",
	Doc: `Returns a list of texts: each thing that this run has taken on trust, after the object that it concerns.
Replicas share theirs. Describing an image with image() replaces assumptions with facts. A real cluster has none.`,
	Example: `wait(run("shop", "example.com/shop"))
assert.contains(assumptions()[0], "pod/shop: image example.com/shop has no model")`,
	Run: func(c *Call) (starlark.Value, error) {
		if err := c.Unpack(); err != nil {
			return nil, err
		}
		var texts []starlark.Value
		for _, assumption := range c.session.env.Cluster.Assumptions() {
			texts = append(texts, starlark.String(assumption.String()))
		}
		return starlark.NewList(texts), nil
	},
}
