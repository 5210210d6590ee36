package builtins

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"strings"
	"unicode"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/stdlib"
)

// UseImageLibrary gives a cluster the standard library's models of images, each of which is read when it is first pulled.
// A session does this for its clusters.
func UseImageLibrary(c *cluster.Cluster) {
	c.UseImages(func(name string) []cluster.Image {
		images, err := libraryImages(c, name)
		if end := strings.IndexFunc(name, unicode.IsDigit); end > 0 && errors.Is(err, fs.ErrNotExist) {
			images, err = libraryImages(c, name[:end]) // a family whose names hold a version
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			panic(fmt.Sprintf("the library's model of %s: %v", name, err))
		}
		return images
	})
}

// libraryImages runs a file of the library, in which image only collects its models.
func libraryImages(c *cluster.Cluster, name string) (images []cluster.Image, _ error) {
	source, err := stdlib.FS.ReadFile("images/" + name + ".star")
	if err != nil {
		return nil, err
	}
	collect := func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		call := &Call{builtin: &Builtin{Name: "image", Params: imageParams}, thread: thread, args: args, kwargs: kwargs}
		image, err := unpackImage(call, c, &imageSource{})
		images = append(images, image)
		return starlark.None, err
	}
	predeclared := modules()
	predeclared["image"] = starlark.NewBuiltin("image", collect)
	options := &syntax.FileOptions{Set: true, While: true, TopLevelControl: true}
	thread := &starlark.Thread{}
	thread.Load = func(thread *starlark.Thread, module string) (starlark.StringDict, error) {
		source, err := stdlib.FS.ReadFile("images/" + module)
		if err != nil {
			return nil, err
		}
		return starlark.ExecFileOptions(options, thread, "@stdlib//images/"+module, source, maps.Clone(predeclared))
	}
	_, err = starlark.ExecFileOptions(options, thread, "@stdlib//images/"+name+".star", source, predeclared)
	return images, err
}
