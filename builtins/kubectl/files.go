package kubectl

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/starkube/starkube/builtins/internal/files"
	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/internal/environ"
	"github.com/starkube/starkube/internal/yamlsize"
)

// flagFiles rewrites the flags that name files, which the library opens by itself.
type flagFiles struct {
	command *cluster.Command
	streams genericiooptions.IOStreams
	files   hostFiles
}

func newFlagFiles(r *run) flagFiles {
	return flagFiles{command: r.command, streams: r.streams, files: r.files}
}

// locateFiles replaces every file name among the flags with a path that means the same to the process.
func (f flagFiles) locateFiles(cmd *cobra.Command) (err error) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		locate := f.locator(cmd, flag.Name)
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
	return cmp.Or(err, f.buildKustomization(cmd))
}

// locator returns how a flag's value is translated, or nil if it names no file. Every flag that takes text is listed
// in testdata/flags.txt, so that a new one cannot go unnoticed.
func (f flagFiles) locator(cmd *cobra.Command, flag string) func(string) ([]string, error) {
	switch format, _, inline := strings.Cut(textFlag(cmd, "output"), "="); flag {
	case "filename":
		if textFlag(cmd, "raw") != "" {
			return f.locateRawBody
		}
		return func(name string) ([]string, error) { return f.locateManifests(name, isOn(cmd, "recursive")) }
	case "patch-file":
		return func(name string) ([]string, error) {
			paths, err := f.locateFile(name)
			if err != nil {
				return nil, err
			}
			return paths, checkSize(paths[0])
		}
	case "from-file":
		return f.locateKeyed
	case "output":
		if inline && strings.HasSuffix(format, "file") {
			return f.locateKeyed
		}
	case "template":
		if !inline && strings.HasSuffix(format, "file") {
			return f.locateFile
		}
	case "from-env-file":
		return f.locateEnvFile
	case "output-directory":
		return f.locateOutputFolder
	case "cert", "key", "custom", "certificate-authority", "client-certificate", "client-key":
		return f.locateFile
	}
	return nil
}

func (f flagFiles) locateFile(name string) ([]string, error) {
	if name == "" {
		return []string{""}, nil
	}
	if name == "/dev/stdin" {
		return f.spoolStdin(name)
	}
	path, err := f.files.hostPath(name)
	return []string{path}, err
}

func (f flagFiles) locateOutputFolder(name string) ([]string, error) {
	if name == "" || name == "-" {
		return []string{name}, nil
	}
	path, err := files.Through(f.files.hostPath).HostTree(name)
	return []string{path}, err
}

// locateEnvFile fills in the lines that have only a name, which the library would look up among the process's variables.
func (f flagFiles) locateEnvFile(name string) ([]string, error) {
	paths, err := f.locateFile(name)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(paths[0]); err != nil || info.IsDir() {
		return paths, nil // the library reports it
	}
	file, err := os.Open(paths[0])
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data, err := files.ReadAll(file)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", name, err)
	}
	var filled strings.Builder
	for line := range strings.Lines(string(data)) {
		key := strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
		key = strings.TrimLeftFunc(strings.TrimPrefix(key, "\ufeff"), unicode.IsSpace)
		if key != "" && key[0] != '#' && !strings.Contains(key, "=") {
			if strings.Contains(environ.Get(f.command.Env, key), "\n") {
				return nil, fmt.Errorf("%s: starkube cannot pass on $%s, which has several lines; use --from-literal", name, key)
			}
			line = key + "=" + environ.Get(f.command.Env, key) + "\n"
		}
		filled.WriteString(line)
	}
	path, err := f.files.tempFile(name, []byte(filled.String()))
	return []string{path}, err
}

func (f flagFiles) locateRawBody(name string) ([]string, error) {
	if name == "-" || isURL(name) {
		return []string{name}, nil
	}
	return f.locateFile(name)
}

// locateKeyed handles [KEY=]PATH, where the path may be a folder whose files are all read.
func (f flagFiles) locateKeyed(value string) ([]string, error) {
	key, name := "", value
	if i := strings.Index(value, "="); i >= 0 {
		key, name = value[:i+1], value[i+1:]
	}
	paths, err := f.locateFile(name)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(paths[0]); key == "" && err == nil && !info.IsDir() {
		key = filepath.Base(name) + "=" // the host's path may end in another name
	}
	if key == "" && strings.Contains(paths[0], "=") {
		return nil, errors.New("key names or file paths cannot contain '='") // the library would split the host's path there
	}
	return []string{key + paths[0]}, nil
}

func (f flagFiles) spoolStdin(name string) ([]string, error) {
	data, err := readBounded(f.streams.In, name)
	if err != nil {
		return nil, err
	}
	path, err := f.files.tempFile(name, data)
	return []string{path}, err
}

func readBounded(source io.Reader, name string) ([]byte, error) {
	data, err := files.ReadAll(source)
	if err == nil {
		err = yamlsize.Check(data)
	}
	if err == nil && bytes.Contains(data, []byte("\r---")) {
		err = errors.New("its lines end in CR alone, and kubectl would lose every document after the first; save it with LF or CRLF")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", name, err)
	}
	return data, nil
}

// asStream adds an empty file to the data's, so that even a single object is printed as a List, as a stream's is.
func (h hostFiles) asStream(name string, data []byte) ([]string, error) {
	path, err := h.tempFile(name, data)
	if err != nil {
		return nil, err
	}
	empty, err := h.tempFile(name, nil)
	return []string{path, empty}, err
}

// locateManifests handles a value of --filename: stdin, a URL, a file, a folder or a pattern.
func (f flagFiles) locateManifests(name string, recursive bool) ([]string, error) {
	switch {
	case name == "-":
		data, err := readBounded(f.streams.In, "STDIN")
		if err != nil {
			return nil, err
		}
		return f.files.asStream("STDIN", data)
	case isURL(name):
		return f.files.download(name)
	}
	paths, err := f.locateFile(name)
	if err != nil || name == "/dev/stdin" {
		return paths, err
	}
	matches := paths
	if _, err := os.Stat(paths[0]); err != nil {
		matches, _ = filepath.Glob(paths[0])
		if _, err := f.files.hostPath(filepath.Dir(name)); err != nil {
			return nil, err
		}
	}
	for _, match := range matches {
		if err := f.checkManifests(match, recursive); err != nil {
			return nil, err
		}
	}
	return paths, nil
}

// checkManifests refuses a file, or a folder's files, that are too large or are links to what the shell may not read.
func (f flagFiles) checkManifests(root string, recursive bool) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return nil // the library reports it
		case entry.IsDir() && path != root && !recursive:
			return fs.SkipDir
		case path != root && !slices.Contains(resource.FileExtensions, filepath.Ext(path)):
			return nil
		case f.command.Resolve != nil && (path == root || entry.Type()&fs.ModeSymlink != 0):
			if _, err := f.command.Resolve(path); err != nil {
				return err
			}
		}
		return checkSize(path)
	})
}

// checkSize reads ahead of the library, which knows no limit. It leaves alone a pipe or a terminal, which can be read
// only once, and whatever the library will fail to read too.
func checkSize(path string) error {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	_, err = readBounded(file, filepath.Base(path))
	return err
}
