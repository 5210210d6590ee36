package repl

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/starkube/starkube/builtins"
	"github.com/starkube/starkube/internal/private"
	"github.com/starkube/starkube/interp"
)

// echoShell prints what it is given, without a final newline if a person is watching.
type echoShell struct{ env *builtins.Env }

func withEchoShell() interp.Option {
	return interp.WithTools(func(env *builtins.Env) builtins.Extension { return builtins.Extension{Shell: echoShell{env}} })
}

func (s echoShell) Run(_ context.Context, source string, _ io.Reader, terminal bool) int {
	if fmt.Fprintf(s.env.Stdout, "shell %q", strings.TrimSpace(source)); !terminal {
		fmt.Fprintln(s.env.Stdout)
	}
	return strings.Count(source, "false")
}

func (echoShell) Unfinished(source string) bool {
	return strings.Contains(source, "<<EOF") && !strings.HasSuffix(source, "\nEOF\n")
}

func (echoShell) Complete(context.Context, string) []string { return []string{"pods", "services"} }

func newSession(t testing.TB, out io.Writer) *interp.Session {
	t.Helper()
	session, err := interp.New(interp.WithStdout(out), interp.WithStderr(out), withEchoShell())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(session.Close)
	return session
}

func TestPipedInput(t *testing.T) {
	for name, test := range map[string]struct {
		input, want string
		fails       bool
	}{
		"results":                   {input: "1 + 1\n_ * 2\nNone\n_\n'a'\n'a\\nb'", want: "2\n4\n4\n\"a\"\na\nb\n"},
		"blank lines in a block":    {input: "def f():\n  x = 1\n\n# why\n  return x\nf()", want: "1\n"},
		"else":                      {input: "if False:\n  print(1)\n\nelse:\n  print(2)\nprint(3)", want: "2\n3\n"},
		"brackets and strings":      {input: "len([1, # )\n\n2])\nlen('''\n\nk get (\n''')\n1 + \\\n2", want: "2\n10\n3\n"},
		"a margin":                  {input: "    for i in [1]:\n        print(i)\n    i + 1", want: "1\n2\n"},
		"functions see new globals": {input: "def f(): return x + g()\nx = 1\ndef g(): return 10\nf()\nx += 1\nf()", want: "11\n12\n"},
		"and loop variables":        {input: "f = lambda: i\nfor i, _ in [(1, 0), (2, 0)]: print(f())\n[i for i in [7]]\ni", want: "1\n2\n[7]\n2\n"},
		"locals stay local":         {input: "x = 1\ndef f(y = x):\n  x = 5\n  return dict(x = x, y = y)\nf()\nx", want: "{\"x\": 5, \"y\": 1}\n1\n"},
		"loads last":                {input: "load('@stdlib//checks.star', n = 'names')\nn('ns/default')", want: "[\"default\"]\n"},
		"Windows":                   {input: "\ufeffif True:\r\n  print(1)\r\n\r\n2\r\n", want: "1\n2\n"},
		"exit":                      {input: "1\nexit()\n2", want: "1\n"},
		"shell lines":               {input: "k get po\nhelm\n$ ls\n!pwd", want: "shell \"k get po\"\nshell \"helm\"\nshell \"ls\"\nshell \"pwd\"\n"},
		"a here-document":           {input: "k apply -f - <<EOF\n\na: (\nEOF\n1", want: "shell \"k apply -f - <<EOF\\n\\na: (\\nEOF\"\n1\n"},
		"k is still a variable":     {input: "k = 1\nk += 1\nk\nk -1\nk, v = 3, 4\nk get po", want: "2\n1\nshell \"k get po\"\n"},
		"a shell line fails":        {input: "!false", want: "shell \"false\"\n", fails: true},
		"errors":                    {input: "x = 1\nnope\n)\nx", want: "<stdin>:2: undefined: nope; did you mean \"None\"?\n<stdin>:3: unexpected ')'\n1\n", fails: true},
		"a bad block does not run":  {input: "def f(:):\n  print(1)\n2", want: "<stdin>:1: got ':', want ')'\n2\n", fails: true},
		"input that is cut short":   {input: "[1,", want: "<stdin>:1: got end of file, want ']'\n", fails: true},
	} {
		var out strings.Builder
		err := Run(t.Context(), newSession(t, &out), Config{Stdin: strings.NewReader(test.input)})
		if out.String() != test.want || errors.Is(err, ErrFailed) != test.fails {
			t.Errorf("%s: got %q and %v, want %q", name, out.String(), err, test.want)
		}
	}
}

func TestCompletion(t *testing.T) {
	session := newSession(t, io.Discard)
	setup := "web = run('web', 'nginx')\n파드들 = get('pods')\ndef greet(name, loudly = False, **rest): pass"
	if err := session.Exec(t.Context(), "setup.star", setup); err != nil {
		t.Fatal(err)
	}
	r := &repl{engine: private.Of(session)}
	for text, want := range map[string]string{
		`rollout_re`:                   "rollout_restart rollout_resume",
		`x = 파`:                        "파드들",
		`assert.f`:                     "fails",
		`get("pods", sel`:              "selector=",
		"get('pods',\n  n":             "name= namespace=",
		`greet("a", `:                  "loudly= name=",
		`get("deplo`:                   "deployments",
		`get("pvc`:                     "pvc",
		`delete("po/`:                  "po/web",
		`get("node", "lab-w`:           "lab-worker lab-worker2",
		`cordon('lab-c`:                "lab-control-plane",
		`get("po", namespace="kube-s`:  "kube-system",
		`web.spec.containers[0].imag`:  "image imagePullPolicy",
		`print(파드들[0].sta`:             "status",
		`get("pod/web").metadata.name`: "name namespace",
		`web.metadata.labels["`:        "run",
		`delete("pod/web").`:           "",
		`print("ge`:                    "",
		`# ge`:                         "",
		`k get p`:                      "pods ",
	} {
		if _, got := r.complete(t.Context(), text); strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
	if _, pods := r.complete(t.Context(), `get("pod/`); !slices.Equal(pods, []string{"pod/web"}) {
		t.Errorf("completion changed the cluster: its pods are %v", pods)
	}
}
