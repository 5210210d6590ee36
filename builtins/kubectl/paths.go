package kubectl

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// fileNames pairs the host's paths that the library was given with the names that the user typed.
type fileNames struct {
	pairs   [][2]string
	tempDir string
	// inOutput says that standard output has messages too, and no data.
	inOutput bool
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

// resolve returns the absolute path for a name, if the shell may read it.
func (r *run) resolve(name string) (string, error) {
	switch {
	case r.Resolve != nil:
		return r.Resolve(name)
	case filepath.IsAbs(name):
		return name, nil
	}
	return filepath.Abs(filepath.Join(r.Dir, name))
}

// hostPath is resolve for a path that may appear in the library's messages.
func (r *run) hostPath(name string) (string, error) {
	path, err := r.resolve(name)
	if err != nil {
		return "", err
	}
	const separator = string(filepath.Separator)
	inside := strings.TrimPrefix(filepath.Clean(name)+separator, "."+separator)
	r.files.pairs = append(r.files.pairs, [2]string{path + separator, inside}, [2]string{path, name})
	return path, nil
}

// tempFile stores data until the run ends, in a file that messages call by the given name.
func (r *run) tempFile(name string, data []byte) (path string, err error) {
	if r.files.tempDir == "" {
		dir, err := os.MkdirTemp("", "kubectl-")
		if err != nil {
			return "", err
		}
		r.files.tempDir = dir
		r.cleanups = append(r.cleanups, func() { _ = os.RemoveAll(dir) })
	}
	path = filepath.Join(r.files.tempDir, fmt.Sprintf("%d.input", len(r.files.pairs)))
	r.files.pairs = append(r.files.pairs, [2]string{path, name})
	return path, os.WriteFile(path, data, 0o600)
}
