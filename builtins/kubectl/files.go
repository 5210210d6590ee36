package kubectl

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/starkube/starkube/builtins/internal/files"
)

// fileNames pairs the host's paths that the library was given with the names that the user typed.
type fileNames struct {
	pairs   [][2]string
	tempDir string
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

// locateFiles replaces every file name among the flags with a path that means the same to the process.
func (r *run) locateFiles(cmd *cobra.Command) (err error) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		locate := r.locator(cmd, flag.Name)
		if locate == nil || err != nil {
			return
		}
		list, isList := flag.Value.(pflag.SliceValue)
		names := []string{flag.Value.String()}
		if isList {
			names = list.GetSlice()
		}
		var paths []string
		for _, name := range names {
			located, problem := locate(name)
			paths, err = append(paths, located...), cmp.Or(err, problem)
		}
		if err == nil && isList {
			err = list.Replace(paths)
		} else if err == nil {
			err = flag.Value.Set(paths[0])
		}
	})
	return cmp.Or(err, r.buildKustomization(cmd))
}

// locator returns how a flag's value is translated, or nil if it names no file.
func (r *run) locator(cmd *cobra.Command, flag string) func(string) ([]string, error) {
	switch format, _, inline := strings.Cut(textFlag(cmd, "output"), "="); flag {
	case "filename":
		if textFlag(cmd, "raw") != "" {
			return r.locateRawBody
		}
		return func(name string) ([]string, error) { return r.locateManifests(name, isOn(cmd, "recursive")) }
	case "from-file":
		return r.locateKeyed
	case "output":
		if inline && strings.HasSuffix(format, "file") {
			return r.locateKeyed
		}
	case "template":
		if !inline && strings.HasSuffix(format, "file") {
			return r.locateFile
		}
	case "from-env-file", "patch-file", "cert", "key", "custom", "output-directory", "certificate-authority", "client-certificate", "client-key":
		return r.locateFile
	}
	return nil
}

func (r *run) locateFile(name string) ([]string, error) {
	if name == "" {
		return []string{""}, nil
	}
	if name == "/dev/stdin" {
		return r.spoolStdin(name)
	}
	path, err := r.hostPath(name)
	return []string{path}, err
}

func (r *run) locateRawBody(name string) ([]string, error) {
	if name == "-" || isURL(name) {
		return []string{name}, nil
	}
	return r.locateFile(name)
}

// locateKeyed handles [KEY=]PATH, where the path may be a folder whose files are all read.
func (r *run) locateKeyed(value string) ([]string, error) {
	key, name := "", value
	if i := strings.Index(value, "="); i >= 0 {
		key, name = value[:i+1], value[i+1:]
	}
	paths, err := r.locateFile(name)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(paths[0]); key == "" && err == nil && !info.IsDir() {
		key = filepath.Base(name) + "=" // the host's path may end in another name
	}
	return []string{key + paths[0]}, nil
}

func (r *run) spoolStdin(name string) ([]string, error) {
	data, err := readBounded(r.streams.In, name)
	if err != nil {
		return nil, err
	}
	path, err := r.tempFile(name, data)
	return []string{path}, err
}

func readBounded(source io.Reader, name string) ([]byte, error) {
	data, err := files.ReadAll(source)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", name, err)
	}
	return data, nil
}

// asStream adds an empty file to the data's, so that even a single object is printed as a List, as a stream's is.
func (r *run) asStream(name string, data []byte) ([]string, error) {
	path, err := r.tempFile(name, data)
	if err != nil {
		return nil, err
	}
	empty, err := r.tempFile(name, nil)
	return []string{path, empty}, err
}

// locateManifests handles a value of --filename: stdin, a URL, a file, a folder or a pattern.
func (r *run) locateManifests(name string, recursive bool) ([]string, error) {
	switch {
	case name == "-":
		data, err := readBounded(r.streams.In, "STDIN")
		if err != nil {
			return nil, err
		}
		return r.asStream("STDIN", data)
	case isURL(name):
		return r.download(name)
	}
	paths, err := r.locateFile(name)
	if err != nil || name == "/dev/stdin" {
		return paths, err
	}
	matches := paths
	if _, err := os.Stat(paths[0]); err != nil {
		matches, _ = filepath.Glob(paths[0])
		if _, err := r.hostPath(filepath.Dir(name)); err != nil {
			return nil, err
		}
	}
	for _, match := range matches {
		if err := r.checkLinks(match, recursive); err != nil {
			return nil, err
		}
	}
	return paths, nil
}

// checkLinks refuses a folder whose manifests are links to files that the shell may not read.
func (r *run) checkLinks(root string, recursive bool) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || r.Resolve == nil:
			return nil // the library reports it
		case entry.IsDir() && path != root && !recursive:
			return fs.SkipDir
		case path == root || entry.Type()&fs.ModeSymlink != 0 && slices.Contains(resource.FileExtensions, filepath.Ext(path)):
			_, err = r.Resolve(path)
		}
		return err
	})
}
