package core

import "github.com/starkube/starkube/internal/private"

// Notes implements private.Cluster.
func (c *Cluster) Notes() *private.Notes { return &c.notes }

// Localhost implements private.Cluster.
func (c *Cluster) Localhost() private.Localhost {
	ports, _ := Get(c, func(p *Parts) (private.Localhost, error) { return p.Kubelets.Network.Localhost(), nil })
	return ports
}
