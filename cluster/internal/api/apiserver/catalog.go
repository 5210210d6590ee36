package apiserver

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/profile"
)

// Catalog is the kinds that one cluster serves: the built-in ones, then those of its custom resource definitions.
type Catalog struct {
	profile    profile.Profile
	custom     map[string][]*kinds.Kind
	byKind     map[schema.GroupVersionKind]*kinds.Kind
	byResource map[schema.GroupVersionResource]*kinds.Kind
	// served counts the kinds of each version.
	served map[schema.GroupVersion]int
	// converted counts the kinds that a webhook converts.
	converted int
	// all, and versions with the served versions of each stored resource, are made when they are first read after a change.
	all      []*kinds.Kind
	versions map[schema.GroupResource][]*kinds.Kind
}

func newCatalog() *Catalog {
	c := &Catalog{custom: map[string][]*kinds.Kind{}}
	c.SetProfile(profile.Default())
	return c
}

// Profile is the cluster's version of Kubernetes.
func (c *Catalog) Profile() profile.Profile { return c.profile }

// SetProfile chooses the version, before any object is written.
func (c *Catalog) SetProfile(p profile.Profile) {
	c.profile = p
	c.byKind = map[schema.GroupVersionKind]*kinds.Kind{}
	c.byResource = map[schema.GroupVersionResource]*kinds.Kind{}
	c.served = map[schema.GroupVersion]int{}
	c.add(p.Kinds())
}

// All lists the kinds in the order of discovery. The list is shared.
func (c *Catalog) All() []*kinds.Kind {
	if c.all == nil {
		c.all = c.profile.Kinds()
		for _, definition := range slices.Sorted(maps.Keys(c.custom)) {
			c.all = append(c.all, c.custom[definition]...)
		}
	}
	return c.all
}

// Serves reports whether a version has any kind.
func (c *Catalog) Serves(version schema.GroupVersion) bool { return c.served[version] > 0 }

// ByKind returns the kind that an apiVersion and kind name, or nil.
func (c *Catalog) ByKind(gvk schema.GroupVersionKind) *kinds.Kind { return c.byKind[gvk] }

// ByResource returns the kind that a URL names, or nil.
func (c *Catalog) ByResource(gvr schema.GroupVersionResource) *kinds.Kind { return c.byResource[gvr] }

// VersionsOf lists the served kinds whose objects are stored as the one given. The list is shared.
func (c *Catalog) VersionsOf(stored *kinds.Kind) []*kinds.Kind {
	if c.versions == nil {
		c.versions = map[schema.GroupResource][]*kinds.Kind{}
		for _, kind := range c.All() {
			resource := kind.Stored().Resource()
			c.versions[resource] = append(c.versions[resource], kind)
		}
	}
	return slices.Clip(c.versions[stored.Resource()])
}

// Define sets the served versions of the definition with that name. None removes it.
func (c *Catalog) Define(definition string, versions []*kinds.Kind) {
	c.remove(c.custom[definition])
	c.add(versions)
	c.custom[definition] = versions
	if len(versions) == 0 {
		delete(c.custom, definition)
	}
}

// add lets no kind displace another. So a definition cannot hide a built-in kind.
func (c *Catalog) add(added []*kinds.Kind) {
	c.all, c.versions = nil, nil
	for _, kind := range added {
		c.byKind[kind.GroupVersionKind] = cmp.Or(c.byKind[kind.GroupVersionKind], kind)
		c.byResource[resourceOf(kind)] = cmp.Or(c.byResource[resourceOf(kind)], kind)
		c.count(kind, 1)
	}
}

func (c *Catalog) remove(removed []*kinds.Kind) {
	for _, kind := range removed {
		if c.byKind[kind.GroupVersionKind] == kind {
			delete(c.byKind, kind.GroupVersionKind)
		}
		if c.byResource[resourceOf(kind)] == kind {
			delete(c.byResource, resourceOf(kind))
		}
		c.count(kind, -1)
	}
}

func (c *Catalog) count(kind *kinds.Kind, sign int) {
	c.served[kind.GroupVersion()] += sign
	if kind.HasConversionWebhook() {
		c.converted += sign
	}
}

func resourceOf(kind *kinds.Kind) schema.GroupVersionResource {
	return kind.GroupVersion().WithResource(kind.Plural)
}
