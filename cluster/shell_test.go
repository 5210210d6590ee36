package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/starkube/starkube/cluster"
)

func runShell(t *testing.T, shell *cluster.Shell, source string) string {
	t.Helper()
	var output strings.Builder
	status, err := shell.Run(t.Context(), source, cluster.Streams{Stdout: &output, Stderr: &output})
	return fmt.Sprintf("%s[%d %v]", output.String(), status, err)
}

func openShell(t *testing.T, config cluster.ShellConfig) *cluster.Shell {
	config.Dir = t.TempDir()
	shell := newCluster(t).NewShell(config)
	t.Cleanup(shell.Close)
	return shell
}

func TestShellWithoutTheHost(t *testing.T) {
	shell := openShell(t, cluster.ShellConfig{
		Env: os.Environ(),
		Resolve: func(path string) (string, error) {
			if !strings.Contains(path, "TestShellWithoutTheHost") {
				return "", errors.New("out of bounds")
			}
			return path, nil
		},
		Programs: map[string]cluster.Program{"shout": func(_ context.Context, command *cluster.Command) int {
			fmt.Fprint(command.Stdout, strings.ToUpper(string(must(io.ReadAll(command.Stdin)))))
			return 3
		}},
	})
	for _, step := range [][2]string{
		{`printf 'b 2\na 1\n' | sort | awk '{print $1}' | shout`, "A\nB\n[3 <nil>]"},
		{`mkdir d; cd d; kept=yes; (sleep 60; echo late >f) &`, "[0 <nil>]"},
		{`sleep 1h; echo $kept $(<f); date +%T`, "yes late\n01:00:00\n[0 <nil>]"},
		{`cat /etc/hostname`, "cat: /etc/hostname: out of bounds\n[1 <nil>]"},
		{`ln -s /etc e`, "ln: e: links are made only with --allow-host, or at the prompt after !\n[1 <nil>]"},
		{`go version`, "sh: line 1: go: not built into starkube, and programs of the host run only with --allow-host\n[126 <nil>]"},
		{`curl -sS example.com`, "curl: (6) Could not resolve host: example.com\n[6 <nil>]"},
		{`f() { f; }; f`, "sh: line 1: f: maximum function nesting level exceeded (500)\n[2 <nil>]"},
		{`s=x; while :; do s=$s$s; done`, "sh: line 1: out of memory\n[1 <nil>]"},
		{`printf '\357\273\277#!/bin/sh\r\necho a\r\n' >s; chmod +x s; ./s; sh s; sh <s; . ./s`, "a\na\na\na\n[0 <nil>]"},
		{"echo one\r\necho two\r\n", "one\ntwo\n[0 <nil>]"},
		{"echo first\nif", "first\nsh: line 3: syntax error: unexpected end of file\n[2 <nil>]"},
		{`sleep infinity`, "[137 this would wait forever: nothing more is going to happen in the cluster]"},
	} {
		if got := runShell(t, shell, step[0]); got != step[1] {
			t.Errorf("%s\n got %q\nwant %q", step[0], got, step[1])
		}
	}
}

func TestHostProgramsGetAnEmptyKubeconfig(t *testing.T) {
	theirs := filepath.Join(t.TempDir(), "config")
	if err := os.WriteFile(theirs, []byte("secret"), 0o600); err != nil {
		t.Fatal(err)
	}
	shell := openShell(t, cluster.ShellConfig{Host: true, Env: append(os.Environ(), "KUBECONFIG="+theirs)})
	if got := runShell(t, shell, `wc -c <"$(printenv KUBECONFIG)" | tr -d ' '`); got != "0\n[0 <nil>]" {
		t.Errorf("got %q", got)
	}
}

func TestAHostProgramsOutputAndErrorsStayInOrder(t *testing.T) {
	const lines = 50
	if os.Getenv("AS_HOST_PROGRAM") != "" {
		for range lines {
			fmt.Println("output")
			fmt.Fprintln(os.Stderr, "error")
		}
		return
	}
	shell := openShell(t, cluster.ShellConfig{Host: true, Env: append(os.Environ(), "AS_HOST_PROGRAM="+must(os.Executable()))})
	got := runShell(t, shell, `"$AS_HOST_PROGRAM" -test.run=`+t.Name())
	if !strings.HasPrefix(got, strings.Repeat("output\nerror\n", lines)) {
		t.Errorf("got %q", got)
	}
}
