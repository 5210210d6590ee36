package kubectl_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/starkube/starkube/builtins/kubectl"
	"github.com/starkube/starkube/cluster"
)

// lab is a cluster and its kubectl, in an empty folder.
type lab struct {
	*testing.T
	cluster *cluster.Cluster
	tool    *kubectl.Tool
	command cluster.Command
}

func newLab(t *testing.T) *lab {
	c, err := cluster.New()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return &lab{t, c, kubectl.New(c), cluster.Command{Dir: t.TempDir()}}
}

// try runs a line whose words are separated by spaces, and returns both streams.
func (l *lab) try(line, stdin string) (string, int) {
	var out strings.Builder
	command := l.command
	command.Args, command.Stdin, command.Stdout, command.Stderr = strings.Fields("kubectl "+line), strings.NewReader(stdin), &out, &out
	status := l.tool.Run(l.Context(), &command)
	return out.String(), status
}

func (l *lab) write(name, text string) string {
	path := filepath.Join(l.command.Dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		l.Fatal(err)
	}
	return path
}

const configMap = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {mode: dev}}"

func (l *lab) expect(line string, wantStatus int, want string) string {
	l.Helper()
	out, status := l.try(line, "")
	if status != wantStatus || !strings.Contains(out, want) {
		l.Errorf("kubectl %s: status %d, output:\n%s\nwant status %d and %q", line, status, out, wantStatus, want)
	}
	return out
}

func TestEverydayCommands(t *testing.T) {
	l := newLab(t)
	l.expect("create deployment web --image=nginx", 0, "deployment.apps/web created")
	l.expect("set image deploy/web nginx=nginx:1.27 --record", 0, "image updated")
	l.expect("describe deploy web", 0, "kubectl set image deploy/web nginx=nginx:1.27 --record=true")
	l.expect("get deploy -w", 0, "web")
	l.expect("get pod nope", 1, `pods "nope" not found`)
	l.expect("gte pod", 1, "Did you mean this?")
	l.expect("apply -f missing.yaml", 1, `the path "missing.yaml" does not exist`)
	l.expect("delete deploy web", 0, "deleted")
	if out, _ := l.try("apply -f -", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, date: 1}"); !strings.Contains(out, `error when creating "STDIN"`) {
		t.Errorf("apply from stdin: %s", out)
	}
}

func TestContextsAreTheLabsOwn(t *testing.T) {
	l := newLab(t)
	l.expect("config set-context --current --namespace=kube-system", 0, `Context "lab" modified.`)
	l.expect("get secrets", 0, "No resources found in kube-system namespace.")
	if got := l.tool.Namespace(); got != "kube-system" {
		t.Errorf("namespace is %q", got)
	}
}

func TestComplete(t *testing.T) {
	l := newLab(t)
	for line, want := range map[string]string{
		"k des":                 "describe",
		"k get ns kube-s":       "kube-system",
		"k get pods -n def":     "default",
		"k get --namespace=de":  "--namespace=default",
		"k rollout st":          "status",
		"k get pods --show-l":   "--show-labels",
		"k config use-context ": "lab",
		"k describe configm":    "configmaps",
		"k apply -f ":           "",
	} {
		if got := strings.Join(l.tool.Complete(t.Context(), strings.Split(line, " ")), " "); got != want {
			t.Errorf("%q completes to %q, want %q", line, got, want)
		}
	}
}

func TestLimitsAreDescribedInOrder(t *testing.T) {
	l := newLab(t)
	l.try("apply -f -", "apiVersion: v1\nkind: LimitRange\nmetadata: {name: l}\nspec: {limits: [{type: Container, max: {memory: 1Gi, cpu: 1}}]}")
	for range 30 {
		for _, line := range []string{"describe limits", "describe namespace default"} {
			if text := l.expect(line, 0, "cpu"); strings.Index(text, "cpu") > strings.Index(text, "memory") {
				t.Fatalf("%s:\n%s", line, text)
			}
		}
	}
}

func TestMapsAreWalkedInOrder(t *testing.T) {
	l := newLab(t)
	l.expect("create configmap m --from-literal=c=3 --from-literal=a.b=1 --from-literal=b=2 --from-literal=name=4", 0, "created")
	l.expect("label configmap m z=1 y=2 x=3", 0, "labeled")
	for line, want := range map[string]string{
		"get cm m -o jsonpath={.data.*}":                       "1 2 3 4",
		"get cm m -o jsonpath --template={..name}":             "4 m",
		"get cm m -o jsonpath={..labels}{..a\\.b}{..absent}":   `{"x":"3","y":"2","z":"1"}1`,
		"get cm m -w -o jsonpath={.metadata.labels.*}":         "3 2 1",
		"get cm m -o jsonpath-as-json={.metadata.labels.*}":    "[\n    \"3\",\n    \"2\",\n    \"1\"\n]\n",
		"get cm -l x -o jsonpath={.items[?(@.data.b)].data.*}": "1 2 3 4",
		"config view -o jsonpath={..server}":                   "https://127.0.0.1:6443",
		"create ns n --dry-run=client -o jsonpath={..name}":    "n",
		"label cm m --list":                                    "x=3\ny=2\nz=1\n",
	} {
		for range 5 {
			if got, _ := l.try(line, ""); got != want {
				t.Fatalf("kubectl %s: got %q, want %q", line, got, want)
			}
		}
	}
}
