package images

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/starkube/starkube/cluster/internal/guest/files"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

// MainProgram is the name of the function that stands for an image's entrypoint, which no other program can have.
const MainProgram = "/"

// Code is the programs that a model adds to an image. Only their names are saved.
type Code struct {
	// Functions names the programs that are the model's own, and Tools those that are starkube's.
	Functions, Tools []string `json:",omitempty"`
	// HasHandler outlasts the handler itself.
	HasHandler bool `json:",omitempty"`
	// Programs is keyed by Functions.
	Programs map[string]proc.Program `json:"-"`
}

// HasMain reports whether a function stands for the entrypoint.
func (c Code) HasMain() bool { return slices.Contains(c.Functions, MainProgram) }

// addCode puts a declaration's programs among a model's files.
func (c *Catalog) addCode(m *Model, d Declaration, ref Reference) {
	m.HasMain, m.HasUsersHandler = d.HasMain(), d.HasHandler
	if d.HasHandler && d.Handler == nil {
		m.Handler = c.awaitedHandler(ref)
	}
	m.Program = func(name string) proc.Program {
		if slices.Contains(d.Functions, name) && d.Programs[name] == nil {
			return c.awaitedProgram(ref, name)
		}
		if program := d.Programs[name]; program != nil {
			return program
		}
		return c.Tools[name]
	}
	if len(d.Functions)+len(d.Tools) == 0 {
		return
	}
	root := m.Root.Thawed()
	put := func(name, program string) {
		if strings.Contains(name, "/") && !path.IsAbs(name) {
			name = path.Join("/", m.WorkingDir, name)
		} else if !path.IsAbs(name) {
			name = "/usr/local/bin/" + name
		}
		root.Put(root.Resolve(path.Dir(name))+"/"+path.Base(name), &files.Node{Mode: 0o755, Program: program})
	}
	for _, name := range d.Tools {
		put(name, path.Base(name))
	}
	for _, name := range d.Functions {
		if name == MainProgram {
			put(slices.Concat(m.Entrypoint, m.Command)[0], name)
		} else {
			put(name, name)
		}
	}
	m.Root = root.Freeze(buildTime)
}

// awaitedProgram stands for a function that a loaded state lacks. A container's command waits for it to be defined again.
func (c *Catalog) awaitedProgram(ref Reference, name string) proc.Program {
	return func(p *proc.Process) int {
		for {
			declaration, _ := c.declaration(ref)
			if program := declaration.Programs[name]; program != nil {
				return program(p)
			}
			if p.PID != 1 {
				return p.Failf("starkube: the saved state lacks the function for this program; call image() again")
			}
			if c.defined.Wait(p.Task, time.Time{}) != nil {
				return 1
			}
		}
	}
}

// NoHandler is what a handler answers while a loaded state lacks its function.
var NoHandler = &proc.Response{}

// awaitedHandler stands for a handler that a loaded state lacks, until it is defined again.
func (c *Catalog) awaitedHandler(ref Reference) proc.Handler {
	return func(client *proc.Process, connection *proc.Connection, request *proc.Request) *proc.Response {
		if declaration, _ := c.declaration(ref); declaration.Handler != nil {
			return declaration.Handler(client, connection, request)
		}
		return NoHandler
	}
}

// LacksHandler reports whether an image's handler was lost when the state was saved, and has not been defined again.
func (c *Catalog) LacksHandler(image string) bool {
	ref, _ := c.Parse(image)
	declaration, _ := c.declaration(ref)
	return declaration.HasHandler && declaration.Handler == nil
}

// Lacking describes the user's functions that were lost when the state was saved, and have not been defined again.
func (c *Catalog) Lacking() (lacking []string) {
	for _, image := range slices.Sorted(maps.Keys(c.Declared)) {
		d := c.Declared[image]
		if d.HasHandler && d.Handler == nil {
			lacking = append(lacking, fmt.Sprintf("the handler of image %q, so its answers are assumed", image))
		}
		for _, name := range d.Functions {
			if d.Programs[name] == nil {
				function := cmp.Or(strings.TrimPrefix(name, MainProgram), "main")
				lacking = append(lacking, fmt.Sprintf("the function %s of image %q, so it does not run", function, image))
			}
		}
	}
	return lacking
}
