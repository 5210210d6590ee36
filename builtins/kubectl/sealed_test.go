package kubectl_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/starkube/starkube/builtins/internal/files"
	"github.com/starkube/starkube/cluster"
)

// countingServer answers every request with a manifest.
func countingServer(t *testing.T) (url string, requests *atomic.Int32) {
	requests = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1); r.URL.Path == "/missing" {
			w.WriteHeader(http.StatusNotFound)
		}
		io.WriteString(w, configMap)
	}))
	t.Cleanup(server.Close)
	return server.URL, requests
}

func TestTheUsersKubeconfigIsLeftAlone(t *testing.T) {
	l := newLab(t)
	url, requests := countingServer(t)
	text := "{current-context: mine, clusters: [{name: mine, cluster: {server: '" + url + "'}}], contexts: [{name: mine, context: {cluster: mine, namespace: mine}}]}"
	file := l.write("home/.kube/config", text)
	t.Setenv("HOME", filepath.Join(l.command.Dir, "home"))
	t.Setenv("KUBECONFIG", file)
	l.command.Env = os.Environ()
	l.expect("get secrets", 0, "in default namespace")
	l.expect("config set-context --current --namespace=other", 0, `"lab" modified`)
	l.expect("config get-contexts mine", 1, "not found")
	l.expect("get secrets --kubeconfig "+file, 1, "reaches only the lab's cluster")
	l.expect("get secrets --server "+url, 1, "reaches only the lab's cluster")
	after, _ := os.ReadFile(file)
	beside, _ := os.ReadDir(filepath.Dir(file))
	if string(after) != text || len(beside) != 1 || requests.Load() != 0 {
		t.Errorf("the user's folder holds %v, the kubeconfig is %s, and their server got %d requests", beside, after, requests.Load())
	}
}

func TestURLsNeedTheNetwork(t *testing.T) {
	l := newLab(t)
	url, requests := countingServer(t)
	l.write("remote/kustomization.yaml", "resources: ['"+url+"/a.yaml']")
	l.expect("apply -f "+url, 1, "--allow-host")
	l.expect("apply -k remote", 1, "--allow-host")
	if requests.Load() != 0 {
		t.Errorf("%d requests were made", requests.Load())
	}
	l.command.Network = true
	l.expect("create -f "+url, 0, "configmap/a created")
	l.expect("create -f "+url, 1, `error when creating "`+url+`"`)
	l.expect("create -f "+url+"/missing", 1, "404 Not Found")
}

// seal confines kubectl to its working folder.
func (l *lab) seal() {
	access := files.New(nil, false)
	access.Allow(l.command.Dir)
	l.command.Resolve = func(name string) (string, error) {
		if !filepath.IsAbs(name) {
			name = filepath.Join(l.command.Dir, name)
		}
		return access.HostPath(name)
	}
}

// newSealedLab also returns a file that is out of its reach.
func newSealedLab(t *testing.T) (l *lab, decoy string) {
	l = newLab(t)
	decoy = l.write("outside/decoy", "DECOY")
	l.command.Dir = filepath.Dir(l.write("work/inside", "INSIDE"))
	l.seal()
	return l, decoy
}

func TestAKubeconfigRefersOnlyToFilesInside(t *testing.T) {
	for _, field := range []string{"clusters.lab.certificate-authority", "users.lab.client-certificate", "users.lab.client-key"} {
		l, decoy := newSealedLab(t)
		for _, name := range []string{decoy, "../outside/decoy", decoy + "/below", decoy + ".absent"} {
			l.expect("config set "+field+" "+name, 0, "set")
			l.write("saved", l.expect("config view --raw", 0, ": "+name))
			for _, line := range []string{"config view --flatten", "config view --flatten --minify", "get pods"} {
				l.expect(line, 1, "is outside")
				l.expect(line+" --kubeconfig=saved", 1, "is outside")
			}
		}
		l.expect("config set "+field+" inside", 0, "set")
		l.expect("config set clusters.unused.certificate-authority "+decoy, 0, "set")
		l.expect("config view --flatten --minify", 0, "-data: SU5TSURF")
	}
}

func TestATokenFileIsReadThroughTheCheck(t *testing.T) {
	l, decoy := newSealedLab(t)
	l.expect("create serviceaccount robot", 0, "created")
	l.write("token", l.expect("create token robot", 0, "."))
	l.expect("config set users.robot.tokenFile token", 0, "set")
	l.expect("auth whoami --user=robot", 0, "system:serviceaccount:default:robot")
	l.expect("config set users.robot.tokenFile "+decoy, 0, "set")
	l.expect("auth whoami --user=robot", 1, "is outside")
}

func TestAnEnvFileSeesOnlyTheShellsVariables(t *testing.T) {
	l, _ := newSealedLab(t)
	t.Setenv("HOSTS", "DECOY")
	t.Setenv("OTHER", "DECOY")
	l.command.Env = []string{"SHELLS=mine"}
	l.write("vars", "\ufeffHOSTS\r\n# a comment\n  SHELLS\nA=b\n\u00a0OTHER")
	l.expect("create configmap a --from-env-file=vars -o jsonpath={.data}", 0, `{"A":"b","HOSTS":"","OTHER":"","SHELLS":"mine"}`)
}

