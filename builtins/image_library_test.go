package builtins

import (
	"io/fs"
	"path"
	"strings"
	"testing"

	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/stdlib"
)

func TestLibraryImagesAreValid(t *testing.T) {
	c, err := cluster.New(cluster.WithWorkers(0))
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	files, err := fs.Glob(stdlib.FS, "images/[a-z]*.star")
	if err != nil || len(files) == 0 {
		t.Fatalf("found %d files: %v", len(files), err)
	}
	for _, file := range files {
		name := strings.TrimSuffix(path.Base(file), ".star")
		images, err := libraryImages(c, name)
		if err != nil || len(images) == 0 {
			t.Errorf("%s has %d images: %v", file, len(images), err)
		}
		for _, image := range images {
			if repository, _, _ := strings.Cut(path.Base(image.Name), ":"); strings.TrimSuffix(repository, "*") != name {
				t.Errorf("%s declares %s, for which it is never read", file, image.Name)
			}
			if err := c.DefineImage(image); err != nil {
				t.Errorf("%s: %v", file, err)
			}
		}
	}
}
