package main

import "github.com/starkube/starkube/cluster"

// versionFlag is --kubernetes-version. It is checked at once, and not by each cluster that a command makes.
type versionFlag string

func (v *versionFlag) Set(text string) error {
	c, err := cluster.New(cluster.WithKubernetesVersion(text), cluster.WithWorkers(0))
	if err != nil {
		return err
	}
	c.Close()
	*v = versionFlag(text)
	return nil
}

func (v *versionFlag) String() string { return string(*v) }

func (v *versionFlag) Type() string { return "string" }
