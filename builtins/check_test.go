package builtins_test

import (
	"strings"
	"testing"

	"go.starlark.net/starlark"

	"github.com/starkube/starkube/builtins"
	"github.com/starkube/starkube/interp"
)

func withBuiltin(b builtins.Builtin) interp.Option {
	return interp.WithTools(func(*builtins.Env) builtins.Extension { return builtins.Extension{Builtins: []builtins.Builtin{b}} })
}

func unpacking(variables ...any) func(*builtins.Call) (starlark.Value, error) {
	return func(c *builtins.Call) (starlark.Value, error) { return nil, c.Unpack(variables...) }
}

func TestParamsAreCheckedAtRegistration(t *testing.T) {
	var a, b string
	for want, builtin := range map[string]builtins.Builtin{
		"no variable for the parameter b": {Params: "a, b", Run: unpacking(&a)},
		"2 variables, for 1 parameters":   {Params: "a", Run: unpacking(&a, &b)},
		"a comes twice":                   {Params: "a, a", Run: unpacking(&a, &b)},
		"is a string, not a pointer":      {Params: "a", Run: unpacking(a)},
		"without calling Unpack":          {Params: "a", Run: func(*builtins.Call) (starlark.Value, error) { return nil, nil }},
		"has no Run":                      {},
	} {
		builtin.Name, builtin.UnpacksFirst = "f", true
		if _, err := interp.New(withBuiltin(builtin)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestOtherBuiltinsRunOnlyWhenCalled(t *testing.T) {
	calls := 0
	run := func(c *builtins.Call) (starlark.Value, error) {
		calls++
		return nil, c.Unpack()
	}
	session := newSession(t, withBuiltin(builtins.Builtin{Name: "f", Params: "a", Run: run}))
	err := session.Exec(t.Context(), "t.star", "f(1)")
	if calls != 1 || err == nil || !strings.Contains(err.Error(), "no variable for the parameter a") {
		t.Errorf("got %v, after %d calls", err, calls)
	}
}

//nolint:staticcheck // these are deprecated, and must go on working
func TestTheDeprecatedSetRunsScripts(t *testing.T) {
	var out strings.Builder
	set, err := builtins.New(builtins.Env{Stdout: &out, Stderr: &out})
	if err != nil {
		t.Fatal(err)
	}
	defer set.Close()
	_, err = starlark.ExecFile(set.NewThread(t.Context()), "t.star", `print(len(get("nodes")))`, set.Globals())
	if err != nil || out.String() != "3\n" {
		t.Errorf("got %q, %v", out.String(), err)
	}
	product, err := builtins.Multiply(starlark.MakeInt(2), starlark.MakeInt(3))
	if same, _ := builtins.Equal(product, starlark.MakeInt(6)); err != nil || !same {
		t.Errorf("got %v, %v", product, err)
	}
}
