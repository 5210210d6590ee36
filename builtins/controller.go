package builtins

import (
	"fmt"

	"go.starlark.net/starlark"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/builtins/internal/value"
	"github.com/starkube/starkube/cluster"
)

var controllerBuiltin = Builtin{
	Name: "controller", Group: "objects", Params: "kind, fn, *, owns=[], selector=None, namespace=None, all_namespaces=False",
	Doc: `Calls fn with each object of a kind, now and whenever it changes.
fn reads and writes with the usual builtins, and must not wait. It is also called when an object of a kind in owns
changes that has this one as its controller, and again after a duration if it returns one. It runs after each builtin
and whenever time passes, also at the prompt and while a shell command waits, in a fixed order. An error in fn stops the
controller, and fails the builtin during which it happened. The result's stop() ends it.`,
	Example: `controller("pods", lambda pod: label(pod, {"seen": "yes"}, overwrite=True))
run("web", "nginx")
assert.eq(get("pod/web").metadata.labels["seen"], "yes")`,
	Run: func(c *Call) (starlark.Value, error) {
		var kind starlark.Value
		var owns texts
		k := &controller{client: c.client(), queue: newControllerQueue()}
		if err := c.Unpack(&kind, &k.fn, &owns); err != nil {
			return nil, err
		}
		if err := k.start(c, kind, owns); err != nil {
			k.stop()
			return nil, err
		}
		c.session.controllers.add(k)
		stop := value.Method("stop", func() (starlark.Value, error) {
			c.session.controllers.remove(k)
			return starlark.None, nil
		})
		return &value.Record{Name: "controller", Text: k.String, Fields: starlark.StringDict{"stop": stop}}, nil
	},
}

// controller is one call of the builtin: its watches, and its queue of objects to reconcile.
type controller struct {
	client kube.Client
	fn     starlark.Callable
	kind   schema.GroupVersionKind
	// sources starts with the watch of its own kind.
	sources []kube.Watch
	queue   *controllerQueue
}

func (k *controller) String() string { return "the controller " + place(k.fn) }

func (k *controller) start(c *Call, kind starlark.Value, owns []string) error {
	kinds, options := []starlark.Value{kind}, c.finder().listOptions()
	for _, owned := range owns {
		kinds = append(kinds, starlark.String(owned))
	}
	for i, each := range kinds {
		t, err := c.finder().target(each, "")
		if err != nil {
			return err
		} else if len(t.refs) != 1 || t.refs[0].Name != "" {
			return fmt.Errorf("got %v, want one kind", each)
		}
		source, err := c.client().Watch(c.Context(), t.refs[0].Kind, t.refs[0].Namespace, options)
		if err != nil {
			return err
		}
		k.sources = append(k.sources, source)
		if i > 0 {
			continue
		}
		present, err := c.client().List(c.Context(), t.refs[0].Kind, t.refs[0].Namespace, options)
		if err != nil {
			return err
		}
		for _, obj := range present {
			k.queue.add(kube.RefTo(obj))
		}
		k.kind, options = t.refs[0].Kind, metav1.ListOptions{}
	}
	return nil
}

// next returns an object that has to be reconciled now, if there is one.
func (k *controller) next() (ref cluster.Ref, found bool, _ error) {
	for i, source := range k.sources {
		changes, err := source.Changes()
		if err != nil {
			return ref, false, err
		}
		for _, change := range changes {
			if owner := metav1.GetControllerOf(change.Object); i == 0 {
				k.queue.add(kube.RefTo(change.Object))
			} else if owner != nil && owner.Kind == k.kind.Kind {
				k.queue.add(cluster.Ref{Kind: k.kind, Namespace: change.Object.GetNamespace(), Name: owner.Name})
			}
		}
	}
	ref, found = k.queue.take(k.client.Now())
	return ref, found, nil
}

func (k *controller) reconcile(thread *starlark.Thread, ref cluster.Ref) error {
	obj, err := k.client.Get(contextOf(thread), ref)
	if apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		return err
	}
	snapshot := value.NewObject(obj, printerAt(k.client, k.client.Now(), kube.Format{}, ""))
	result, err := starlark.Call(thread, k.fn, starlark.Tuple{snapshot}, nil)
	if err != nil {
		return err
	}
	var requeueAfter duration
	if requeueAfter.Unpack(result) == nil && requeueAfter.Duration > 0 {
		k.queue.addAt(ref, k.client.Now().Add(requeueAfter.Duration))
	}
	return nil
}

func (k *controller) stop() {
	for _, source := range k.sources {
		source.Stop()
	}
	k.sources, k.queue = nil, newControllerQueue()
}
