package images

import "github.com/starkube/starkube/cluster/internal/guest/files"

// Spec describes an image that an add-on models. Its tags read v1.15.1 or v20230407-3a5f1c, as Kubernetes' own do.
type Spec struct {
	// Names are repositories without their registry, so that mirrors match too. "*/name" is under any path.
	Names []string
	// Newest bounds the major, minor and patch numbers of the tags that exist.
	Newest [3]int
	// Alpine gives it a shell and the usual tools. Otherwise it is built from scratch.
	Alpine bool
	// Files maps each folder to the programs in it, separated by spaces.
	Files map[string]string
	Model Model
}

// Set is some images, which any number of catalogs can share.
type Set struct{ images []builtin }

// NewSet returns the images that specs describe. Their files are built when a container first needs them.
func NewSet(specs ...Spec) Set {
	var set Set
	for _, spec := range specs {
		base := scratch
		if spec.Alpine {
			base = alpine
		}
		image := define(builtin{
			versions:     versions{major: spec.Newest[0], minor: spec.Newest[1], patch: spec.Newest[2]},
			ofKubernetes: true,
			Model:        spec.Model,
			add: func(root *files.Node) {
				for folder, programs := range spec.Files {
					install(root, folder, programs)
				}
			},
		}, base)
		for _, name := range spec.Names {
			image.name = name
			set.images = append(set.images, image)
		}
	}
	return set
}

// Add makes a set of images as well known as the built-in ones. It is not saved.
func (c *Catalog) Add(set Set) { c.added = append(c.added, set.images...) }
