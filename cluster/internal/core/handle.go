package core

import "github.com/starkube/starkube/internal/private"

// Handle lets the public cluster.Cluster hold a Cluster where its users cannot see it, and the packages beside it can.
type Handle struct {
	inner *Cluster
	privateField
}

// privateField makes private.Of return the part of a Cluster that builtins, interp and cmd need.
type privateField = private.Field[private.Cluster]

// Handle returns the cluster's handle.
func (c *Cluster) Handle() Handle {
	return Handle{inner: c, privateField: private.Hold[private.Cluster](c)}
}

func (h Handle) cluster() *Cluster { return h.inner }

// Of returns the Cluster behind a value that embeds a Handle.
func Of(holder interface{ cluster() *Cluster }) *Cluster { return holder.cluster() }
