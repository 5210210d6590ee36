package shell_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"go.starlark.net/starlark"

	"github.com/starkube/starkube/builtins/shell"
	"github.com/starkube/starkube/interp"
)

const waitForLabel = `
sh("kubectl run web --image=nginx && kubectl wait pod/web --for=jsonpath={.metadata.labels.seen}=Running --timeout=1m")`

func runScript(ctx context.Context, t *testing.T, source string, options ...interp.Option) error {
	t.Helper()
	session, err := interp.New(append(options, interp.WithTools(shell.Tool()))...)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	return session.Exec(ctx, "t.star", source)
}

func TestAControllerRunsWhileACommandWaits(t *testing.T) {
	const source = `controller("pods", lambda pod: label(pod, {"seen": pod.status.phase}, overwrite=True))`
	if err := runScript(t.Context(), t, source+waitForLabel); err != nil {
		t.Error(err)
	}
}

func TestAControllerIsCalledAgainWhileACommandSleeps(t *testing.T) {
	const source = `
start, calls = now(), []
controller("namespaces", lambda _: calls.append((now() - start).seconds) or "10s", selector="kubernetes.io/metadata.name=default")
sh("sleep 25")
assert.eq(calls, [0, 10, 20])`
	if err := runScript(t.Context(), t, source); err != nil {
		t.Error(err)
	}
}

func TestACommandFailsWithTheControllerThatItWaitedFor(t *testing.T) {
	err := runScript(t.Context(), t, `controller("pods", lambda pod: 1 // 0)`+waitForLabel)
	if err == nil || !strings.Contains(err.Error(), "the controller at t.star:1 failed") {
		t.Errorf("got %v", err)
	}
}

func TestAControllerThatLoopsEndsWithItsScript(t *testing.T) {
	const source = "def spin(pod):\n  started()\n  while True: pass\ncontroller('pods', spin)" + waitForLabel
	onStart := func(do func()) interp.Option {
		started := func(*starlark.Thread, *starlark.Builtin, starlark.Tuple, []starlark.Tuple) (starlark.Value, error) {
			do()
			return starlark.None, nil
		}
		return interp.WithGlobals(starlark.StringDict{"started": starlark.NewBuiltin("started", started)})
	}
	err := runScript(t.Context(), t, source, onStart(func() {}), interp.WithMaxSteps(5000))
	if err == nil || !strings.Contains(err.Error(), "too many steps: the limit is 5000") {
		t.Errorf("with a limit on steps, got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if err := runScript(ctx, t, source, onStart(cancel)); !errors.Is(err, context.Canceled) {
		t.Errorf("when cancelled, got %v", err)
	}
}
