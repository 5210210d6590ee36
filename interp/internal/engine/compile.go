package engine

import (
	"go.starlark.net/starlark"
	"k8s.io/utils/lru"
)

// compiledFiles serves every session. Each test runs its whole file, so without it a suite would cost the square of its size.
var compiledFiles = lru.New(32)

type sourceFile struct{ name, text string }

type compiledFile struct {
	program *starlark.Program
	// isPredeclared holds the names that the file uses and does not define. A session may have others.
	isPredeclared map[string]bool
}

func (c *compiledFile) suits(predeclared starlark.StringDict) bool {
	for name, was := range c.isPredeclared {
		if predeclared.Has(name) != was {
			return false
		}
	}
	return true
}

func compile(filename, text string, predeclared starlark.StringDict) (*starlark.Program, error) {
	source := sourceFile{name: filename, text: text}
	if known, ok := compiledFiles.Get(source); ok && known.(*compiledFile).suits(predeclared) {
		return known.(*compiledFile).program, nil
	}
	file, err := parse(filename, text)
	if err != nil {
		return nil, err
	}
	compiled := &compiledFile{isPredeclared: map[string]bool{}}
	compiled.program, err = starlark.FileProgram(file, func(name string) bool {
		compiled.isPredeclared[name] = predeclared.Has(name)
		return predeclared.Has(name)
	})
	if err == nil {
		compiledFiles.Add(source, compiled)
	}
	return compiled.program, err
}
