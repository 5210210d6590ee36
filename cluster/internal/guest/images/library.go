package images

import (
	"maps"
	"path"
	"slices"
)

// Finder returns a library's declarations, by image name or glob, for the last element of a repository's name.
type Finder func(name string) map[string]Declaration

// UseLibrary makes the catalog ask find about each image that it does not know, when that is first pulled.
// It restores the functions of the models that a loaded state had taken from the library.
func (c *Catalog) UseLibrary(find Finder) {
	c.find, c.asked = find, map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(c.Library)) {
		c.load(name)
	}
	c.changed()
}

func (c *Catalog) load(name string) {
	c.asked[name] = true
	found := map[string]Declaration{}
	for image, declaration := range c.find(name) {
		if key, err := declarationKey(image); err == nil {
			found[key] = declaration
		}
	}
	if len(found) == 0 {
		return
	}
	if c.Library == nil {
		c.Library = map[string]map[string]Declaration{}
	}
	c.Library[name] = found
}

// IsInLibrary reports whether the library has a model of an image.
func (c *Catalog) IsInLibrary(ref Reference) bool {
	_, found := c.libraryDeclaration(ref)
	return found
}

func (c *Catalog) libraryDeclaration(ref Reference) (Declaration, bool) {
	if c.builtinFor(ref) != nil {
		return Declaration{}, false
	}
	name := path.Base(ref.Repository)
	if c.find != nil && !c.asked[name] {
		c.load(name)
	}
	return c.match(c.Library[name], ref)
}

// isOnlyOutlined reports whether the library knows just how an image starts, so that what it runs is still assumed.
func (c *Catalog) isOnlyOutlined(d Declaration, ref Reference) bool {
	return !c.IsDeclared(ref) && d.Like == "" && !d.HasMain()
}

// changed forgets the models that have been worked out, and wakes the processes that wait for a function.
func (c *Catalog) changed() {
	c.models.Forget()
	c.pulled.Forget()
	c.defined.Broadcast()
}
