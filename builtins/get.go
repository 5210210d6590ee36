package builtins

import (
	"time"

	"go.starlark.net/starlark"

	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/builtins/internal/value"
	"github.com/starkube/starkube/cluster"
)

var getBuiltin = Builtin{
	Name: "get", Group: "objects",
	Params: "target, name=None, *, output=None, show_labels=False, label_columns=None, selector=None, field_selector=None, namespace=None, all_namespaces=False",
	Doc: `Returns one object, or a list of those of a kind.
The result is a read-only snapshot, and prints as kubectl get does. output ("wide", "name", "yaml" or "json"),
show_labels and label_columns change only how it prints. Several kinds can be given, as in "pv,pvc" or "all".`,
	Example: `print(get("nodes", output="wide"))
node = get("node/lab-worker")
assert.eq(node.metadata.labels["kubernetes.io/hostname"], "lab-worker")`,
	Run: func(c *Call) (starlark.Value, error) {
		var what starlark.Value
		var name string
		var format kube.Format
		if err := c.Unpack(&what, &name, &format.Output, &format.ShowLabels, (*texts)(&format.LabelColumns)); err != nil {
			return nil, err
		}
		if err := format.Check(); err != nil {
			return nil, err
		}
		t, err := c.finder().target(what, name)
		if err != nil {
			return nil, err
		}
		objects, err := c.finder().find(t, false)
		if err != nil {
			return nil, err
		}
		return c.presenter().present(t, objects, format), nil
	},
}

// presenter turns objects into Starlark values that print as kubectl get does.
type presenter struct {
	client kube.Client
	common commonArgs
}

func (c *Call) presenter() presenter {
	return presenter{client: c.client(), common: c.common}
}

// present returns the objects of a target as snapshots.
func (p presenter) present(t target, objects []cluster.Object, format kube.Format) starlark.Value {
	format.WithNamespace, format.WithKind = p.common.allNamespaces, t.severalKinds()
	snapshots := snapshotsOf(objects, p.printer(format, t.noResources()))
	if t.single {
		return snapshots[0]
	}
	format.AsList = true
	return value.ListOf(snapshots, p.printer(format, t.noResources()))
}

// printer shows objects as of now, whenever it is called.
func (p presenter) printer(format kube.Format, whenEmpty string) value.Printer {
	return printerAt(p.client, p.client.Now(), format, whenEmpty)
}

func printerAt(client kube.Client, now time.Time, format kube.Format, whenEmpty string) value.Printer {
	return func(snapshots []*value.Object) string {
		if len(snapshots) == 0 && (format.Output == "" || format.Output == "wide") {
			return whenEmpty
		}
		objects := make([]cluster.Object, len(snapshots))
		for i, snapshot := range snapshots {
			objects[i] = snapshot.Raw
		}
		return format.Text(client, objects, now)
	}
}

func snapshotsOf(objects []cluster.Object, print value.Printer) []*value.Object {
	snapshots := make([]*value.Object, len(objects))
	for i, obj := range objects {
		snapshots[i] = value.NewObject(obj, print)
	}
	return snapshots
}

// snapshot returns one object, which prints as a row of a table.
func (p presenter) snapshot(obj cluster.Object) *value.Object {
	return value.NewObject(obj, p.printer(kube.Format{}, ""))
}
