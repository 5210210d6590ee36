package containers

import (
	"path"

	"github.com/starkube/starkube/cluster/internal/guest/images"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
	"github.com/starkube/starkube/cluster/internal/guest/programs"
)

// program returns what an executable of the image stands for.
func (c *Container) program(name string) proc.Program {
	if program := c.Model.Program(name); program != nil {
		return program
	}
	return c.sandbox.Program(name)
}

// findModelled returns the function that a name means, or nil if it is for the rest of find to say.
func (c *Container) findModelled(p *proc.Process, name string) proc.Program {
	if !c.Model.HasMain && !c.Model.Assumed {
		return nil
	}
	_, info, err := p.LookPath(name)
	if err == nil && info.Program != "" && c.Model.Program(info.Program) != nil {
		return c.Model.Program(info.Program)
	}
	if err == nil || !c.Model.Assumed {
		return nil
	}
	if program := c.Model.Program(path.Base(name)); program != nil {
		return program
	}
	// A command that the pod names is taken for the entrypoint, unless the model has named that.
	isCommand := p == c.main || c.main == nil
	if !c.Model.HasMain || !c.Model.IsEntrypoint(images.StandIn) || !isCommand || programs.IsTool(path.Base(name)) {
		return nil
	}
	return func(p *proc.Process) int {
		if c.lacksSomething(p) {
			return 1
		}
		return c.program(images.MainProgram)(p)
	}
}
