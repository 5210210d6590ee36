package builtins

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.starlark.net/starlark"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/jsonpath"

	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/cluster"
)

const defaultTimeout = 5 * time.Minute

var waitBuiltin = Builtin{
	Name: "wait", Group: "time", Params: `target, condition="Ready", *, timeout="5m", selector=None, namespace=None`,
	Doc: `Lets time pass until every object of a target meets a condition, and returns them.
The condition is the type of a status condition ("Available", "Ready=False"), a phase ("Succeeded", "Bound"), "create",
"delete", "jsonpath={.status.phase}=Running", or a function of the object. An object that does not exist yet is waited
for. At the timeout it fails, with the cause.`,
	Example: `run("web", "nginx")
pod = wait("pod/web", "Ready")
wait(pod, lambda p: p.status.podIP != "")`,
	Run: func(c *Call) (starlark.Value, error) {
		var what starlark.Value
		condition, timeout := starlark.Value(starlark.String("Ready")), duration{defaultTimeout}
		if err := c.Unpack(&what, &condition, &timeout); err != nil {
			return nil, err
		}
		t, err := c.finder().target(what, "")
		if err != nil {
			return nil, err
		}
		if condition == starlark.String("delete") {
			objects, err := c.finder().find(t, true)
			if err != nil {
				return nil, err
			}
			return nil, c.waiter().awaitGone(objects, timeout.Duration)
		}
		meets, err := c.waiter().condition(condition)
		if err != nil {
			return nil, err
		}
		return c.waiter().waitFor(t, meets, timeout.Duration)
	},
}

// A test says whether an object meets a condition, and if not, may say how near it is.
type test func(cluster.Object) (met bool, state string, err error)

func (w waiter) waitFor(t target, meets test, timeout time.Duration) (starlark.Value, error) {
	if len(t.refs) == 0 {
		return nil, errors.New("the target is an empty list")
	}
	var objects, ahead []cluster.Object
	var lagging cluster.Object
	var state string
	survey := func() (met bool, err error) {
		lagging = nil
		if objects, err = w.finder.find(t, true); err != nil {
			return false, err
		}
		for i, obj := range objects {
			if met, state, err = meets(obj); !met {
				lagging = obj
				ahead = objects[i:]
				return false, err
			}
		}
		found := sets.New(refsTo(objects)...)
		return met && !slices.ContainsFunc(t.refs, func(ref cluster.Ref) bool { return ref.Name != "" && !found.Has(ref) }), nil
	}
	// One object that lags is enough to go on waiting. So many are followed one by one, and surveyed again only at the end.
	isSurveyed := false
	met, err := w.await(timeout, pollInterval(timeout), func() (bool, error) {
		isSurveyed = false
		for ; len(ahead) > 0 && len(objects) > 1; ahead = ahead[1:] {
			if lags, err := w.lags(ahead[0], meets); lags || err != nil {
				return false, err
			}
		}
		isSurveyed = true
		return survey()
	})
	if err == nil && !isSurveyed {
		met, err = survey()
	}
	switch {
	case err != nil:
		return nil, err
	case met:
		return w.presenter.present(t, objects, kube.Format{}), nil
	case lagging != nil:
		return nil, w.timedOut(lagging, timeout, state)
	}
	if _, err = w.finder.find(t, false); err == nil {
		err = errors.New("no matching resources found")
	}
	return nil, fmt.Errorf("timed out waiting for the condition, after %v\n%w", timeout, explained(err))
}

// lags reports whether an object is still selected, and still does not meet a condition.
func (w waiter) lags(obj cluster.Object, meets test) (bool, error) {
	options := w.finder.listOptions()
	byName := metav1.SingleObject(metav1.ObjectMeta{Name: obj.GetName()})
	options.FieldSelector = strings.TrimSuffix(byName.FieldSelector+","+options.FieldSelector, ",")
	found, err := w.client.List(w.ctx, kube.KindOf(obj), obj.GetNamespace(), options)
	if err != nil || len(found) == 0 {
		return false, nil //nolint:nilerr // a survey reports what is wrong
	}
	met, _, err := meets(found[0])
	return !met, err
}

func (w waiter) condition(v starlark.Value) (test, error) {
	if fn, ok := v.(starlark.Callable); ok {
		return func(obj cluster.Object) (bool, string, error) {
			_, reason := w.session.holds(w.thread, fn, w.presenter.snapshot(obj))
			if reason != nil {
				return false, messageOf(reason), w.fatal(reason)
			}
			return true, "", nil
		}, nil
	}
	text, ok := starlark.AsString(v)
	if !ok || text == "" {
		return nil, fmt.Errorf(`for parameter condition: got %s, want a condition such as "Ready", or a function`, v)
	}
	if text == "create" {
		return func(cluster.Object) (bool, string, error) { return true, "", nil }, nil
	}
	if expression, ok := strings.CutPrefix(text, "jsonpath="); ok {
		return fieldTest(expression)
	}
	return conditionTest(strings.TrimPrefix(text, "condition=")), nil
}

func conditionTest(text string) test {
	name, wanted, explicit := strings.Cut(text, "=")
	if !explicit {
		wanted = "True"
	}
	return func(obj cluster.Object) (bool, string, error) {
		status := kube.Status(obj)
		phase, _ := status["phase"].(string)
		if !explicit && strings.EqualFold(phase, name) {
			return true, "", nil
		}
		var seen []string
		conditions, _ := status["conditions"].([]any)
		for _, entry := range conditions {
			condition, _ := entry.(fields)
			stated := fmt.Sprint(condition["type"], "=", condition["status"])
			observed, known := condition["observedGeneration"].(int64)
			if strings.EqualFold(stated, name+"="+wanted) && (!known || observed >= obj.GetGeneration()) {
				return true, "", nil
			}
			seen = append(seen, stated)
		}
		if phase != "" {
			seen = append(seen, "phase "+phase)
		}
		if len(seen) == 0 {
			seen = []string{"no conditions"}
		}
		return false, fmt.Sprintf("want %s; it has %s", text, strings.Join(seen, ", ")), nil
	}
}

// fieldTest takes "{.path}=value", or "{.path}" for any value.
func fieldTest(expression string) (test, error) {
	end := strings.LastIndex(expression, "}") + 1
	path, wanted := strings.TrimPrefix(expression[:end], "'"), strings.TrimPrefix(strings.TrimPrefix(expression[end:], "'"), "=")
	finder := jsonpath.New("condition").AllowMissingKeys(true)
	if err := finder.Parse(path); err != nil || end == 0 {
		return nil, fmt.Errorf(`for parameter condition: got %q, want the form "jsonpath={.status.phase}=Running"`, "jsonpath="+expression)
	}
	return func(obj cluster.Object) (bool, string, error) {
		var got strings.Builder
		content, err := kube.Content(obj)
		if err == nil {
			err = finder.Execute(&got, content)
		}
		return got.Len() > 0 && (wanted == "" || got.String() == wanted), fmt.Sprintf("%s is %q", path, got.String()), err
	}, nil
}

func (w waiter) timedOut(obj cluster.Object, timeout time.Duration, details ...string) error {
	headline := fmt.Sprintf("timed out waiting for the condition on %s, after %v", kube.ShortName(obj), timeout)
	return w.diagnosed(obj, strings.Join(append([]string{headline}, details...), "\n"))
}

// diagnosed follows a headline with what keeps an object from being ready, or gone.
func (w waiter) diagnosed(obj cluster.Object, headline string) error {
	return errors.New(strings.Join(append([]string{headline}, newQuestion(w.client, w.session).Object(w.ctx, obj)...), "\n"))
}
