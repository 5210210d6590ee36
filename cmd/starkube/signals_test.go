//go:build unix

package main

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

func requireKept(t *testing.T, state string) {
	t.Helper()
	if out, err := starkube(t, "sh", "--state", state, "-c", "kubectl get configmap kept").CombinedOutput(); err != nil {
		t.Errorf("the work was lost: %s", out)
	}
}

func TestEveryEndingSavesTheState(t *testing.T) {
	const create = "kubectl create configmap kept"
	const script = `print(kubectl("create configmap kept"))` + "\n"
	for name, test := range map[string]struct {
		args  []string
		stdin string
		// signal is zero to close the output instead.
		signal syscall.Signal
		repeat bool
	}{
		"sh into head":        {args: []string{"sh", "-c", create + "; while :; do echo more; done"}},
		"run into head":       {args: []string{"run", "-c", script + "while True: print('more')"}},
		"the REPL into head":  {stdin: create + "\nwhile True: print('more')\nx = 1\n"},
		"a piped REPL":        {stdin: create + "\n", signal: syscall.SIGINT},
		"a piped sh":          {args: []string{"sh"}, stdin: create + "\n", signal: syscall.SIGTERM},
		"a hang-up":           {args: []string{"run", "-c", script + "while True: pass"}, signal: syscall.SIGHUP},
		"quit":                {args: []string{"sh", "-c", create + "; while :; do :; done"}, signal: syscall.SIGQUIT},
		"a step that is deaf": {args: []string{"run", "-c", script + "max(range(1 << 60))"}, signal: syscall.SIGINT, repeat: true},
	} {
		t.Run(name, func(t *testing.T) {
			state := filepath.Join(t.TempDir(), "state.json")
			command := starkube(t, append([]string{"--state", state}, test.args...)...)
			stdin, _ := command.StdinPipe()
			stdout, _ := command.StdoutPipe()
			if err := command.Start(); err != nil {
				t.Fatal(err)
			}
			_, _ = io.WriteString(stdin, test.stdin)
			if line, err := bufio.NewReader(stdout).ReadString('\n'); line != "configmap/kept created\n" {
				t.Fatalf("got %q and %v", line, err)
			}
			if test.signal == 0 {
				_ = stdout.Close()
			}
			go func() {
				for command.Process.Signal(test.signal) == nil && test.repeat {
					time.Sleep(100 * time.Millisecond)
				}
			}()
			if command.Wait() == nil {
				t.Error("it claims to have succeeded")
			}
			requireKept(t, state)
		})
	}
}

func TestTheDraftOfAKilledSaveIsRemoved(t *testing.T) {
	state := &stateFile{path: filepath.Join(t.TempDir(), "state.json")}
	if err := os.WriteFile(state.draft(), []byte(`{"StarkubeSt`), 0o600); err != nil {
		t.Fatal(err)
	}
	if out, err := starkube(t, "sh", "--state", state.path, "-c", "kubectl create configmap kept").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	if left, _ := filepath.Glob(filepath.Join(filepath.Dir(state.path), ".*")); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
	requireKept(t, state.path)
}