func TestADumpFollowsNoLinkOutside(t *testing.T) {
	l, decoy := newSealedLab(t)
	if err := os.Symlink(decoy, filepath.Join(l.command.Dir, "nodes.json")); err != nil {
		t.Skip(err)
	}
	l.expect("cluster-info dump --output-directory=.", 1, "is outside")
	l.expect("cluster-info dump --output-directory=-", 0, "NodeList")
}

func TestASealedEditLeavesNothing(t *testing.T) {
	l, _ := newSealedLab(t)
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	l.command.Env = []string{"EDITOR=mine"}
	l.command.Shell = func(_ string, paths ...string) int {
		_ = os.WriteFile(paths[0], []byte("kind: ["), 0o600)
		return 0
	}
	l.expect("edit ns default", 1, "no copy of your changes was kept")
	if left, _ := os.ReadDir(temp); len(left) > 0 {
		t.Errorf("the temporary folder holds %v", left)
	}
}

func TestFilesOutsideAreRefused(t *testing.T) {
	l := newLab(t)
	outside := l.write("outside/a.yaml", configMap)
	l.write("outside/kustomization.yaml", "resources: [a.yaml]")
	l.write("work/overlay/kustomization.yaml", "resources: [../../outside]")
	l.write("work/inside.yaml", configMap)
	l.command.Dir = filepath.Join(l.command.Dir, "work")
	if err := errors.Join(os.Mkdir(filepath.Join(l.command.Dir, "links"), 0o700), os.Symlink(outside, filepath.Join(l.command.Dir, "links", "a.yaml"))); err != nil {
		t.Skip(err)
	}
	l.seal()
	for _, line := range []string{
		"apply -f ../outside/a.yaml", "apply -f links", "apply -R -f .", "apply -f l*/a.yaml", "apply -k overlay", "kustomize ../outside",
		"create configmap b --from-file=key=" + outside, "create configmap b --from-file=links", "create secret generic b --from-env-file=" + outside,
		"patch ns default --patch-file=" + outside, "get ns -o go-template-file=" + outside, "get ns -o jsonpath-file --template=" + outside,
		"config view --kubeconfig=" + outside, "create --raw /api/v1/namespaces/default/configmaps -f " + outside,
	} {
		if out, status := l.try(line, ""); status == 0 && strings.Contains(line, "--from-file=links") {
			l.expect("get configmap b -o jsonpath=<{.data}>", 0, "<>") // kubectl skips links in a folder
		} else if status == 0 || !strings.Contains(out, "is outside") {
			t.Errorf("kubectl %s: status %d: %s", line, status, out)
		}
	}
	l.expect("apply -f inside.yaml", 0, "created")
}

func TestNoCommandEndsTheProcess(t *testing.T) {
	l := newLab(t)
	args := slices.Clone(os.Args)
	l.expect("get ns --sort-by=.metadata.labels", 1, "--sort-by needs")
	l.expect("get --raw /api/v1/pods?watch=true", 1, "starkube serve")
	l.expect("proxy", 1, "starkube serve")
	l.expect("label ns default a=b --record", 0, "labeled")
	l.expect("label --record", 1, "one or more resources must be specified")
	l.expect("edit ns default", 1, "set KUBE_EDITOR")
	if !slices.Equal(args, os.Args) {
		t.Errorf("the process's arguments are now %q", os.Args)
	}
	for line := range strings.Lines(l.expect("help", 0, "Basic Commands")) {
		if words := strings.Fields(line); strings.HasPrefix(line, "  ") && words[0] != "kubectl" {
			if out, _ := l.try(words[0], ""); strings.Contains(out, "crashed") {
				t.Errorf("kubectl %s: %s", words[0], out)
			}
		}
	}
	if status := l.tool.Run(t.Context(), &cluster.Command{Args: []string{"k", "get", "ns", "-w"}, Stdout: closedPipe{}, Stderr: io.Discard, Terminal: true}); status != 141 {
		t.Errorf("with a closed pipe, the status is %d", status)
	}
}

type closedPipe struct{}

func (closedPipe) Write([]byte) (int, error) { return 0, io.ErrClosedPipe }

func TestARefusedEditIsKept(t *testing.T) {
	l := newLab(t)
	t.Setenv("TMPDIR", t.TempDir())
	l.write("a.yaml", configMap)
	l.expect("apply -f a.yaml", 0, "created")
	l.command.Env = []string{"EDITOR=mine"}
	var second string
	l.command.Shell = func(_ string, paths ...string) int {
		text, _ := os.ReadFile(paths[0])
		second = string(text)
		_ = os.WriteFile(paths[0], []byte(strings.Replace(second, "  mode: dev", "  bad key: dev", 1)), 0o600)
		return 0
	}
	out := l.expect("edit configmap a", 1, "no valid changes were saved")
	_, path, _ := strings.Cut(out, `stored to "`)
	path, _, _ = strings.Cut(path, `"`)
	if kept, _ := os.ReadFile(path); !strings.Contains(string(kept), "bad key: dev") || !strings.Contains(second, "# * data[bad key]: Invalid value") {
		t.Errorf("the editor was reopened on\n%s\nand the copy holds\n%s", second, kept)
	}
}
