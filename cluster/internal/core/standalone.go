package core

import (
	"net/netip"

	"github.com/starkube/starkube/cluster/internal/addons/system"
)

// StandInForAPIServer implements private.Cluster.
func (c *Cluster) StandInForAPIServer(serviceRange netip.Prefix, admitsServiceAccounts bool) error {
	return c.Do(func(p *Parts) error {
		p.API.Tokens.UseSecretKey()
		if p.controllers != NoControllers {
			return nil // its pods and its DNS depend on both
		}
		p.API.Admission.IgnoresServiceAccounts = !admitsServiceAccounts
		p.API.Admission.ServiceRange = serviceRange
		return system.MoveAPIService(p.Env)
	})
}
