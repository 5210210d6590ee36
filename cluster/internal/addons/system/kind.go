package system

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	kubeletapis "k8s.io/kubelet/pkg/apis"
	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"
	"sigs.k8s.io/yaml"

	"github.com/starkube/starkube/cluster/internal/api/profile"
	"github.com/starkube/starkube/internal/yamlsize"
)

var clusterName = regexp.MustCompile(`^[a-z0-9.-]+$`)

// NodesOfKindConfig reads the nodes out of a kind config. Control planes come first.
func NodesOfKindConfig(text []byte) ([]Node, error) {
	if err := yamlsize.Check(text); err != nil {
		return nil, err
	}
	var config v1alpha4.Cluster
	err := yaml.UnmarshalStrict(text, &config)
	switch {
	case err != nil:
		return nil, fmt.Errorf("unable to decode config: %w", err)
	case config.APIVersion != "kind.x-k8s.io/v1alpha4":
		return nil, fmt.Errorf("unknown apiVersion: %s; a kind config has kind.x-k8s.io/v1alpha4", config.APIVersion)
	case config.Kind != "Cluster":
		return nil, fmt.Errorf("unknown kind %s for apiVersion: %s", config.Kind, config.APIVersion)
	case config.Name != "" && !clusterName.MatchString(config.Name):
		return nil, fmt.Errorf("'%s' is not a valid cluster name, cluster names must match `%s`", config.Name, clusterName)
	case len(config.Nodes) == 0:
		config.Nodes = make([]v1alpha4.Node, 1)
	}
	if network := config.Networking; network.PodSubnet != "" && network.PodSubnet != "10.244.0.0/16" ||
		network.ServiceSubnet != "" && network.ServiceSubnet != "10.96.0.0/16" || network.IPFamily != "" && network.IPFamily != v1alpha4.IPv4Family {
		return nil, errors.New("networking: only IPv4 with pods in 10.244.0.0/16 and services in 10.96.0.0/16 is simulated")
	}
	return nodesOf(&config)
}

func nodesOf(config *v1alpha4.Cluster) (nodes []Node, err error) {
	counts, hostPorts := map[v1alpha4.NodeRole]int{}, map[int32]bool{}
	for _, spec := range config.Nodes {
		role := cmp.Or(spec.Role, v1alpha4.ControlPlaneRole)
		if role != v1alpha4.ControlPlaneRole && role != v1alpha4.WorkerRole {
			return nil, fmt.Errorf("%q is not a valid node role", role)
		}
		node := Node{Name: cmp.Or(config.Name, "kind") + "-" + string(role), ControlPlane: role == v1alpha4.ControlPlaneRole, Labels: labels.Merge(spec.Labels, nil)}
		node.Version = profile.OfNodeImage(spec.Image)
		if counts[role]++; counts[role] > 1 {
			node.Name += strconv.Itoa(counts[role])
		}
		if node.ControlPlane && len(config.Nodes) > 1 {
			node.Taints = []corev1.Taint{{Key: ControlPlaneRole, Effect: corev1.TaintEffectNoSchedule}}
		}
		for _, patch := range slices.Concat(config.KubeadmConfigPatches, spec.KubeadmConfigPatches) {
			if err := node.applyPatch(patch, node.ControlPlane && counts[role] == 1); err != nil {
				return nil, fmt.Errorf("%s: kubeadmConfigPatches: %w", node.Name, err)
			}
		}
		if key := labelRefusedByKubelet(node.Labels); key != "" {
			return nil, fmt.Errorf("%s: a kubelet does not start with the label %s, which is in a namespace of Kubernetes' own; "+
				"add it afterwards with kubectl label", node.Name, key)
		}
		for _, port := range spec.ExtraPortMappings {
			switch {
			case port.ContainerPort < 1 || port.ContainerPort > 65535 || port.HostPort < 0 || port.HostPort > 65535:
				return nil, fmt.Errorf("%s: invalid port number in extraPortMappings: %d:%d", node.Name, port.HostPort, port.ContainerPort)
			case port.HostPort == 0 || port.Protocol != "" && !strings.EqualFold(string(port.Protocol), "TCP"):
			case hostPorts[port.HostPort]:
				return nil, fmt.Errorf("%s: host port %d is mapped twice", node.Name, port.HostPort)
			default:
				hostPorts[port.HostPort] = true
				node.Ports = append(node.Ports, PortMapping{Host: uint16(port.HostPort), Node: uint16(port.ContainerPort)})
			}
		}
		if node.ControlPlane {
			nodes = slices.Insert(nodes, counts[role]-1, node)
		} else {
			nodes = append(nodes, node)
		}
	}
	if counts[v1alpha4.ControlPlaneRole] == 0 {
		return nil, errors.New("must have at least one control-plane node")
	}
	return nodes, nil
}

// labelRefusedByKubelet returns a label that a kubelet may not give its own node, as kind has it do, or "".
func labelRefusedByKubelet(nodeLabels map[string]string) string {
	for _, key := range slices.Sorted(maps.Keys(nodeLabels)) {
		namespace, _, hasNamespace := strings.Cut("."+key, "/")
		isReserved := hasNamespace && (strings.HasSuffix(namespace, ".kubernetes.io") || strings.HasSuffix(namespace, ".k8s.io"))
		if isReserved && !kubeletapis.IsKubeletLabel(key) {
			return key
		}
	}
	return ""
}

// applyPatch takes labels and taints from a kubeadm patch. kubeadm reads an InitConfiguration on the first control
// plane and a JoinConfiguration everywhere else, and so a patch of the other kind does nothing.
func (n *Node) applyPatch(text string, isFirst bool) error {
	var patch struct {
		Kind             string
		NodeRegistration struct {
			// KubeletExtraArgs is a map in kubeadm's v1beta3, and a list of names and values in v1beta4.
			KubeletExtraArgs any
			Taints           *[]corev1.Taint
		}
	}
	if err := yamlsize.Check([]byte(text)); err != nil {
		return err
	}
	if err := yaml.Unmarshal([]byte(text), &patch); err != nil || patch.Kind != map[bool]string{true: "InitConfiguration", false: "JoinConfiguration"}[isFirst] {
		return err
	}
	if taints := patch.NodeRegistration.Taints; taints != nil {
		n.Taints = *taints
	}
	arguments, _ := patch.NodeRegistration.KubeletExtraArgs.(map[string]any)
	wanted, _ := arguments["node-labels"].(string)
	list, _ := patch.NodeRegistration.KubeletExtraArgs.([]any)
	for _, item := range list {
		if argument, _ := item.(map[string]any); argument["name"] == "node-labels" {
			wanted, _ = argument["value"].(string)
		}
	}
	parsed, err := labels.ConvertSelectorToLabelsMap(wanted)
	maps.Copy(n.Labels, parsed)
	return err
}
