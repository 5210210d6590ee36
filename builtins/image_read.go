package builtins

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/starkube/starkube/builtins/internal/files"
	"github.com/starkube/starkube/internal/imagefacts"
	"github.com/starkube/starkube/internal/private"
	"github.com/starkube/starkube/internal/scripttext"
)

// imageSource is where image() reads an image's facts.
type imageSource struct{ archive, dockerfile string }

// read gives the cluster the facts, if a source was named.
func (s imageSource) read(c *Call, image string) error {
	read, name := s.readArchive, s.archive
	switch {
	case s.archive == "" && s.dockerfile == "":
		return nil
	case s.archive != "" && s.dockerfile != "":
		return errors.New("give archive or dockerfile, not both")
	case s.dockerfile != "":
		read, name = s.readDockerfile, s.dockerfile
	}
	if _, err := c.session.files.Stat(files.Beside(callingScript(c.thread), name)); err != nil {
		return err
	}
	hostPath, err := c.Resolve(name)
	if err != nil {
		return err
	}
	facts, err := read(c, hostPath, image)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return private.Of(c.session.env.Cluster).SetImageFacts(image, facts)
}

func (imageSource) readArchive(c *Call, hostPath, image string) (*imagefacts.Facts, error) {
	return imagefacts.ReadArchive(c.Context(), hostPath, func(name string) bool {
		return strings.HasSuffix("/"+name, "/"+image) || strings.Contains("/"+name, "/"+image+":")
	})
}

// readDockerfile takes the Dockerfile's folder for the build's context.
func (imageSource) readDockerfile(c *Call, hostPath, _ string) (*imagefacts.Facts, error) {
	text, err := c.session.files.ReadFile(hostPath)
	if err != nil {
		return nil, err
	}
	context, err := os.OpenRoot(filepath.Dir(hostPath)) // no link leads out of it
	if err != nil {
		return nil, err
	}
	defer func() { _ = context.Close() }()
	return imagefacts.ReadDockerfile(imagefacts.Build{Dockerfile: scripttext.Decode(string(text)), Context: context.FS()})
}
