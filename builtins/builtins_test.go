package builtins_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.starlark.net/starlark"

	"github.com/starkube/starkube/interp"
)

// TestScripts runs each test_ function of testdata/*.star on a new cluster. There, printed() returns what has been
// written since its last call.
func TestScripts(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.star")
	for _, file := range files {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		tests := regexp.MustCompile(`(?m)^def (test_\w+)`).FindAllStringSubmatch(string(source), -1)
		if len(tests) == 0 {
			t.Errorf("%s has no test", file)
		}
		for _, test := range tests {
			t.Run(filepath.Base(file)+"/"+test[1], func(t *testing.T) {
				t.Parallel()
				if err := newSession(t).Exec(t.Context(), file, string(source)+test[1]+"()\n"); err != nil {
					t.Error(err)
				}
			})
		}
	}
}

func newSession(t *testing.T, options ...interp.Option) *interp.Session {
	t.Helper()
	var out strings.Builder
	printed := starlark.NewBuiltin("printed", func(*starlark.Thread, *starlark.Builtin, starlark.Tuple, []starlark.Tuple) (starlark.Value, error) {
		defer out.Reset()
		return starlark.String(out.String()), nil
	})
	session, err := interp.New(append(options, interp.WithStdout(&out), interp.WithStderr(&out), interp.WithGlobals(starlark.StringDict{"printed": printed}))...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(session.Close)
	return session
}

// The scripts rest on assert.fails and assert.eq, so Go checks that those can fail.
func TestAssertionsFail(t *testing.T) {
	for source, want := range map[string]string{
		`assert.eq(1, 2)`:                          "got 1, want 2",
		`assert.fails(lambda: 1, "x")`:             "the function succeeded",
		`assert.fails(lambda: fail("abc"), "xyz")`: `want an error that contains "xyz"`,
	} {
		if err := newSession(t).Exec(t.Context(), "t.star", source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", source, err, want)
		}
	}
}
