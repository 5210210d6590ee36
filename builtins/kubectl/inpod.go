package kubectl

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"

	"k8s.io/client-go/rest"

	"github.com/starkube/starkube/builtins/internal/kube"
	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/internal/private"
)

// InstallInContainers makes kubectl one of the programs that a cluster's containers can run. There it has the container's
// files, and acts as the pod's service account.
func InstallInContainers(c *cluster.Cluster) {
	c.DefineProgram("kubectl", func(ctx context.Context, process *cluster.Process) int {
		if name := unknownManifest(process); name != "" {
			fmt.Fprintf(process.Stderr, "starkube: the image is assumed to have %s, so kubectl did nothing\n", name)
			return 0
		}
		client := podClient{Client: kube.For(c), config: kube.InPod(c, process).Config, process: private.Of(process)}
		tool := &Tool{cluster: client, kubeconfig: labKubeconfig()}
		tool.kubeconfig.Contexts[labName].Namespace = kube.PodNamespace(process)
		copies := &containerFiles{process: process}
		defer copies.remove()
		return tool.Run(ctx, &cluster.Command{
			Args:       process.Args,
			Env:        process.Environ(),
			Dir:        private.Of(process).Dir(),
			Stdin:      process.Stdin,
			Stdout:     process.Stdout,
			Stderr:     process.Stderr,
			Background: true,
			Resolve:    copies.resolve,
			Listen: func(uint16, func(*http.Request) *http.Response) error {
				return errors.New("starkube does not simulate a kubectl that listens in a container")
			},
			CatchInterrupts: func() context.Context { return ctx },
			Shell:           func(string, ...string) int { return 127 },
		})
	})
}

// podClient makes its requests from the pod. The commands that also follow the cluster directly ask the API first.
type podClient struct {
	kube.Client
	config  func() *rest.Config
	process private.Process
}

func (p podClient) Config() *rest.Config { return p.config() }

// unknownManifest returns the name of a manifest that the command needs, if it may be among an unknown image's own files.
func unknownManifest(process *cluster.Process) string {
	for i, arg := range process.Args {
		flag, name, attached := strings.Cut(arg, "=")
		if !attached && i+1 < len(process.Args) {
			name = process.Args[i+1]
		}
		if flag != "-f" && flag != "--filename" || name == "-" || isURL(name) || strings.Contains(strings.Join(process.Args[:i], " "), "logs") {
			continue
		}
		if _, err := process.ReadFile(name); errors.Is(err, fs.ErrNotExist) && private.Of(process).Assume("the image has "+name) {
			return name
		}
	}
	return ""
}

// containerFiles copies the files that kubectl names to a temporary folder, since its library opens them by itself.
type containerFiles struct {
	process *cluster.Process
	folder  string
}

func (c *containerFiles) resolve(name string) (_ string, err error) {
	if c.folder == "" {
		c.folder, err = os.MkdirTemp("", "kubectl-")
		if err != nil {
			return "", err
		}
	}
	if inside, err := filepath.Rel(c.folder, name); err == nil && filepath.IsLocal(inside) {
		return name, nil
	}
	if !path.IsAbs(name) {
		name = path.Join(private.Of(c.process).Dir(), name)
	}
	return c.copy(path.Clean(name), 0)
}

func (c *containerFiles) copy(name string, depth int) (string, error) {
	const maxDepth = 8 // links can make a circle
	inside := filepath.FromSlash("." + name)
	if !filepath.IsLocal(inside) {
		return "", fmt.Errorf("starkube cannot give kubectl a file named %q", name)
	}
	onHost := filepath.Join(c.folder, inside)
	if err := os.MkdirAll(filepath.Dir(onHost), 0o700); err != nil {
		return "", err
	}
	children, err := private.Of(c.process).ReadDir(name)
	if err != nil {
		data, err := c.process.ReadFile(name)
		if errors.Is(err, fs.ErrNotExist) {
			return onHost, nil // the library reports it
		}
		if err != nil {
			return "", fmt.Errorf("open %s: %w", name, err)
		}
		return onHost, os.WriteFile(onHost, data, 0o600)
	}
	for _, child := range children {
		isSystem := name == "/" && (child == "dev" || child == "proc")
		if strings.HasPrefix(child, "..") || isSystem || depth == maxDepth { // a volume's own folders hold its files again
			continue
		}
		if _, err := c.copy(path.Join(name, child), depth+1); err != nil {
			return "", err
		}
	}
	return onHost, os.MkdirAll(onHost, 0o700)
}

func (c *containerFiles) remove() {
	if c.folder != "" {
		_ = os.RemoveAll(c.folder)
	}
}
