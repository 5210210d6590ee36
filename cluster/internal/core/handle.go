package core

// Handle lets the public cluster.Cluster hold a Cluster where its users cannot see it, and the packages beside it can.
type Handle struct{ inner *Cluster }

// Handle returns the cluster's handle.
func (c *Cluster) Handle() Handle { return Handle{c} }

func (h Handle) cluster() *Cluster { return h.inner }

// Of returns the Cluster behind a value that embeds a Handle.
func Of(holder interface{ cluster() *Cluster }) *Cluster { return holder.cluster() }
