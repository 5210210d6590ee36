package images

import (
	"slices"

	"github.com/starkube/starkube/internal/imagefacts"
)

// Load takes in an image that the user has put on nodes. Its facts may be nil. It reports whether anything is known of it.
func (c *Catalog) Load(ref Reference, facts *imagefacts.Facts) (isKnown bool, err error) {
	_, isDeclared := c.declaration(ref)
	isKnown = isDeclared || c.builtinFor(ref) != nil
	// Only official images have a name without a slash in a registry. Of any other name, nothing tells where it came from.
	name := official(ref)
	isOwn := name != "" && !slices.Contains(otherOfficial, name) || facts != nil && facts.IsBuilt
	if !isKnown && isOwn {
		if c.Unpublished == nil {
			c.Unpublished = map[string]bool{}
		}
		c.Unpublished[ref.Full] = true
	}
	switch {
	case facts != nil:
		return true, c.SetFacts(ref.Full, facts)
	case !isKnown:
		return false, c.Declare(ref.Full, Declaration{})
	}
	return true, nil
}
