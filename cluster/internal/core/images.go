package core

import (
	"fmt"

	"github.com/starkube/starkube/cluster/internal/guest/images"
	"github.com/starkube/starkube/internal/imagefacts"
)

// SetImageFacts implements private.Cluster.
func (c *Cluster) SetImageFacts(image string, facts *imagefacts.Facts) error {
	return c.Do(func(p *Parts) error { return p.Kubelets.Images.SetFacts(image, facts) })
}

// LoadImage implements private.Cluster.
func (c *Cluster) LoadImage(image string, facts *imagefacts.Facts, nodes []string) (isKnown bool, err error) {
	ref, err := images.Parse(image)
	if err != nil {
		return false, fmt.Errorf("image %q: %w", image, err)
	}
	return Get(c, func(p *Parts) (bool, error) {
		if err := p.Kubelets.MarkPresent(ref, nodes); err != nil {
			return false, err
		}
		return p.Kubelets.Images.Load(ref, facts)
	})
}
