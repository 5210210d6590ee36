package apiserver

import (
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
	all        []*kinds.Kind
	byKind     map[schema.GroupVersionKind]*kinds.Kind
	byResource map[schema.GroupVersionResource]*kinds.Kind
	generation int
	// versions holds the served versions of each stored resource.
	versions map[schema.GroupResource][]*kinds.Kind
	// hasWebhooks says that some kind is converted by one.
	hasWebhooks bool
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
	c.rebuild()
}

// All lists the kinds in the order of discovery. The list is shared.
func (c *Catalog) All() []*kinds.Kind { return c.all }

// Generation changes whenever All does, so that what is derived from it can be cached.
func (c *Catalog) Generation() int { return c.generation }

// ByKind returns the kind that an apiVersion and kind name, or nil.
func (c *Catalog) ByKind(gvk schema.GroupVersionKind) *kinds.Kind { return c.byKind[gvk] }

// ByResource returns the kind that a URL names, or nil.
func (c *Catalog) ByResource(gvr schema.GroupVersionResource) *kinds.Kind { return c.byResource[gvr] }

// VersionsOf lists the served kinds whose objects are stored as the one given. The list is shared.
func (c *Catalog) VersionsOf(stored *kinds.Kind) []*kinds.Kind {
	if c.versions == nil {
		c.versions = map[schema.GroupResource][]*kinds.Kind{}
		for _, kind := range c.all {
			resource := kind.Stored().Resource()
			c.versions[resource] = append(c.versions[resource], kind)
		}
	}
	return slices.Clip(c.versions[stored.Resource()])
}

// Define sets the served versions of the definition with that name. None removes it.
func (c *Catalog) Define(definition string, versions []*kinds.Kind) {
	c.custom[definition] = versions
	if len(versions) == 0 {
		delete(c.custom, definition)
	}
	c.rebuild()
}

func (c *Catalog) rebuild() {
	c.generation++
	c.all = c.profile.Kinds()
	for _, definition := range slices.Sorted(maps.Keys(c.custom)) {
		c.all = append(c.all, c.custom[definition]...)
	}
	c.versions = nil
	c.hasWebhooks = slices.ContainsFunc(c.all, (*kinds.Kind).HasConversionWebhook)
	c.byKind = make(map[schema.GroupVersionKind]*kinds.Kind, len(c.all))
	c.byResource = make(map[schema.GroupVersionResource]*kinds.Kind, len(c.all))
	for _, kind := range slices.Backward(c.all) { // a definition cannot displace a built-in kind
		c.byKind[kind.GroupVersionKind] = kind
		c.byResource[kind.GroupVersion().WithResource(kind.Plural)] = kind
	}
}
