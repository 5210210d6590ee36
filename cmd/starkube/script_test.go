package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	isForEnvtest := slices.Contains([]string{"etcd", "kube-apiserver", "kubectl"}, filepath.Base(os.Args[0]))
	if os.Getenv(asStarkube) != "" || isForEnvtest {
		main() // here rather than in an init, so that -cover counts what it runs
	}
	testscript.Main(m, map[string]func(){"starkube": main})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script", UpdateScripts: *update, RequireExplicitExec: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
	})
}

// exits runs a program and checks its status: exits 2 starkube --nope
func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	if failure, ok := errors.AsType[*exec.ExitError](ts.Exec(args[1], args[2:]...)); ok {
		status = failure.ExitCode()
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("got the exit status %d, want %s", status, args[0])
	}
}
