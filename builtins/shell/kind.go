package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"mvdan.cc/sh/v3/syntax"
	"sigs.k8s.io/kind/pkg/cmd/kind/version"

	"github.com/starkube/starkube/builtins/shell/internal/kubecontext"
	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/internal/environ"
)

// kind stands in for the program of that name. There is one cluster at a time, so creating one replaces the last.
type kind struct {
	cluster *cluster.Cluster
	kubectl cluster.Program
	images  *docker
}

// kindRun is one command line.
type kindRun struct {
	kind
	*cluster.Command
	// log takes what --quiet hides.
	log io.Writer
	// present is the name of the cluster that there is, and nodeNames those of its nodes.
	present   string
	nodeNames []string

	name, config, image, kubeconfig string
	nodes                           []string
	all, version                    bool
}

func (k kind) run(ctx context.Context, command *cluster.Command) int {
	r := &kindRun{kind: k, Command: command, log: command.Stderr}
	words, err := r.parseFlags()
	if err == nil {
		r.findCluster(ctx)
		err = r.dispatch(ctx, words)
	}
	if err != nil {
		fmt.Fprintln(command.Stderr, "ERROR:", err)
		return 1
	}
	return 0
}

func (r *kindRun) parseFlags() (words []string, err error) {
	flags := pflag.NewFlagSet("kind", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	r.name = cmp.Or(environ.Get(r.Env, "KIND_CLUSTER_NAME"), r.name)
	flags.StringVarP(&r.name, "name", "n", r.name, "")
	flags.StringVar(&r.config, "config", "", "")
	flags.StringVar(&r.image, "image", "", "")
	flags.StringVar(&r.kubeconfig, "kubeconfig", "", "")
	flags.StringSliceVar(&r.nodes, "nodes", nil, "")
	flags.BoolVarP(&r.all, "all", "A", false, "")
	flags.BoolVar(&r.version, "version", false, "")
	quiet := flags.BoolP("quiet", "q", false, "")
	flags.Int32P("verbosity", "v", 0, "")
	flags.Duration("wait", 0, "")
	flags.Bool("retain", false, "")
	flags.Bool("internal", false, "")
	err = flags.Parse(r.Args[1:])
	if errors.Is(err, pflag.ErrHelp) {
		err = errKindUsage
	}
	if *quiet {
		r.log = io.Discard
	}
	return flags.Args(), err
}

func (r *kindRun) findCluster(ctx context.Context) {
	nodes, _ := r.cluster.List(ctx, corev1.SchemeGroupVersion.WithKind("Node"), "", metav1.ListOptions{})
	for _, node := range nodes {
		r.nodeNames = append(r.nodeNames, node.GetName())
		if name, found := strings.CutSuffix(node.GetName(), "-control-plane"); found {
			r.present = name
		}
	}
}

// isPresent reports whether the cluster that is asked for exists. Without a name, any cluster will do.
func (r *kindRun) isPresent() bool { return r.name == "" || r.name == r.present }

var errKindUsage = errors.New("starkube simulates kind's create cluster, delete cluster, delete clusters, get clusters, " +
	"get nodes, get kubeconfig, export kubeconfig, load docker-image, load image-archive and version")

func (r *kindRun) dispatch(ctx context.Context, words []string) error {
	split := min(len(words), 2)
	switch verb, args := strings.Join(words[:split], " "), words[split:]; {
	case verb == "version" || r.version:
		fmt.Fprintf(r.Stdout, "kind v%s (simulated by starkube)\n", version.Version())
	case verb == "create cluster":
		if err := r.create(ctx); err != nil {
			return fmt.Errorf("failed to create cluster: %w", err)
		}
	case verb == "delete cluster":
		fmt.Fprintf(r.log, "Deleting cluster %q ...\n", cmp.Or(r.name, "kind"))
		return r.delete(ctx, cmp.Or(r.name, "kind") == r.present)
	case verb == "delete clusters":
		return r.delete(ctx, r.all || slices.Contains(args, r.present))
	case verb == "get clusters" && r.present == "":
		fmt.Fprintln(r.log, "No kind clusters found.")
	case verb == "get clusters":
		fmt.Fprintln(r.Stdout, r.present)
	case verb == "get nodes" && !r.isPresent():
		fmt.Fprintf(r.log, "No kind nodes found for cluster %q.\n", r.name)
	case verb == "get nodes":
		fmt.Fprintln(r.Stdout, strings.Join(r.nodeNames, "\n"))
	case (verb == "get kubeconfig" || verb == "export kubeconfig") && !r.isPresent():
		return fmt.Errorf("could not locate any control plane nodes for cluster named '%s'. "+
			"Use the --name option to select a different cluster", r.name)
	case verb == "get kubeconfig":
		r.kubectl(ctx, &cluster.Command{Args: []string{"kubectl", "config", "view", "--raw"}, Stdout: r.Stdout, Stderr: r.Stderr})
	case verb == "export kubeconfig":
		return r.exportKubeconfig(ctx, r.present)
	case verb == "load docker-image" || verb == "load image-archive":
		return r.load(ctx, args, verb == "load image-archive")
	default:
		return errKindUsage
	}
	return nil
}

func (r *kindRun) delete(ctx context.Context, isNamed bool) error {
	if !isNamed {
		return nil
	}
	if err := r.cluster.Recreate(ctx, nil); err != nil {
		return err
	}
	kubecontext.Rename(ctx, r.kubectl, "lab")
	fmt.Fprintln(r.log, `starkube always has a cluster, so this is now a new default one, "lab"`)
	return nil
}

// exportKubeconfig names the context after the cluster, and with --kubeconfig writes it to that file too.
func (r *kindRun) exportKubeconfig(ctx context.Context, name string) error {
	kubecontext.Rename(ctx, r.kubectl, "kind-"+name)
	if r.kubeconfig != "" {
		// The shell writes the file, so that its rules on where to write hold.
		file, err := syntax.Quote(r.kubeconfig, syntax.LangBash)
		if err != nil || r.Shell("KUBECONFIG= kubectl config view --raw >"+file) != 0 {
			return fmt.Errorf("failed to write %s", r.kubeconfig)
		}
	}
	fmt.Fprintf(r.log, "Set kubectl context to \"kind-%s\"\n", name)
	return nil
}

func (r *kindRun) load(ctx context.Context, images []string, areArchives bool) (err error) {
	switch {
	case len(images) == 0:
		return errors.New("a list of image names is required")
	case !r.isPresent():
		return fmt.Errorf("no nodes found for cluster %q", r.name)
	}
	for _, image := range images {
		if areArchives {
			err = errors.Join(err, r.images.loadArchive(ctx, r.Command, image, r.nodes))
		} else {
			err = errors.Join(err, r.images.load(r.Command, image, r.nodes))
		}
	}
	return err
}
