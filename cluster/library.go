package cluster

import (
	"context"
	"maps"
	"slices"

	"github.com/starkube/starkube/cluster/internal/core"
	"github.com/starkube/starkube/cluster/internal/guest/images"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

// UseImages gives the cluster a library of models. When an image that has no other model is first pulled, find gets the
// last element of its repository's name, and returns the models that may match. It must not call the cluster.
// A loaded cluster needs its library again.
func (c *Cluster) UseImages(find func(name string) []Image) {
	_ = c.core().Do(func(p *core.Parts) error {
		p.Kubelets.Images.UseLibrary(func(name string) map[string]images.Declaration {
			found := map[string]images.Declaration{}
			for _, image := range find(name) {
				if image.check() == nil {
					found[image.Name] = c.declaration(image)
				}
			}
			return found
		})
		return nil
	})
}

// DefineProgram adds to the programs that containers can run. An assumed image has it, and so does one whose
// [Image.Programs] names it. It is not saved.
func (c *Cluster) DefineProgram(name string, run func(context.Context, *Process) int) {
	_ = c.core().Do(func(p *core.Parts) error {
		if p.Kubelets.Images.Tools == nil {
			p.Kubelets.Images.Tools = map[string]proc.Program{}
		}
		p.Kubelets.Images.Tools[name] = c.program(run)
		return nil
	})
}

func (c *Cluster) code(image Image) images.Code {
	code := images.Code{HasHandler: image.Handler != nil, Programs: map[string]proc.Program{}}
	for _, name := range slices.Sorted(maps.Keys(image.Programs)) {
		if run := image.Programs[name]; run != nil {
			code.Programs[name] = c.program(run)
		} else {
			code.Tools = append(code.Tools, name)
		}
	}
	if image.Main != nil {
		code.Programs[images.MainProgram] = c.program(image.Main)
	}
	code.Functions = slices.Sorted(maps.Keys(code.Programs))
	return code
}
