package core

// LackingFunctions describes the functions of images that a loaded state lacks.
func (c *Cluster) LackingFunctions() []string {
	lacking, _ := Get(c, func(p *Parts) ([]string, error) { return p.Kubelets.Images.Lacking(), nil })
	return lacking
}
