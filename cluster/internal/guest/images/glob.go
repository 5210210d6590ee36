package images

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

func isGlob(name string) bool { return strings.ContainsAny(name, "*?") }

// declarationKey is what a declaration is kept under: a glob as it is, or else a full name, whose tag may be left out.
func declarationKey(name string) (string, error) {
	if isGlob(name) {
		if _, err := path.Match(name, ""); err != nil || strings.ContainsAny(name, " \t\n") {
			return "", fmt.Errorf("%q is not a glob of image names", name)
		}
		return name, nil
	}
	ref, err := Parse(name)
	if err != nil {
		return "", fmt.Errorf("%q is not an image name: %w", name, err)
	}
	if ref.Tag == "" {
		return ref.Repository, nil
	}
	return ref.Full, nil
}

// matches tries a glob on an image's full and familiar names, with and without the tag. A star matches slashes too.
func matches(glob string, ref Reference) bool {
	familiar, _, _ := strings.Cut(ref.Familiar, "@")
	names := []string{ref.Full, ref.Repository, familiar, strings.TrimSuffix(familiar, ":"+ref.Tag)}
	return slices.ContainsFunc(names, func(name string) bool {
		matched, _ := path.Match(strings.ReplaceAll(glob, "/", " "), strings.ReplaceAll(name, "/", " "))
		return matched
	})
}

// globDeclaration returns the declaration with the longest glob that matches. None covers the cluster's own components.
func (c *Catalog) globDeclaration(among map[string]Declaration, ref Reference) (Declaration, bool) {
	if known := c.builtinFor(ref); known != nil && slices.Contains(known.Entrypoint, StandIn) {
		return Declaration{}, false
	}
	best := ""
	for name := range among {
		isBetter := len(name) > len(best) || len(name) == len(best) && name < best
		if isBetter && isGlob(name) && matches(name, ref) {
			best = name
		}
	}
	declaration, declared := among[best]
	return declaration, declared
}
