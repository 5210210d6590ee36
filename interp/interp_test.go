package interp_test

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/fstest"

	"go.starlark.net/starlark"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/interp"
)

func newSession(t *testing.T, options ...interp.Option) *interp.Session {
	t.Helper()
	session, err := interp.New(append([]interp.Option{interp.WithStdout(io.Discard)}, options...)...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(session.Close)
	return session
}

func files(sources map[string]string) interp.Option {
	fsys := fstest.MapFS{}
	for name, source := range sources {
		fsys[name] = &fstest.MapFile{Data: []byte(source)}
	}
	return interp.WithFS(fsys)
}

func TestTheSameFileSeesEachSessionsOwnNames(t *testing.T) {
	const source = "assert.eq(len(names), 1)"
	for _, c := range []struct{ before, wantError string }{
		{"names = ['a']", ""},
		{"names = 'abc'\ndef len(_): return 1", ""},
		{"", "undefined: names"},
	} {
		session := newSession(t)
		if err := session.Exec(t.Context(), "before.star", c.before); err != nil {
			t.Fatal(err)
		}
		err := session.Exec(t.Context(), "same.star", source)
		if (err == nil) != (c.wantError == "") || err != nil && !strings.Contains(err.Error(), c.wantError) {
			t.Errorf("after %q: got %v, want %q", c.before, err, c.wantError)
		}
	}
}

func TestErrorsSayWhereAndWhy(t *testing.T) {
	library := files(map[string]string{
		"a.star":      `load("b.star", "b")`,
		"b.star":      `load("a.star", "a")`,
		"broken.star": "x = 1\ny = (",
		"check.star":  "def check(n):\n    assert.eq(n, 3)\n",
	})
	for source, want := range map[string]string{
		"x = 1\ngte('pods')": "lab.star:2:1: undefined: gte; did you mean \"get\"?\n  2 | gte('pods')",
		"if True\n  pass":    "lab.star:2:1: got newline, want ':'\n  2 | pass",
		"load('check.star', 'check')\ncheck(2)": "check.star:2:14: assert.eq: got 2, want 3\n  2 | assert.eq(n, 3)\n" +
			"  called from lab.star:2:6",
		"import os": "lab.star:1:1: got import, want primary expression; json, math, time and yaml need no import, and load() reads other files\n  1 | import os",
		"load('a.star', 'a')": "b.star:1:1: cannot load a.star: cycle of loads: a.star -> b.star -> a.star\n" +
			"  1 | load(\"a.star\", \"a\")\n  called from a.star:1:1\n  called from lab.star:1:1",
		"load('broken.star', 'x')": "broken.star:2:6: got end of file, want primary expression\n  2 | y = (\n  called from lab.star:1:1",
		"load('nope.star', 'x')":   "lab.star:1:1: cannot load nope.star: the path \"nope.star\" does not exist\n  1 | load('nope.star', 'x')",
		"load('@stdlib//checks.star', 'ready')\nready('pod/x')": "lab.star:2:6: get: Error from server (NotFound): pods \"x\" not found\n" +
			"  2 | ready('pod/x')",
		"edit('ns/default',\n  lambda ns: 1 // 0)": "lab.star:2:16: floored division by zero\n  2 | lambda ns: 1 // 0)\n  called from lab.star:1:5",
		"def f(): f()\nf()":                        "lab.star:1:10: Starlark stack overflow\n  1 | def f(): f()\n  called from lab.star:1:11\n  called from lab.star:2:2",
	} {
		if err := newSession(t, library).Exec(t.Context(), "lab.star", source); err == nil || err.Error() != want {
			t.Errorf("%s\ngot:  %v\nwant: %s", source, err, want)
		}
	}
}

func TestErrorsKeepTheAPIsCause(t *testing.T) {
	for _, source := range []string{`get("pod/nope")`, `run("p", "nginx", namespace="nope")`, `scale("deploy/nope", 1)`} {
		if err := newSession(t).Exec(t.Context(), "lab.star", source); !apierrors.IsNotFound(err) {
			t.Errorf("%s: got %v, want NotFound", source, err)
		}
	}
}

func TestModulesRunOnceAndNameFilesBesideThemselves(t *testing.T) {
	var out strings.Builder
	session := newSession(t, interp.WithStdout(&out), files(map[string]string{
		"lib/setup.star": "print('loaded')\ndef setup(): return apply('ns.yaml')",
		"lib/again.star": "load('setup.star', 'setup')\nagain = setup",
		"lib/ns.yaml":    "{apiVersion: v1, kind: Namespace, metadata: {name: team}}",
	}))
	err := session.Exec(t.Context(), "lab.star", "load('lib/setup.star', 'setup')\nload('lib/again.star', 'again')\nprint(setup())")
	if want := "loaded\nnamespace/team created\n"; err != nil || out.String() != want {
		t.Errorf("got %q and %v, want %q", out.String(), err, want)
	}
}

func TestGlobalsLastForTheSession(t *testing.T) {
	session := newSession(t, interp.WithGlobals(starlark.StringDict{"given": starlark.MakeInt(2)}))
	for _, source := range []string{"seen = [given]", "seen.append(3)", "assert.eq(seen, [2, 3])"} {
		if err := session.Exec(t.Context(), "lab.star", source); err != nil {
			t.Error(err)
		}
	}
}

func TestCancellingStopsLoopsAndWaitsButNotTheSession(t *testing.T) {
	for _, source := range []string{
		"cancel()\nwhile True: pass",
		"while True: catch(cancel)",
		"eventually(cancel, '1000h')",
		"always(lambda: now().hour == 0 or cancel())\nsleep('2h')",
	} {
		ctx, cancel := context.WithCancel(t.Context())
		session := newSession(t, interp.WithGlobals(starlark.StringDict{
			"cancel": starlark.NewBuiltin("cancel", func(*starlark.Thread, *starlark.Builtin, starlark.Tuple, []starlark.Tuple) (starlark.Value, error) {
				cancel()
				return starlark.False, nil
			}),
		}))
		if err := session.Exec(ctx, "lab.star", source); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v, want it cancelled", source, err)
		}
		if err := session.Exec(t.Context(), "lab.star", "x = 1"); err != nil {
			t.Errorf("after %s: %v", source, err)
		}
	}
}

func TestABudgetCannotBeCaught(t *testing.T) {
	source := "def spin():\n  while True: pass\nwhile True: catch(spin)"
	if err := newSession(t, interp.WithMaxSteps(1000)).Exec(t.Context(), "lab.star", source); err == nil || !strings.Contains(err.Error(), "too many steps") {
		t.Errorf("got %v, want too many steps", err)
	}
}

func TestAPanicIsAnErrorAndTheSessionGoesOn(t *testing.T) {
	broken := starlark.NewBuiltin("broken", func(*starlark.Thread, *starlark.Builtin, starlark.Tuple, []starlark.Tuple) (starlark.Value, error) {
		panic("an invariant")
	})
	session := newSession(t, interp.WithGlobals(starlark.StringDict{"broken": broken}), interp.WithClusterOptions(cluster.WithSeed(7)))
	err := session.Exec(t.Context(), "lab.star", `eventually(broken)`)
	if err == nil || !strings.Contains(err.Error(), "a bug in starkube") || !strings.Contains(err.Error(), "seed 7") {
		t.Errorf("got %v, want a bug report with the seed", err)
	}
	if _, err := session.Eval(t.Context(), `settle()`); err != nil {
		t.Error(err)
	}
}
