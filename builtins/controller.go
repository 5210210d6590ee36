package builtins

import (
	"fmt"
	"slices"
	"time"

	"go.starlark.net/starlark"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/builtins/internal/value"
	"github.com/starkube/starkube/cluster"
)

const (
	// maxReconciles bounds the calls for one object at one instant, which only a controller that never converges reaches.
	maxReconciles = 100
	// maxOffspring bounds the objects that reach a controller at one instant, beyond those that were waiting for it at
	// first and a few for each of them. Only controllers that feed on their own work reach it.
	maxOffspring       = 1000
	offspringPerObject = 10
)

var controllerBuiltin = Builtin{
	Name: "controller", Group: "objects", Params: "kind, fn, *, owns=[], selector=None, namespace=None, all_namespaces=False",
	Doc: `Calls fn with each object of a kind, now and whenever it changes.
fn reads and writes with the usual builtins, and must not wait. It is also called when an object of a kind in owns
changes that has this one as its controller, and again after a duration if it returns one. It runs between the script's
builtins and between the steps of their waiting, in a fixed order. An error in fn stops the controller, and fails the
builtin during which it happened. The result's stop() ends it.`,
	Example: `controller("pods", lambda pod: label(pod, {"seen": "yes"}, overwrite=True))
run("web", "nginx")
assert.eq(get("pod/web").metadata.labels["seen"], "yes")`,
	Run: func(c *Call) (starlark.Value, error) {
		var kind starlark.Value
		var owns texts
		k := &controller{due: map[cluster.Ref]time.Time{}}
		if err := c.Unpack(&kind, &k.fn, &owns); err != nil {
			return nil, err
		}
		c.set.controllers = append(c.set.controllers, k)
		if err := k.start(c, kind, owns); err != nil {
			c.set.stopController(k)
			return nil, err
		}
		stop := value.Method("stop", func() (starlark.Value, error) { c.set.stopController(k); return starlark.None, nil })
		return &value.Record{Name: "controller", Text: k.String, Fields: starlark.StringDict{"stop": stop}}, nil
	},
}

type controller struct {
	fn   starlark.Callable
	kind schema.GroupVersionKind
	// sources starts with the watch of its own kind.
	sources []kube.Watch
	// waiting holds the objects to reconcile, in the order they came, each once. Those in due wait for their time.
	waiting []cluster.Ref
	due     map[cluster.Ref]time.Time
}

func (k *controller) String() string { return "the controller " + place(k.fn) }

func (k *controller) start(c *Call, kind starlark.Value, owns []string) error {
	kinds, options := []starlark.Value{kind}, c.listOptions()
	for _, owned := range owns {
		kinds = append(kinds, starlark.String(owned))
	}
	for i, each := range kinds {
		t, err := c.target(each, "")
		if err != nil {
			return err
		} else if len(t.refs) != 1 || t.refs[0].Name != "" {
			return fmt.Errorf("got %v, want one kind", each)
		}
		source, err := c.client().Watch(c.Context(), t.refs[0].Kind, t.refs[0].Namespace, options)
		if err != nil {
			return err
		}
		if k.sources = append(k.sources, source); i > 0 {
			continue
		}
		present, err := c.client().List(c.Context(), t.refs[0].Kind, t.refs[0].Namespace, options)
		if err != nil {
			return err
		}
		for _, obj := range present {
			k.add(kube.RefTo(obj))
		}
		k.kind, options = t.refs[0].Kind, metav1.ListOptions{}
	}
	return nil
}

func (k *controller) add(ref cluster.Ref) {
	if delete(k.due, ref); !slices.Contains(k.waiting, ref) {
		k.waiting = append(k.waiting, ref)
	}
}

// next returns an object that has to be reconciled now, if there is one.
func (k *controller) next(now time.Time) (ref cluster.Ref, found bool, _ error) {
	for i, source := range k.sources {
		changes, err := source.Changes()
		if err != nil {
			return ref, false, err
		}
		for _, change := range changes {
			if owner := metav1.GetControllerOf(change.Object); i == 0 {
				k.add(kube.RefTo(change.Object))
			} else if owner != nil && owner.Kind == k.kind.Kind {
				k.add(cluster.Ref{Kind: k.kind, Namespace: change.Object.GetNamespace(), Name: owner.Name})
			}
		}
	}
	i := slices.IndexFunc(k.waiting, func(ref cluster.Ref) bool { return !k.due[ref].After(now) })
	if i < 0 {
		return ref, false, nil
	}
	ref = k.waiting[i]
	k.waiting = slices.Delete(k.waiting, i, i+1)
	return ref, true, nil
}

func (k *controller) reconcile(c *Call, ref cluster.Ref) error {
	delete(k.due, ref)
	obj, err := c.client().Get(c.Context(), ref)
	if apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		return err
	}
	result, err := starlark.Call(c.thread, k.fn, starlark.Tuple{value.NewObject(obj, printerAt(c.client(), c.client().Now(), kube.Format{}, ""))}, nil)
	if again := (duration{}); err == nil && again.Unpack(result) == nil && again.Duration > 0 {
		k.add(ref)
		k.due[ref] = c.client().Now().Add(again.Duration)
	}
	return err
}

func (s *Set) stopController(k *controller) {
	for _, source := range k.sources {
		source.Stop()
	}
	k.sources, k.waiting = nil, nil
	s.controllers = slices.DeleteFunc(s.controllers, func(other *controller) bool { return other == k })
}

// runControllers reconciles until none has work left at the present time.
func (c *Call) runControllers() error {
	if c.set.checking || len(c.set.controllers) == 0 {
		return nil
	}
	c.set.checking = true
	defer func() { c.set.checking = false }()
	calls, allowed := map[cluster.Ref]int{}, maxOffspring
	for first, worked := true, true; worked; first = false {
		worked = false
		for _, k := range slices.Clone(c.set.controllers) {
			ref, found, err := k.next(c.client().Now())
			if first {
				allowed += offspringPerObject * len(k.waiting)
			}
			if found {
				if calls[ref]++; calls[ref] > maxReconciles {
					err = fmt.Errorf("it has changed %s %d times at one instant; write only what differs", ref.Name, maxReconciles)
				} else if len(calls) > allowed {
					err = fmt.Errorf("new objects keep coming, %d at one instant; does each call cause another, such as %s?", allowed, ref.Name)
				} else {
					worked, err = true, k.reconcile(c, ref)
				}
			}
			if c.Context().Err() != nil {
				return c.Context().Err()
			} else if err != nil {
				c.set.stopController(k)
				return sideFailure{fmt.Errorf("%v failed\n%s", k, messageOf(err))}
			}
		}
	}
	return nil
}

// untilReconcile shortens a wait so that it ends when a controller has asked to be called again.
func (s *Set) untilReconcile(wait time.Duration) time.Duration {
	for _, k := range s.controllers {
		for _, due := range k.due {
			if left := due.Sub(s.client.Now()); left > 0 {
				wait = min(wait, left)
			}
		}
	}
	return wait
}
