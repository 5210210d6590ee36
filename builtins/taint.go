package builtins

import (
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	corev1 "k8s.io/api/core/v1"

	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/cluster"
)

var taintBuiltin = Builtin{
	Name: "taint", Group: "nodes", Params: "node, taints, *, overwrite=False, selector=None, record=False",
	Doc: `Adds taints to nodes, or removes them.
A node is a name or a target. taints is one string or a list, written as for kubectl: "key=value:NoSchedule" adds one,
and "key:NoSchedule-" or "key-" removes it. Changing a value needs overwrite=True.`,
	Example: `taint("lab-worker", "dedicated=db:NoSchedule")
run("web", "nginx")
assert.eq(get("pod/web").spec.nodeName, "lab-worker2")
taint("lab-worker", "dedicated-")`,
	Run: func(c *Call) (starlark.Value, error) {
		var node starlark.Value
		var specs taintSpecs
		var overwrite bool
		if err := c.Unpack(&node, &specs, &overwrite); err != nil {
			return nil, err
		}
		return c.writer().changeNodes(node, "taint", append(specs.words, flag("overwrite", overwrite)...), func(node *corev1.Node) (*patch, string, error) {
			taints, outcome, err := specs.applyTo(node, overwrite)
			return mergePatch(nested("spec.taints", taints)), outcome, err
		})
	},
}

type taintSpecs struct {
	words       []string
	add, remove []corev1.Taint
}

func (s *taintSpecs) Unpack(v starlark.Value) error {
	if word, ok := v.(starlark.String); ok {
		v = starlark.Tuple{word}
	}
	if err := (*texts)(&s.words).Unpack(v); err != nil {
		return err
	}
	for _, word := range s.words {
		spec, removal := strings.CutSuffix(word, "-")
		setting, effect, _ := strings.Cut(spec, ":")
		key, text, _ := strings.Cut(setting, "=")
		taint := corev1.Taint{Key: key, Value: text, Effect: corev1.TaintEffect(effect)}
		switch {
		case removal:
			s.remove = append(s.remove, taint)
		case effect == "":
			return fmt.Errorf(`invalid taint spec: %s; want the form "key=value:NoSchedule"`, word)
		case !slices.Contains([]corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute}, taint.Effect):
			return fmt.Errorf("invalid taint effect: %s, unsupported taint effect", effect)
		default:
			s.add = append(s.add, taint)
		}
	}
	return nil
}

func (s *taintSpecs) applyTo(node *corev1.Node, overwrite bool) (taints []corev1.Taint, outcome string, _ error) {
	taints, outcome = slices.Clone(node.Spec.Taints), "untainted"
	drop := func(gone corev1.Taint) bool {
		before := len(taints)
		taints = slices.DeleteFunc(taints, func(t corev1.Taint) bool { return t.Key == gone.Key && (gone.Effect == "" || t.Effect == gone.Effect) })
		return len(taints) < before
	}
	for _, taint := range s.remove {
		if !drop(taint) {
			return nil, "", fmt.Errorf("taint %q not found", taint.ToString())
		}
	}
	for _, taint := range s.add {
		if outcome = "tainted"; drop(taint) && !overwrite {
			return nil, "", fmt.Errorf("node %s already has %s taint(s) with same effect(s) and --overwrite is false; pass overwrite=True", node.Name, taint.Key)
		}
	}
	if overwrite {
		outcome = "modified"
	}
	return append(slices.Clone(s.add), taints...), outcome, nil
}

var cordonBuiltin = Builtin{
	Name: "cordon", Group: "nodes", Params: "node, *, selector=None, record=False",
	Doc: `Keeps new pods off nodes. Those that are there stay.
A node is a name or a target.`,
	Example: `cordon("lab-worker")
assert.contains(str(get("node/lab-worker")), "SchedulingDisabled")`,
	Run: func(c *Call) (starlark.Value, error) { return setUnschedulable(c, "cordon", true) },
}

var uncordonBuiltin = Builtin{
	Name: "uncordon", Group: "nodes", Params: "node, *, selector=None, record=False",
	Doc: "Lets new pods onto cordoned nodes again.",
	Example: `cordon("lab-worker")
assert.eq(uncordon("lab-worker").spec.unschedulable, False)`,
	Run: func(c *Call) (starlark.Value, error) { return setUnschedulable(c, "uncordon", false) },
}

func setUnschedulable(c *Call, verb string, wanted bool) (starlark.Value, error) {
	var node starlark.Value
	if err := c.Unpack(&node); err != nil {
		return nil, err
	}
	return c.writer().changeNodes(node, verb, nil, func(node *corev1.Node) (*patch, string, error) {
		if node.Spec.Unschedulable == wanted {
			return nil, "already " + verb + "ed", nil
		}
		return mergePatch(nested("spec.unschedulable", wanted)), verb + "ed", nil
	})
}

func (w writer) changeNodes(
	v starlark.Value, verb string, arguments []string, patchNode func(*corev1.Node) (*patch, string, error),
) (starlark.Value, error) {
	return w.change(w.finder.namesOf("node", v), change{verb, arguments, func(obj cluster.Object) (*patch, string, error) {
		node, ok := obj.(*corev1.Node)
		if !ok {
			return nil, "", fmt.Errorf("%s is not a node", kube.ShortName(obj))
		}
		return patchNode(node)
	}})
}
