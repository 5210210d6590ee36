package kubectl

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/starkube/starkube/cluster"
)

// fileNames pairs the host's paths that the library was given with the names that the user typed.
type fileNames struct {
	pairs   [][2]string
	tempDir string
	// inOutput says that standard output has messages too, and no data.
	inOutput bool
}

func (f *fileNames) add(inMessage, typed string) {
	f.pairs = append(f.pairs, [2]string{inMessage, typed})
}

// asTyped puts the user's names back into a message.
func (f *fileNames) asTyped(message string) string {
	if len(f.pairs) == 0 {
		return message
	}
	slices.SortStableFunc(f.pairs, func(a, b [2]string) int { return cmp.Compare(len(b[0]), len(a[0])) })
	var flat []string
	for _, pair := range f.pairs {
		flat = append(flat, pair[:]...)
	}
	return strings.NewReplacer(flat...).Replace(message)
}

// hostFiles finds the files and URLs that a command names, and keeps its temporary files.
type hostFiles struct {
	ctx      context.Context
	command  *cluster.Command
	streams  genericiooptions.IOStreams
	names    *fileNames
	cleanups *cleanups
}

func newHostFiles(r *run) hostFiles {
	return hostFiles{
		ctx:      r.ctx,
		command:  r.command,
		streams:  r.streams,
		names:    r.names,
		cleanups: r.cleanups,
	}
}

// resolve returns the absolute path for a name, if the shell may read it.
func (h hostFiles) resolve(name string) (string, error) {
	switch {
	case h.command.Resolve != nil:
		return h.command.Resolve(name)
	case filepath.IsAbs(name):
		return name, nil
	}
	return filepath.Abs(filepath.Join(h.command.Dir, name))
}

// hostPath is resolve for a path that may appear in the library's messages.
func (h hostFiles) hostPath(name string) (string, error) {
	path, err := h.resolve(name)
	if err != nil {
		return "", err
	}
	const separator = string(filepath.Separator)
	inside := strings.TrimPrefix(filepath.Clean(name)+separator, "."+separator)
	h.names.add(path+separator, inside)
	h.names.add(path, name)
	return path, nil
}

// tempFile stores data until the run ends, in a file that messages call by the given name.
func (h hostFiles) tempFile(name string, data []byte) (path string, err error) {
	if h.names.tempDir == "" {
		dir, err := os.MkdirTemp("", "kubectl-")
		if err != nil {
			return "", err
		}
		h.names.tempDir = dir
		h.cleanups.add(func() { _ = os.RemoveAll(dir) })
	}
	path = filepath.Join(h.names.tempDir, fmt.Sprintf("%d.input", len(h.names.pairs)))
	h.names.add(path, name)
	return path, os.WriteFile(path, data, 0o600)
}
