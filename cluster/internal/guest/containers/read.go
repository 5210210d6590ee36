package containers

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/starkube/starkube/cluster/internal/guest/proc"
	"github.com/starkube/starkube/cluster/internal/guest/programs"
)

// findInReadImage decides about a program that could not be found in an image whose files were read. It reports false
// if only the image's unknown base could tell.
func (c *Container) findInReadImage(p *proc.Process, name string, failure error) (_ proc.Program, decided bool, _ error) {
	file, places := "", []string{p.Path(name)}
	if strings.Contains(name, "/") {
		file = path.Clean(p.Path(name))
	} else {
		places = nil
		for dir := range strings.SplitSeq(p.Getenv("PATH"), ":") {
			places = append(places, path.Join(dir, name))
		}
	}
	isInImage := func(place string) bool { return c.Model.Root.Find(c.Model.Root.Resolve(place)) != nil }
	switch {
	case errors.Is(failure, fs.ErrNotExist) && slices.ContainsFunc(places, isInImage):
		return nil, true, failure // a mount hides it
	case !c.Model.MayHave(file) || strings.ContainsAny(name, " \t\n"):
		return nil, !c.Model.Assumed, failure
	}
	if err := c.assume("the part of " + c.Image + " that was not read has " + name); err != nil {
		return nil, true, err
	}
	if programs.IsTool(path.Base(name)) {
		return lenient(programs.Named(path.Base(name))), true, nil
	}
	return c.standIn, true, nil
}
