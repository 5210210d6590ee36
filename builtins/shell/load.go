package shell

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/internal/imagefacts"
	"github.com/starkube/starkube/internal/private"
)

// load makes an image present on some nodes, or with none on all, as kind and minikube do.
func (d *docker) load(command *cluster.Command, image string, nodes []string) error {
	isKnown, err := private.Of(d.cluster).LoadImage(image, d.built[tagged(image)], nodes)
	if err == nil && !isKnown {
		fmt.Fprintf(command.Stderr, "Image %q is taken to be a server that answers with its pod's name\n", image)
	}
	return err
}

// loadArchive is load for the images in a file from docker save.
func (d *docker) loadArchive(ctx context.Context, command *cluster.Command, file string, nodes []string) error {
	path, err := command.Resolve(file)
	if err != nil {
		return err
	}
	names, err := imagefacts.ArchiveNames(path)
	if err == nil && len(names) == 0 {
		err = errors.New("it gives no image a name")
	}
	for _, name := range names {
		var facts *imagefacts.Facts
		facts, err = imagefacts.ReadArchive(ctx, path, func(other string) bool { return other == name })
		if err == nil {
			_, err = private.Of(d.cluster).LoadImage(name, facts, nodes)
		}
		if err != nil {
			break
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return nil
}

// loadAny takes an image's name or an archive's, as minikube does.
func (d *docker) loadAny(ctx context.Context, command *cluster.Command, image string) error {
	if strings.HasSuffix(image, ".tar") || strings.HasSuffix(image, ".tar.gz") {
		return d.loadArchive(ctx, command, image, nil)
	}
	return d.load(command, image, nil)
}
