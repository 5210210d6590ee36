package manifest

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	"github.com/starkube/starkube/builtins/internal/files"
)

// Reader finds manifests by name.
type Reader struct {
	Files *files.Access
	// Network allows URLs, here and in kustomizations.
	Network bool
	// Warnings, if set, gets those about a kustomization that can be taken from the library.
	Warnings io.Writer
}

// Read returns the manifests in a file, a folder, a kustomization or at a URL, which a script has named.
func (r Reader) Read(ctx context.Context, script, name string) ([]Manifest, error) {
	if strings.HasPrefix(name, "http://") || strings.HasPrefix(name, "https://") {
		return r.fetch(ctx, name)
	}
	name = files.Beside(script, name)
	info, err := r.Files.Stat(name)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return r.readFolder(name)
	case isKustomization(name):
		return r.kustomize(filepath.Dir(name))
	}
	return r.readFile(name)
}

func (r Reader) readFile(name string) ([]Manifest, error) {
	data, err := r.Files.ReadFile(name)
	if err != nil {
		return nil, err
	}
	return Parse(data, Source{Name: name})
}

func (r Reader) readFolder(dir string) (manifests []Manifest, _ error) {
	entries, err := r.Files.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return isKustomization(entry.Name()) }) {
		return r.kustomize(dir)
	}
	extensions := []string{".json", ".yaml", ".yml"}
	entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		return entry.IsDir() || !slices.Contains(extensions, filepath.Ext(entry.Name()))
	})
	if len(entries) == 0 {
		return nil, fmt.Errorf("error reading %q: recognized file extensions are %v", dir, extensions)
	}
	for _, entry := range entries {
		some, err := r.readFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return nil, err
		}
		manifests = append(manifests, some...)
	}
	return manifests, nil
}

func (r Reader) fetch(ctx context.Context, url string) ([]Manifest, error) {
	if !r.Network {
		return nil, needsNetwork(url)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("unable to read URL %q, server reported %s", url, response.Status)
	}
	data, err := files.ReadAll(response.Body)
	if err != nil {
		return nil, fmt.Errorf("unable to read URL %q: %w", url, err)
	}
	return Parse(data, Source{Name: url})
}

func needsNetwork(address string) error {
	return fmt.Errorf("%q is not a local file; --allow-host permits fetching it", address)
}
