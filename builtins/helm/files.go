package helm

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"helm.sh/helm/v4/pkg/chart/loader"
	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/starkube/starkube/builtins/internal/files"
	"github.com/starkube/starkube/internal/yamlsize"
)

func (r *run) readFile(name string) ([]byte, error) {
	path, err := r.Resolve(name)
	if err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		failure.Path = name
		return nil, failure
	}
	defer func() { _ = file.Close() }()
	data, err := files.ReadAll(file)
	if err != nil {
		return nil, fmt.Errorf("cannot read %q: %w", name, err)
	}
	return data, nil
}

func (r *run) resolveTree(name string) (string, error) {
	return files.Through(r.Resolve).HostTree(name)
}

// load reads a chart. The dates of its files are stored with a release, so they become the cluster's.
func (r *run) load(path string) (*chart.Chart, error) {
	if values, err := r.readFile(filepath.Join(path, "values.yaml")); err == nil {
		if err := yamlsize.Check(values); err != nil {
			return nil, fmt.Errorf("cannot load values.yaml: %w", err)
		}
		r.warnOfPasting(filepath.Join(filepath.Base(path), "values.yaml"), values)
	}
	found, err := loader.Load(path)
	if err != nil {
		return nil, err
	}
	loaded, ok := found.(*chart.Chart)
	if !ok {
		return nil, errors.New("only charts of apiVersion v1 and v2 are simulated")
	}
	loaded.StampModTimes(r.cluster.Now())
	return loaded, nil
}
