package builtins

import (
	"errors"
	"fmt"

	"go.starlark.net/starlark"

	"github.com/starkube/starkube/cluster"
)

var labelBuiltin = Builtin{
	Name: "label", Group: "objects", Params: "target, labels, *, overwrite=False, selector=None, namespace=None, record=False",
	Doc: `Sets labels. None removes one.
Changing the value of a label needs overwrite=True.`,
	Example: `label("node/lab-worker", {"type": "app1"})
assert.eq(len(get("nodes", selector="type=app1")), 1)
label("node/lab-worker", {"type": None})`,
	Run: marking{
		verb: "label", field: "labels", of: cluster.Object.GetLabels,
		conflict: "'%s' already has a value (%s), and --overwrite is false",
		set:      "labeled", removed: "unlabeled", unchanged: "not labeled",
	}.run,
}

var annotateBuiltin = Builtin{
	Name: "annotate", Group: "objects", Params: "target, annotations, *, overwrite=False, selector=None, namespace=None, record=False",
	Doc: `Sets annotations. None removes one.
Changing the value of an annotation needs overwrite=True.`,
	Example: `annotate("namespace/default", {"owner": "platform"})
assert.eq(get("namespace/default").metadata.annotations.owner, "platform")`,
	Run: marking{
		verb: "annotate", field: "annotations", of: cluster.Object.GetAnnotations,
		conflict: "--overwrite is false but found the following declared annotation(s): '%s' already has a value (%s)",
		set:      "annotated", removed: "annotated", unchanged: "annotated",
	}.run,
}

// marking is what label and annotate differ in.
type marking struct {
	verb, field             string
	of                      func(cluster.Object) map[string]string
	conflict                string
	set, removed, unchanged string
}

func (m marking) run(c *Call) (starlark.Value, error) {
	var what starlark.Value
	var marks pairs
	var overwrite bool
	if err := c.Unpack(&what, &marks, &overwrite); err != nil {
		return nil, err
	}
	if len(marks) == 0 {
		return nil, errors.New("at least one update is required")
	}
	return c.writer().change(what, change{m.verb, append(marks.words(), flag("overwrite", overwrite)...), func(obj cluster.Object) (*patch, string, error) {
		changes, outcome := fields{}, m.removed
		for _, mark := range marks {
			switch old, exists := m.of(obj)[mark.key]; {
			case mark.removed && exists:
				changes[mark.key] = nil
			case mark.removed || exists && old == mark.value:
			case exists && !overwrite:
				return nil, "", fmt.Errorf(m.conflict+"; pass overwrite=True", mark.key, old)
			default:
				changes[mark.key], outcome = mark.value, m.set
			}
		}
		if len(changes) == 0 {
			return nil, m.unchanged, nil
		}
		return mergePatch(nested("metadata."+m.field, changes)), outcome, nil
	}})
}
