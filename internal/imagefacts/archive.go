package imagefacts

import (
	"archive/tar"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

const (
	maxJSON = 4 << 20
	// maxNesting bounds indexes within indexes, and links to links.
	maxNesting = 8
	maxLayers  = 256
)

// opener returns a file of an archive or a layout. The caller closes it.
type opener func(name string) (io.ReadCloser, error)

// ReadArchive reads the output of docker save, or an OCI layout as a tar file or a folder. Of several images it takes
// the one that wanted accepts a name of.
func ReadArchive(ctx context.Context, hostPath string, wanted func(name string) bool) (*Facts, error) {
	open, err := openArchive(hostPath)
	if err != nil {
		return nil, err
	}
	config, layers, err := open.dockerManifest(wanted)
	if errors.Is(err, fs.ErrNotExist) {
		config, layers, err = open.ociManifest("index.json", wanted, 0)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, errors.New("it is neither from docker save nor a whole OCI layout")
	case err != nil:
		return nil, err
	case len(layers) > maxLayers:
		return nil, fmt.Errorf("the image has more than the limit of %d layers", maxLayers)
	}
	var text json.RawMessage
	facts, files := &Facts{}, &Layers{}
	if err := open.decode(config, &text); err != nil {
		return nil, err
	}
	for _, name := range layers {
		layer, err := open(name)
		if err == nil {
			err = errors.Join(files.Add(ctx, layer), layer.Close())
		}
		if err != nil {
			return nil, fmt.Errorf("the layer %s cannot be read: %w", name, err)
		}
	}
	facts.Files = files.Files
	return facts, facts.SetConfig(text)
}

// ArchiveNames returns the names that the output of docker save gives its images.
func ArchiveNames(hostPath string) (names []string, _ error) {
	open, err := openArchive(hostPath)
	if err != nil {
		return nil, err
	}
	var images []struct{ RepoTags []string }
	err = open.decode("manifest.json", &images)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New("it is not from docker save")
	}
	for _, image := range images {
		names = append(names, image.RepoTags...)
	}
	return names, err
}

func openArchive(hostPath string) (opener, error) {
	switch info, err := os.Stat(hostPath); {
	case err != nil:
		return nil, err
	case info.IsDir():
		return func(name string) (io.ReadCloser, error) { return os.OpenInRoot(hostPath, name) }, nil
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	}
	return func(name string) (io.ReadCloser, error) { return openInTar(hostPath, name, 0) }, nil
}

// openInTar goes through the archive from its start. Unless that is gzipped, it seeks past the other files.
func openInTar(hostPath, name string, links int) (_ io.ReadCloser, err error) {
	file, err := os.Open(hostPath)
	if err != nil {
		return nil, err
	}
	stream, err := decompressed(io.NewSectionReader(file, 0, 1<<62))
	if _, isPlain := stream.(interface{ Buffered() int }); isPlain {
		stream = file
	}
	for archive := tar.NewReader(stream); err == nil; {
		var header *tar.Header
		switch header, err = archive.Next(); {
		case err != nil || path.Clean(header.Name) != name:
		case header.Typeflag == tar.TypeSymlink && links < maxNesting: // docker save links the layers that repeat
			_ = file.Close()
			return openInTar(hostPath, path.Join(path.Dir(name), header.Linkname), links+1)
		default:
			return struct {
				io.Reader
				io.Closer
			}{archive, file}, nil
		}
	}
	_ = file.Close()
	if errors.Is(err, io.EOF) {
		return nil, fs.ErrNotExist
	}
	return nil, fmt.Errorf("the archive is damaged: %w", err)
}

func (open opener) decode(name string, into any) error {
	file, err := open(name)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if err := json.NewDecoder(io.LimitReader(file, maxJSON)).Decode(into); err != nil {
		return fmt.Errorf("%s is damaged: %w", name, err)
	}
	return nil
}

var errWhichImage = errors.New("it holds several images or none, and not one of this name")

func (open opener) dockerManifest(wanted func(string) bool) (config string, layers []string, _ error) {
	var images []struct {
		Config           string
		RepoTags, Layers []string
	}
	if err := open.decode("manifest.json", &images); err != nil {
		return "", nil, err
	}
	for _, image := range images {
		if len(images) == 1 || slices.ContainsFunc(image.RepoTags, wanted) {
			return image.Config, image.Layers, nil
		}
	}
	return "", nil, errWhichImage
}

type descriptor struct {
	Digest      string
	Annotations map[string]string
	Platform    struct{ OS, Architecture string }
}

func (d descriptor) file() string { return "blobs/" + strings.Replace(d.Digest, ":", "/", 1) }

// ociManifest follows an index to one image. Among platforms it prefers that of the simulated nodes.
func (open opener) ociManifest(name string, wanted func(string) bool, depth int) (config string, layers []string, _ error) {
	var manifest struct {
		Config            descriptor
		Layers, Manifests []descriptor
	}
	if err := open.decode(name, &manifest); err != nil {
		return "", nil, err
	}
	if manifest.Config.Digest != "" {
		for _, layer := range manifest.Layers {
			layers = append(layers, layer.file())
		}
		return manifest.Config.file(), layers, nil
	}
	for _, suits := range []func(descriptor) bool{
		func(d descriptor) bool {
			return wanted(d.Annotations["io.containerd.image.name"]) || wanted(d.Annotations["org.opencontainers.image.ref.name"])
		},
		func(d descriptor) bool { return d.Platform.OS == "linux" && d.Platform.Architecture == "amd64" },
		func(d descriptor) bool { return d.Platform.OS == "linux" || len(manifest.Manifests) == 1 },
	} {
		if i := slices.IndexFunc(manifest.Manifests, suits); i >= 0 && depth < maxNesting {
			return open.ociManifest(manifest.Manifests[i].file(), wanted, depth+1)
		}
	}
	return "", nil, errWhichImage
}
