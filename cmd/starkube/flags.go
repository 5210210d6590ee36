package main

import (
	"github.com/spf13/cobra"

	"github.com/starkube/starkube/cluster"
)

// commonFlags are the flags of every command.
type commonFlags struct {
	seed      int64
	allowHost bool
}

func (f *commonFlags) addTo(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.Int64Var(&f.seed, "seed", 1, "decides generated names, start-up times and ties")
	flags.BoolVar(&f.allowHost, "allow-host", false, "let scripts read any file, use the network and run the host's programs")
}

func (f *commonFlags) clusterOptions() []cluster.Option {
	return []cluster.Option{cluster.WithSeed(f.seed)}
}

// newCluster returns the cluster that the flags describe. The caller closes it.
func (f *commonFlags) newCluster() (*cluster.Cluster, error) {
	return cluster.New(f.clusterOptions()...)
}
