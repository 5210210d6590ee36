package main

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/starkube/starkube/builtins"
	"github.com/starkube/starkube/builtins/kubectl"
	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/internal/console"
)

// commonFlags are the flags of every command.
type commonFlags struct {
	seed                    int64
	allowHost, strictImages bool
	kindConfig, preset      string
	nodes                   []string
	controllers             string
	kubernetesVersion       versionFlag
	imageLock               lockFlag
	maxMemory               uint32
	state                   stateFile
	page                    pageFlags
	// status is nil unless standard error is a terminal.
	status *console.Status
	// remote is the real cluster that context and kubeconfig name.
	remote              *builtins.Remote
	context, kubeconfig string
	// kindText and loadedKubeconfig are what has been read for kindConfig and context.
	kindText, loadedKubeconfig []byte
	// unsaved says why the state or the replay could not be saved, which is known only after the command has ended.
	unsaved error
	// outputBroke says that the command was stopped because nothing reads its output.
	outputBroke atomic.Bool
	// current returns the cluster that a forced exit saves.
	current atomic.Pointer[func() *cluster.Cluster]
}

func (f *commonFlags) addTo(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.Int64Var(&f.seed, "seed", 1, "decides generated names, start-up times and ties")
	flags.StringVar(&f.kindConfig, "cluster", "", "shape the cluster as this kind config `FILE` says")
	flags.Var(&f.kubernetesVersion, "kubernetes-version", "report this `VERSION`, from 1.19 to 1.37, and serve its APIs (default 1.34)")
	flags.StringSliceVar(&f.nodes, "nodes", nil, "name the nodes `A,B,C`; the first is the control plane")
	flags.StringVar(&f.preset, "preset", "", "be the cluster that tutorials for this `NAME` assume: kind, minikube or killercoda")
	flags.StringVar(&f.controllers, "controllers", "", "run `none`, as in envtest, or leave some out, as in -job,-deployment (default all)")
	flags.Var(&f.imageLock, "images", "know the images in this lock `FILE`")
	flags.StringVar(&f.state.path, "state", "", "keep the cluster in this `FILE` between runs")
	flags.BoolVar(&f.strictImages, "strict-images", false, "fail to pull an image that has no model, instead of assuming that it works")
	flags.Uint32Var(&f.maxMemory, "max-memory", defaultMemoryMiB, "stop a script that uses more than this many `MiB`, plus an allowance for each pod; 0 for no limit")
	flags.BoolVar(&f.allowHost, "allow-host", false, "let scripts read any file, use the network and run the host's programs")
}

// clusterOptions describe a new cluster, apart from its nodes.
func (f *commonFlags) clusterOptions() []cluster.Option {
	options := []cluster.Option{cluster.WithSeed(f.seed), cluster.WithKubernetesVersion(string(f.kubernetesVersion))}
	options = append(options, cluster.WithPreset(f.preset), cluster.WithControllers(f.controllers))
	if f.imageLock.text != nil {
		options = append(options, cluster.WithImageLock(f.imageLock.text))
	}
	if f.strictImages {
		options = append(options, cluster.WithStrictImages())
	}
	return options
}

// shapeArgs repeats, for another process, the flags that describe a cluster, apart from --seed and --cluster.
func (f *commonFlags) shapeArgs() (args []string) {
	for _, flag := range [][2]string{
		{"--nodes", strings.Join(f.nodes, ",")}, {"--preset", f.preset}, {"--kubernetes-version", string(f.kubernetesVersion)},
		{"--images", f.imageLock.path}, {"--controllers", f.controllers},
	} {
		if flag[1] != "" {
			args = append(args, flag[:]...)
		}
	}
	if f.strictImages {
		args = append(args, "--strict-images")
	}
	return args
}

// newCluster returns the saved cluster, or else the one that the flags describe. The caller releases it.
func (f *commonFlags) newCluster(options ...cluster.Option) (*cluster.Cluster, error) {
	c, err := f.state.open()
	if c == nil && err == nil {
		c, err = f.freshCluster(options...)
	}
	if err == nil {
		builtins.UseImageLibrary(c)
		kubectl.InstallInContainers(c)
		f.record(c)
	}
	return c, err
}

// freshCluster returns the cluster that the flags describe, whatever has been saved. The options override the flags.
func (f *commonFlags) freshCluster(options ...cluster.Option) (*cluster.Cluster, error) {
	base := f.clusterOptions()
	if len(f.nodes) == 1 && strings.Trim(f.nodes[0], "0123456789") == "" {
		return nil, usageError{errors.New("--nodes takes names, not a number: --nodes control-plane,worker1,worker2")}
	}
	if f.nodes != nil {
		base = append(base, cluster.WithNodes(f.nodes...))
	}
	options = append(base, options...)
	switch {
	case f.kindConfig == "":
		c, err := cluster.New(options...)
		if err != nil {
			return nil, usageError{err}
		}
		return c, nil
	case f.nodes != nil:
		return nil, usageError{errors.New("--nodes and --cluster both choose the nodes; give one of them")}
	}
	if f.kindText == nil {
		text, err := readFile(f.kindConfig)
		if err != nil {
			return nil, usageError{err}
		}
		f.kindText = text
	}
	c, err := cluster.New(append(options, cluster.WithKindConfig(f.kindText))...)
	if err != nil {
		return nil, usageError{fmt.Errorf("%s: %w", f.kindConfig, err)}
	}
	return c, nil
}

// release saves a cluster if the flags ask for that, and closes it.
func (f *commonFlags) release(c *cluster.Cluster) {
	f.unsaved = f.state.save(c)
	c.Close()
}

// checkNodes reports a faulty --cluster, --nodes, --preset or --controllers once, for a command that would otherwise meet it in every cluster.
func (f *commonFlags) checkNodes() error {
	if f.kindConfig == "" && f.nodes == nil && f.preset == "" && f.controllers == "" {
		return nil
	}
	c, err := f.freshCluster()
	if err == nil {
		c.Close()
	}
	return err
}
