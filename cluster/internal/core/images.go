package core

import "github.com/starkube/starkube/internal/imagefacts"

// SetImageFacts implements private.Cluster.
func (c *Cluster) SetImageFacts(image string, facts *imagefacts.Facts) error {
	return c.Do(func(p *Parts) error { return p.Kubelets.Images.SetFacts(image, facts) })
}
