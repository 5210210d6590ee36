package engine

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"github.com/starkube/starkube/stdlib"
)

const stdlibPrefix = "@stdlib//"

// load runs a module once, on the thread that asked for it, so that one budget and one call stack cover both.
func (e *Engine) load(thread *starlark.Thread, module string) (starlark.StringDict, error) {
	name := module
	if !strings.HasPrefix(module, "@") && !filepath.IsAbs(module) {
		name = filepath.Join(filepath.Dir(thread.CallFrame(0).Pos.Filename()), module)
	}
	if globals, ok := e.modules[name]; ok {
		return globals, nil
	}
	if i := slices.IndexFunc(e.loading, func(file string) bool { return filepath.Clean(file) == name }); i >= 0 {
		return nil, fmt.Errorf("cycle of loads: %s -> %s", strings.Join(e.loading[i:], " -> "), name)
	}
	source, err := e.read(name)
	if err != nil {
		return nil, err
	}
	globals, err := e.run(thread, name, string(source), e.predeclared)
	if err != nil {
		return nil, err
	}
	globals.Freeze()
	e.modules[name] = globals
	return globals, nil
}

func (e *Engine) read(name string) ([]byte, error) {
	if !strings.HasPrefix(name, "@") {
		return e.builtins.ReadFile(name)
	}
	source, err := stdlib.FS.ReadFile(strings.TrimPrefix(name, stdlibPrefix))
	if err != nil {
		libraries, _ := fs.Glob(stdlib.FS, "*.star")
		return nil, fmt.Errorf("there is no such library; there are %s%s", stdlibPrefix, strings.Join(libraries, ", "+stdlibPrefix))
	}
	return source, nil
}
