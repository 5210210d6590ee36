package minikube

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/starkube/starkube/builtins/shell/internal/kubecontext"
	"github.com/starkube/starkube/cluster"
)

const maxNodes = 99

var (
	// hostFlags of start say how the host runs the nodes, which makes no difference to a tutorial.
	hostFlags = strings.Fields("driver vm-driver container-runtime cpus memory disk-size wait wait-timeout")
	// ignoredFlags would change the cluster.
	ignoredFlags = strings.Fields("cni network-plugin extra-config feature-gates insecure-registry mount-string ports")
)

func (m *minikube) startCommand() *cobra.Command {
	command := &cobra.Command{Use: "start", Short: "Replace the cluster with minikube's, or start that again", Args: cobra.NoArgs}
	flags := command.Flags()
	count := flags.IntP("nodes", "n", 1, "the number of nodes")
	version := flags.String("kubernetes-version", "", "the version that the cluster reports")
	addons := flags.StringSlice("addons", nil, "add-ons to enable")
	flags.Bool("force", false, "no effect")
	flags.Bool("mount", false, "no effect")
	for _, name := range slices.Concat(hostFlags, ignoredFlags) {
		flags.StringArray(name, nil, "no effect")
	}
	command.RunE = func(*cobra.Command, []string) error {
		flags.Visit(func(flag *pflag.Flag) {
			if slices.Contains(ignoredFlags, flag.Name) {
				fmt.Fprintf(m.Stderr, "! --%s is not simulated, and has no effect\n", flag.Name)
			}
		})
		if len(m.nodes()) == 0 {
			if err := m.create(*count, *version); err != nil {
				return err
			}
		} else if flags.Changed("nodes") && *count != len(m.nodes()) || *version != "" {
			fmt.Fprintln(m.Stderr, "! The cluster exists, and keeps its nodes and its version. To change them, run minikube delete first")
		}
		m.say("* Starting %q primary control-plane node in %q cluster", m.profile, m.profile)
		kubecontext.Rename(m.ctx, m.kubectlProgram, m.profile)
		for _, name := range *addons {
			if err := m.setAddon(name, true); err != nil {
				return err
			}
		}
		m.say(`* Done! kubectl is now configured to use %q cluster and "default" namespace by default`, m.profile)
		return nil
	}
	return command
}

func (m *minikube) create(count int, version string) error {
	if count < 1 || count > maxNodes {
		return fmt.Errorf("--nodes must be from 1 to %d", maxNodes)
	}
	names := []string{m.profile}
	for number := 2; number <= count; number++ {
		names = append(names, fmt.Sprintf("%s-m%02d", m.profile, number))
	}
	if version == "stable" || version == "latest" {
		version = ""
	}
	return m.cluster.Reset(m.ctx, cluster.WithPreset("minikube"), cluster.WithNodes(names...), cluster.WithKubernetesVersion(version))
}

// whenPresent makes a command that is about minikube's own cluster.
func (m *minikube) whenPresent(run func() error) func(*cobra.Command, []string) error {
	const noProfile = 85
	return func(*cobra.Command, []string) error {
		if len(m.nodes()) == 0 {
			m.say("* Profile %q not found.\n  To start a cluster, run: \"minikube start\"", m.profile)
			return exitStatus(noProfile)
		}
		return run()
	}
}

func (m *minikube) statusCommand() *cobra.Command {
	const allStopped = 7
	return &cobra.Command{Use: "status", Short: "Show whether the cluster is running", RunE: m.whenPresent(func() (err error) {
		state, kubeconfig := "Running", "Configured"
		if m.isStopped() {
			state, kubeconfig, err = "Stopped", "Stopped", exitStatus(allStopped)
		}
		for i, node := range m.nodes() {
			if i == 0 {
				m.say("%s\ntype: Control Plane\nhost: %[2]s\nkubelet: %[2]s\napiserver: %[2]s\nkubeconfig: %s\n", node.Name, state, kubeconfig)
			} else {
				m.say("%s\ntype: Worker\nhost: %[2]s\nkubelet: %[2]s\n", node.Name, state)
			}
		}
		return err
	})}
}

func (m *minikube) stopCommand() *cobra.Command {
	return &cobra.Command{Use: "stop", Short: "Take the cluster away from kubectl until the next start", RunE: m.whenPresent(func() error {
		kubecontext.Remove(m.ctx, m.kubectlProgram)
		nodes, noun := m.nodes(), "node"
		for _, node := range nodes {
			m.say("* Stopping node %q  ...", node.Name)
		}
		if len(nodes) > 1 {
			noun = "nodes"
		}
		m.say("* %d %s stopped.", len(nodes), noun)
		fmt.Fprintln(m.Stderr, "! Only kubectl's context is removed: in starkube the pods go on running")
		return nil
	})}
}

func (m *minikube) deleteCommand() *cobra.Command {
	command := &cobra.Command{Use: "delete", Short: "Replace minikube's cluster with starkube's default one"}
	command.Flags().Bool("all", false, "no effect")
	command.Flags().Bool("purge", false, "no effect")
	command.RunE = func(*cobra.Command, []string) error {
		if len(m.nodes()) > 0 {
			if err := m.cluster.Reset(m.ctx); err != nil {
				return err
			}
			kubecontext.Rename(m.ctx, m.kubectlProgram, "lab")
			fmt.Fprintln(m.Stderr, `! starkube always has a cluster, so this is now a new default one, "lab"`)
		}
		m.say("* Removed all traces of the %q cluster.", m.profile)
		return nil
	}
	return command
}
