// Package interptest runs Starlark tests as part of a Go test.
package interptest

import (
	"strings"
	"testing"

	"github.com/starkube/starkube/interp"
	"github.com/starkube/starkube/interp/testrun"
)

// Run runs the *_test.star files below a folder, or one file, as `starkube test` does. Each test_ function is a subtest,
// on a cluster of its own. Finding no test is a failure.
func Run(t *testing.T, path string, options ...interp.Option) {
	t.Helper()
	tests, err := testrun.Find(path)
	if err != nil || len(tests) == 0 {
		t.Fatalf("no tests in %s: %v", path, err)
	}
	for _, test := range tests {
		t.Run(strings.TrimSuffix(test.File+"/"+test.Function, "/"), func(t *testing.T) {
			t.Parallel()
			for result := range testrun.Run(t.Context(), []testrun.Test{test}, testrun.Config{Options: options, FirstSeed: 1}) {
				if result.Output != "" {
					t.Log(result.Output)
				}
				if result.Err != nil {
					t.Error(result.Err)
				}
			}
		})
	}
}
