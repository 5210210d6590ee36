package cluster

import "github.com/starkube/starkube/cluster/internal/core"

// Assumption is something that a cluster has taken on trust, because it does not know what is in an image.
type Assumption struct {
	// Object is what it concerns, such as "deployment/web": a pod's topmost owner, or else the pod. It is empty for
	// an assumption about an image alone.
	Namespace, Object string
	// Image is the image's name, as the pod gives it.
	Image string
	// Text says what was assumed.
	Text string
}

// String returns the text after the object that it concerns.
func (a Assumption) String() string {
	switch {
	case a.Object == "":
		return a.Text
	case a.Namespace == "" || a.Namespace == "default":
		return a.Object + ": " + a.Text
	}
	return a.Object + " in " + a.Namespace + ": " + a.Text
}

// Assumptions lists what the cluster has taken on trust, oldest first. Replicas share theirs.
func (c *Cluster) Assumptions() []Assumption {
	all, _ := core.Get(c.core(), func(p *core.Parts) (all []Assumption, _ error) {
		for _, a := range p.Kubelets.Images.Assumptions {
			all = append(all, Assumption(a))
		}
		return all, nil
	})
	return all
}
