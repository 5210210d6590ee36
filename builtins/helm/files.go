package helm

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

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

// resolveTree is Resolve for a folder that the library will walk, following its symbolic links.
func (r *run) resolveTree(name string) (string, error) {
	path, err := r.Resolve(name)
	if err != nil {
		return "", err
	}
	return path, r.checkLinks(path, nil)
}

// checkLinks looks below path, which was reached through the links to the given folders.
func (r *run) checkLinks(path string, through []string) error {
	root, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil // what is missing is for the library to report
	}
	if slices.Contains(through, root) {
		return fmt.Errorf("the symbolic link %s leads back to itself", path)
	}
	return filepath.WalkDir(root, func(name string, entry fs.DirEntry, unreadable error) error {
		if unreadable != nil || entry.Type() != fs.ModeSymlink {
			return nil
		}
		if _, err := r.Resolve(name); err != nil {
			return err
		}
		return r.checkLinks(name, append(through, root))
	})
}

// load reads a chart. The dates of its files are stored with a release, so they become the cluster's.
func (r *run) load(path string) (*chart.Chart, error) {
	if values, err := r.readFile(filepath.Join(path, "values.yaml")); err == nil {
		if err := yamlsize.Check(values); err != nil {
			return nil, fmt.Errorf("cannot load values.yaml: %w", err)
		}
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

// checkSchemas refuses a values.schema.json that would send the library to the network or to another file.
func (r *run) checkSchemas(c *chart.Chart) error {
	var schema any
	if !r.Network && json.Unmarshal(c.Schema, &schema) == nil {
		if address := outsideReference(schema); address != "" {
			return fmt.Errorf("the values.schema.json of %s: %w", c.Name(), needsNetwork(address))
		}
	}
	for _, dependency := range c.Dependencies() {
		if err := r.checkSchemas(dependency); err != nil {
			return err
		}
	}
	return nil
}

func outsideReference(schema any) string {
	var below []any
	switch schema := schema.(type) {
	case []any:
		below = schema
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(schema)) {
			address, isText := schema[key].(string)
			switch {
			case !isText:
				below = append(below, schema[key])
			case key == "$schema" && !isStandardDraft(address):
				return address
			case key != "$ref" && key != "$dynamicRef" && key != "$recursiveRef":
			case !strings.HasPrefix(address, "#") && !strings.HasPrefix(address, "urn:") && !isStandardDraft(address):
				return address
			}
		}
	}
	for _, item := range below {
		if address := outsideReference(item); address != "" {
			return address
		}
	}
	return ""
}

// isStandardDraft reports whether the validator has a schema built in.
func isStandardDraft(address string) bool {
	address, _, _ = strings.Cut(address, "#")
	scheme, draft, _ := strings.Cut(address, "://json-schema.org/")
	drafts := []string{"schema", "draft-04/schema", "draft-06/schema", "draft-07/schema", "draft/2019-09/schema", "draft/2020-12/schema"}
	return (scheme == "http" || scheme == "https") && slices.Contains(drafts, draft)
}
