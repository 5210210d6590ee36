package system

import (
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/starkube/starkube/cluster/internal/control/storage"
)

// Preset names an environment that tutorials are written for. The empty one is starkube's own cluster.
type Preset string

// The presets.
const (
	Kind       Preset = "kind"
	Minikube   Preset = "minikube"
	Killercoda Preset = "killercoda"
)

// ParsePreset accepts the empty name too.
func ParsePreset(name string) (Preset, error) {
	if !slices.Contains([]Preset{"", Kind, Minikube, Killercoda}, Preset(name)) {
		return "", fmt.Errorf("there is no preset %q; choose kind, minikube or killercoda", name)
	}
	return Preset(name), nil
}

// Workers is how many workers the environment has unless it is asked for more.
func (p Preset) Workers() int { return map[Preset]int{"": 2, Killercoda: 1}[p] }

// NodeNames returns the names that the environment gives a control plane and its workers.
func (p Preset) NodeNames(workers int) []string {
	prefix := "lab"
	if p == Kind {
		prefix = "kind"
	}
	names := make([]string, 1+workers)
	for i := range names {
		switch {
		case p == Minikube && i == 0:
			names[i] = "minikube"
		case p == Minikube:
			names[i] = fmt.Sprintf("minikube-m%02d", i+1)
		case p == Killercoda && i == 0:
			names[i] = "controlplane"
		case p == Killercoda:
			names[i] = fmt.Sprintf("node%02d", i)
		case i == 0:
			names[i] = prefix + "-control-plane"
		case i == 1:
			names[i] = prefix + "-worker"
		default:
			names[i] = prefix + "-worker" + strconv.Itoa(i)
		}
	}
	return names
}

// Nodes describes nodes of those names, the first of which is the control plane.
func (p Preset) Nodes(names []string) ([]Node, error) {
	if len(names) == 0 || len(names) > MaxNodes {
		return nil, fmt.Errorf("a cluster has 1 to %d nodes, not %d", MaxNodes, len(names))
	}
	nodes, seen := make([]Node, len(names)), map[string]bool{}
	for i, name := range names {
		if faults := append(validation.IsDNS1123Subdomain(name), validation.IsValidLabelValue(name)...); len(faults) > 0 {
			return nil, fmt.Errorf("%q cannot be a node's name: %s", name, faults[0])
		}
		if seen[name] {
			return nil, fmt.Errorf("the node %q is named twice", name)
		}
		seen[name] = true
		nodes[i] = Node{Name: name, ControlPlane: i == 0}
		if p == Minikube {
			nodes[i].Labels = map[string]string{"minikube.k8s.io/name": names[0], "minikube.k8s.io/primary": strconv.FormatBool(i == 0)}
		}
	}
	if len(nodes) > 1 && p != Minikube {
		nodes[0].Taints = []corev1.Taint{{Key: ControlPlaneRole, Effect: corev1.TaintEffectNoSchedule}}
	}
	return nodes, nil
}

// storageClass returns the environment's default class.
func (p Preset) storageClass() *storagev1.StorageClass {
	class := &storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{
		Name:        "standard",
		Annotations: map[string]string{"storageclass.kubernetes.io/is-default-class": "true"},
	}}
	switch p {
	case Minikube:
		class.Provisioner = storage.MinikubeProvisioner
	case Kind, Killercoda:
		class.Provisioner = storage.LocalPathProvisioner
		class.VolumeBindingMode = new(storagev1.VolumeBindingWaitForFirstConsumer)
	default:
		class.Provisioner = storage.MemoryProvisioner
		class.AllowVolumeExpansion = new(true)
	}
	if p == Killercoda {
		class.Name = "local-path"
	}
	return class
}
