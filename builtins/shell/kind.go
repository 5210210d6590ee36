package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/pflag"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/starkube/starkube/builtins/shell/internal/kubecontext"
	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/internal/yamlsize"
)

const maxKindConfig = 1 << 20

// kind stands in for the program of that name. There is one cluster at a time, so creating one replaces the last.
type kind struct {
	cluster *cluster.Cluster
	kubectl cluster.Program
	images  *docker
}

func (k kind) run(ctx context.Context, command *cluster.Command) int {
	flags := pflag.NewFlagSet("kind", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	name, config := flags.StringP("name", "n", "", ""), flags.String("config", "", "")
	image := flags.String("image", "", "")
	flags.Duration("wait", 0, "")
	flags.Bool("retain", false, "")
	err := flags.Parse(command.Args[1:])
	nodes, _ := k.cluster.List(ctx, corev1.SchemeGroupVersion.WithKind("Node"), "", metav1.ListOptions{})
	present := ""
	for _, node := range nodes {
		if before, found := strings.CutSuffix(node.GetName(), "-control-plane"); found {
			present = before
		}
	}
	switch words := append(flags.Args(), "", ""); {
	case err != nil:
	case words[0] == "create" && words[1] == "cluster":
		err = k.create(ctx, command, *name, *config, *image, present)
	case words[0] == "delete" && words[1] == "cluster":
		fmt.Fprintf(command.Stderr, "Deleting cluster %q ...\n", cmp.Or(*name, "kind"))
		if cmp.Or(*name, "kind") == present {
			err = k.replace(ctx, nil, "lab")
			fmt.Fprintln(command.Stderr, `starkube always has a cluster, so this is now a new default one, "lab"`)
		}
	case words[0] == "get" && words[1] == "clusters":
		fmt.Fprintln(command.Stdout, present)
	case words[0] == "get" && words[1] == "nodes":
		for _, node := range nodes {
			fmt.Fprintln(command.Stdout, node.GetName())
		}
	case words[0] == "load" && words[1] == "docker-image":
		if *name != "" && *name != present {
			err = fmt.Errorf("no nodes found for cluster %q", *name)
			break
		}
		for _, image := range flags.Args()[2:] {
			err = errors.Join(err, k.images.load(image, command.Stderr))
		}
	default:
		err = errors.New("starkube simulates kind's create cluster, delete cluster, get clusters, get nodes and load docker-image")
	}
	if err != nil {
		fmt.Fprintln(command.Stderr, "ERROR:", err)
		return 1
	}
	return 0
}

func (k kind) create(ctx context.Context, command *cluster.Command, name, file, image, present string) error {
	config := map[string]any{"apiVersion": "kind.x-k8s.io/v1alpha4", "kind": "Cluster"}
	if file != "" {
		clear(config)
		if err := readKindConfig(command, file, &config); err != nil {
			return fmt.Errorf("failed to create cluster: %w", err)
		}
	}
	configured, _ := config["name"].(string)
	if name = cmp.Or(name, configured, "kind"); name == present && name != "lab" {
		return fmt.Errorf("failed to create cluster: node(s) already exist for a cluster with the name %q", name)
	}
	config["name"] = name
	if image != "" {
		setNodeImages(config, image)
	}
	text, err := yaml.Marshal(config)
	if err == nil {
		err = k.replace(ctx, text, "kind-"+name)
	}
	if err != nil {
		return fmt.Errorf("failed to create cluster: %w", err)
	}
	fmt.Fprintf(command.Stderr, "Creating cluster %q ...\nSet kubectl context to \"kind-%s\"\n", name, name)
	return nil
}

// setNodeImages does what kind's --image does. Nodes of the wrong shape are left for the cluster to refuse.
func setNodeImages(config map[string]any, image string) {
	nodes, isList := config["nodes"].([]any)
	if config["nodes"] == nil || isList && len(nodes) == 0 {
		nodes = []any{map[string]any{}}
		config["nodes"] = nodes
	}
	for _, node := range nodes {
		if fields, ok := node.(map[string]any); ok {
			fields["image"] = image
		}
	}
}

func readKindConfig(command *cluster.Command, name string, config *map[string]any) error {
	input := command.Stdin
	if name != "-" {
		path, err := command.Resolve(name)
		if err != nil {
			return err
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		input = file
	}
	text, err := io.ReadAll(transform.NewReader(io.LimitReader(input, maxKindConfig), unicode.BOMOverride(transform.Nop)))
	if err == nil {
		err = yamlsize.Check(text)
	}
	if err == nil {
		err = yaml.Unmarshal(text, config)
	}
	if err == nil && len(*config) == 0 {
		err = errors.New("the config is empty")
	}
	return err
}

func (k kind) replace(ctx context.Context, config []byte, contextName string) error {
	if err := k.cluster.Recreate(ctx, config); err != nil {
		return err
	}
	kubecontext.Rename(ctx, k.kubectl, contextName)
	return nil
}
