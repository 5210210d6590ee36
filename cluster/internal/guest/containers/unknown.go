package containers

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/starkube/starkube/cluster/internal/guest/files"
	"github.com/starkube/starkube/cluster/internal/guest/images"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
)

func (c *Container) assume(text string) error { return c.sandbox.Assume(c.Image, text) }

// lenient is a general tool that does not fail for a file that may really be there.
func lenient(tool proc.Program) proc.Program {
	return func(p *proc.Process) int {
		p.Lenient = p.Trusting
		return p.Forgive(tool(p))
	}
}

// outcome is the status of a container's command, a probe or a hook: success, if a failure rests on the unknown.
func outcome(p *proc.Process, status int) int {
	if p.Lenient && p.Unknown != "" && p.Err() == nil && p.Lingering() == nil && status != 0 && p.AssumeSuccess(p.Unknown) {
		return 0
	}
	return status
}

// finishMain ends the container's command. A script that has run an unknown program, in a container that is meant to
// keep running, is taken to have started the server with it.
func (c *Container) finishMain(p *proc.Process, status int) int {
	status = outcome(p, status)
	hasEnded := status == 0 && p.Lenient && p.Err() == nil && p.Lingering() == nil
	if !hasEnded || !c.mayHaveServed || c.stopping || c.RunsOnce && len(c.Ports) == 0 {
		return status
	}
	if !p.Assume("the script of container %s is assumed to keep running, in a program that is not simulated", c.Name) {
		return status
	}
	return p.Exec(c.standIn, []string{images.StandIn})
}

// startUnknownProgram says what is not known about a program that the stand-in takes the place of. It returns false if
// assuming that is refused.
func (c *Container) startUnknownProgram(p *proc.Process) bool {
	if !c.Model.Assumed && !c.Model.IsRead {
		return true
	}
	output := proc.Unknown("the output of " + p.Name())
	p.PrintsUnknown(output)
	if p != c.main && p.Trusting && !c.Model.IsOtherProgram(p.Args[0]) && c.Model.ExitCode == nil && c.isInMain(p) {
		c.mayBeServer(p)
	}
	if !c.Unknown { // the user has vouched for the image's programs, but has not said what they print
		return true
	}
	c.noteUnknownProgram()
	switch {
	case p != c.main:
		if !p.Assume("%s is not simulated, and is assumed to succeed", p.Name()) {
			return false
		}
		p.RestOn(output)
	case c.RunsOnce && len(c.Ports) == 0:
		return p.Assume("container %s is assumed to end at once, and to succeed", c.Name)
	case !c.NoModel:
		return p.Assume("%s is not simulated, and is assumed to be a server", p.Name())
	}
	return true
}

func (c *Container) isInMain(p *proc.Process) bool {
	for p.Parent != nil {
		p = p.Parent
	}
	return p == c.main
}

// mayBeServer notes a step of the container's script that could be its server. One in the background is taken to be.
func (c *Container) mayBeServer(p *proc.Process) {
	c.mayHaveServed = true
	if !p.Job || c.RunsOnce || c.servesInBackground {
		return
	}
	c.servesInBackground = true
	if p.Assume("%s is assumed to be a server that runs in the background", p.Name()) {
		c.listen(c.main)
	}
}

// noteUnknownProgram remembers that something unknown has run, and so may have written wherever the container can.
func (c *Container) noteUnknownProgram() {
	c.RanUnknown = true
	for _, mount := range c.Mounts {
		if !mount.ReadOnly && !slices.Contains(c.sandbox.unknownVolumes, mount.Volume) {
			c.sandbox.unknownVolumes = append(c.sandbox.unknownVolumes, mount.Volume)
		}
	}
}

// caution tells the running process, once, that its write does not do what it would on a real cluster.
func (c *Container) caution(text string) {
	p := c.Machine.Running()
	if p == nil || p == c.cautioned {
		return
	}
	c.cautioned = p
	_ = c.assume(text) // the write is made even under --strict-images
	fmt.Fprintln(p.Stderr, "starkube:", text)
}

// fileFailed tells the running tool whether the failure that it has just met might not happen on a real cluster.
func (c *Container) fileFailed(failure files.Failure) {
	if !c.Model.Assumed && len(c.sandbox.unknownVolumes)+len(c.AssumedVolumes) == 0 {
		return
	}
	p := c.Machine.Running()
	if p == nil || !p.Lenient || errors.Is(failure.Err, fs.ErrExist) {
		return
	}
	p.MissingFile = ""
	failure.Path = path.Clean(failure.Path)
	if c.mayNotFail(failure) {
		p.MissingFile = proc.Unknown("the file " + failure.Path)
	}
}

func (c *Container) mayNotFail(failure files.Failure) bool {
	mount := c.view.MountOf(failure.Path)
	isMissing := errors.Is(failure.Err, fs.ErrNotExist)
	switch {
	case failure.Writes && mount.ReadOnly:
		return false
	case mount.Path != "/":
		return isMissing && c.mayHoldUnknown(mount.Path)
	case !c.Model.Assumed, c.Model.IsRead && (!isMissing || !c.Model.MayHave(failure.Path)):
		return false
	case files.IsWithin(failure.Path, "/tmp"): // it is empty in any image
		return isMissing && c.RanUnknown && !c.ReadOnlyRoot
	}
	return isMissing || errors.Is(failure.Err, files.ErrPermission) || errors.Is(failure.Err, files.ErrNotOwner) ||
		errors.Is(failure.Err, files.ErrReadOnly)
}

// mayHoldUnknown reports whether the volume that is mounted at a path may really hold more files.
func (c *Container) mayHoldUnknown(at string) bool {
	return slices.ContainsFunc(c.Mounts, func(mount Mount) bool {
		if c.followImageLink(mount.Path) != at {
			return false
		}
		return slices.Contains(c.AssumedVolumes, mount.Volume) ||
			slices.Contains(c.sandbox.unknownVolumes, mount.Volume) && !c.sandbox.Volume(Mount{Volume: mount.Volume}).ReadOnly
	})
}
