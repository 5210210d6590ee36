// Package minikube stands in for the program of that name, as far as tutorials use it. Like kind's stand-in, it acts
// on the one in-memory cluster, and starts nothing on the host.
package minikube

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/starkube/starkube/builtins/shell/internal/kubecontext"
	"github.com/starkube/starkube/cluster"
)

// nameLabel is on each node of a minikube cluster, and holds its profile.
const nameLabel = "minikube.k8s.io/name"

// New returns the program. kubectl is the one whose context it sets, and load puts an image on the nodes.
func New(c *cluster.Cluster, kubectl cluster.Program, load func(context.Context, *cluster.Command, string) error) cluster.Program {
	return func(ctx context.Context, command *cluster.Command) int {
		m := &minikube{Command: command, ctx: ctx, cluster: c, kubectlProgram: kubectl, load: load}
		root := m.rootCommand()
		root.SetArgs(append([]string{}, command.Args[1:]...))
		root.SetOut(command.Stdout)
		root.SetErr(command.Stderr)
		err := root.Execute()
		if status, ok := errors.AsType[exitStatus](err); ok {
			return int(status)
		} else if err != nil {
			fmt.Fprintln(command.Stderr, "X", err)
			return 1
		}
		return 0
	}
}

// minikube is one run of the program.
type minikube struct {
	*cluster.Command
	ctx            context.Context
	cluster        *cluster.Cluster
	kubectlProgram cluster.Program
	load           func(ctx context.Context, command *cluster.Command, image string) error
	profile        string
}

// exitStatus ends a command that has said all that it has to say.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

func (m *minikube) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use: "minikube", Short: "starkube's stand-in for minikube, which acts on the in-memory cluster",
		SilenceErrors: true, SilenceUsage: true, CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	root.PersistentFlags().StringVarP(&m.profile, "profile", "p", "minikube", "the cluster's name")
	root.AddCommand(
		m.startCommand(), m.statusCommand(), m.stopCommand(), m.deleteCommand(),
		m.ipCommand(), m.serviceCommand(), m.tunnelCommand(), m.addonsCommand(), m.imageCommand(),
		&cobra.Command{Use: "kubectl", Short: "Run kubectl", DisableFlagParsing: true, RunE: m.runKubectl},
		&cobra.Command{Use: "version", Short: "Say what this is", Run: func(*cobra.Command, []string) {
			m.say("minikube version: starkube's stand-in")
		}},
	)
	for _, name := range strings.Fields("cache config cp dashboard docker-env logs mount node pause podman-env profile ssh unpause") {
		root.AddCommand(notSimulated(name))
	}
	return root
}

func notSimulated(name string) *cobra.Command {
	return &cobra.Command{Use: name, Hidden: true, DisableFlagParsing: true, RunE: func(command *cobra.Command, _ []string) error {
		return fmt.Errorf("%s is not simulated; minikube --help lists what is", command.CommandPath())
	}}
}

func (m *minikube) say(format string, args ...any) { fmt.Fprintf(m.Stdout, format+"\n", args...) }

func (m *minikube) runKubectl(_ *cobra.Command, args []string) error {
	command := *m.Command
	command.Args = append([]string{"kubectl"}, args...)
	if len(args) > 0 && args[0] == "--" {
		command.Args = append([]string{"kubectl"}, args[1:]...)
	}
	return exitStatus(m.kubectlProgram(m.ctx, &command))
}

// kubectl runs a command on a manifest, and returns its complaint as an error.
func (m *minikube) kubectl(manifest []byte, args ...string) error {
	var stderr strings.Builder
	status := m.kubectlProgram(m.ctx, &cluster.Command{
		Args:  slices.Concat([]string{"kubectl"}, args, []string{"-f", "-"}),
		Stdin: bytes.NewReader(manifest), Stdout: io.Discard, Stderr: &stderr,
	})
	if status != 0 {
		return errors.New(strings.TrimSpace(stderr.String()))
	}
	return nil
}

// nodes returns those of the profile, the control plane first, or none if the cluster is not that profile's.
func (m *minikube) nodes() (nodes []*corev1.Node) {
	found, _ := m.cluster.List(m.ctx, corev1.SchemeGroupVersion.WithKind("Node"), "", metav1.ListOptions{LabelSelector: nameLabel + "=" + m.profile})
	for _, node := range found {
		nodes = append(nodes, node.(*corev1.Node))
	}
	return nodes
}

// isStopped goes by kubectl's context, which is all that stop takes away.
func (m *minikube) isStopped() bool { return kubecontext.Current(m.ctx, m.kubectlProgram) == "" }

// whenRunning makes a command that needs the cluster, and gives it the control plane's address. A tutorial that leaves
// out `minikube start` assumes that whatever cluster there is is minikube's, so any will do.
func (m *minikube) whenRunning(run func(address string, args []string) error) func(*cobra.Command, []string) error {
	const notRunning = 83
	return func(_ *cobra.Command, args []string) error {
		if m.isStopped() {
			m.say("* The control-plane node %s host is not running: state=Stopped\n  To start a cluster, run: \"minikube start\"", m.profile)
			return exitStatus(notRunning)
		}
		nodes, err := m.cluster.List(m.ctx, corev1.SchemeGroupVersion.WithKind("Node"), "", metav1.ListOptions{
			LabelSelector: "node-role.kubernetes.io/control-plane",
		})
		for _, node := range nodes {
			for _, address := range node.(*corev1.Node).Status.Addresses {
				return run(address.Address, args)
			}
		}
		return errors.Join(err, errors.New("the cluster has no control-plane node"))
	}
}

func (m *minikube) imageCommand() *cobra.Command {
	load := &cobra.Command{Use: "load IMAGE...", Short: "Make images present on the nodes", Args: cobra.MinimumNArgs(1)}
	load.RunE = m.whenRunning(func(_ string, images []string) error {
		for _, image := range images {
			if err := m.load(m.ctx, m.Command, image); err != nil {
				return err
			}
		}
		return nil
	})
	image := &cobra.Command{Use: "image", Short: "Load images"}
	image.AddCommand(load)
	for _, name := range strings.Fields("build list ls pull push rm save tag") {
		image.AddCommand(notSimulated(name))
	}
	return image
}
