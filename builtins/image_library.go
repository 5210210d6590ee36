package builtins

import (
	"cmp"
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
	for _, b := range append(encodingBuiltins(), yamlDecodeBuiltin) {
		call := func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
			result, err := b.Run(&Call{builtin: &b, thread: thread, args: args, kwargs: kwargs})
			return cmp.Or[starlark.Value](result, starlark.None), err
		}
		addGlobal(predeclared, starlark.NewBuiltin(b.Name, call))
	}
	options := &syntax.FileOptions{Set: true, While: true, TopLevelControl: true}
	thread := &starlark.Thread{}
	loaded := map[string]starlark.StringDict{}
	thread.Load = func(thread *starlark.Thread, module string) (starlark.StringDict, error) {
		file, isAbsolute := strings.CutPrefix(module, "@stdlib//")
		if !isAbsolute {
			file = "images/" + module
		}
		if globals, ok := loaded[file]; ok {
			return globals, nil
		}
		source, err := stdlib.FS.ReadFile(file)
		if err == nil {
			loaded[file], err = starlark.ExecFileOptions(options, thread, "@stdlib//"+file, source, maps.Clone(predeclared))
		}
		return loaded[file], err
	}
	_, err = starlark.ExecFileOptions(options, thread, "@stdlib//images/"+name+".star", source, predeclared)
	return images, err
}
