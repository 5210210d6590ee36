package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/starkube/starkube/cluster"
	"github.com/starkube/starkube/internal/yamlsize"
)

const maxKindConfig = 1 << 20

// ignoredSettings are those of a kind config that would change what a real cluster does.
var ignoredSettings = []struct{ path, result string }{
	{path: "networking.disableDefaultCNI", result: "nodes are ready, and pods have a network, without a plug-in"},
	{path: "networking.kubeProxyMode", result: "Services work as usual"},
	{path: "featureGates", result: "each gate has its default"},
	{path: "runtimeConfig", result: "the usual APIs are served"},
	{path: "containerdConfigPatches", result: "images are pulled as usual"},
}

// ignoredAnywhere are such settings of a node, or in the text of a patch.
var ignoredAnywhere = []struct {
	pattern *regexp.Regexp
	note    string
}{
	{pattern: regexp.MustCompile(`\bextraMounts:`), note: "extraMounts are not simulated: no node has this machine's files"},
	{
		pattern: regexp.MustCompile(`kind: "?(Cluster|Kubelet|KubeProxy)Configuration`),
		note:    "of kubeadmConfigPatches, only nodes' labels and taints are simulated: components keep their usual flags",
	},
}

func (r *kindRun) create(ctx context.Context) error {
	config := map[string]any{"apiVersion": "kind.x-k8s.io/v1alpha4", "kind": "Cluster"}
	if r.config != "" {
		clear(config)
		if err := readKindConfig(r.Command, r.config, &config); err != nil {
			return err
		}
	}
	configured, _ := config["name"].(string)
	name := cmp.Or(r.name, configured, "kind")
	if name == r.present && name != "lab" {
		return fmt.Errorf("node(s) already exist for a cluster with the name %q", name)
	}
	config["name"] = name
	if r.image != "" {
		setNodeImages(config, r.image)
	}
	text, err := yaml.Marshal(config)
	if err != nil {
		return err
	}
	if err := r.cluster.Recreate(ctx, text); err != nil {
		return err
	}
	fmt.Fprintf(r.log, "Creating cluster %q ...\n", name)
	for _, setting := range ignoredSettings {
		if value, _, _ := unstructured.NestedFieldNoCopy(config, strings.Split(setting.path, ".")...); value != nil && value != false {
			fmt.Fprintf(r.Stderr, "starkube: %s is not simulated: %s\n", setting.path, setting.result)
		}
	}
	for _, setting := range ignoredAnywhere {
		if setting.pattern.Match(text) {
			fmt.Fprintln(r.Stderr, "starkube:", setting.note)
		}
	}
	return r.exportKubeconfig(ctx, name)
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
