// Package system is what a cluster comes with: its nodes, namespaces, classes, and the pods of kube-system.
package system

import (
	"cmp"
	"errors"
	"maps"
	"net/netip"
	"slices"
	"strings"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/starkube/starkube/cluster/internal/api/kinds"
	"github.com/starkube/starkube/cluster/internal/api/profile"
	"github.com/starkube/starkube/cluster/internal/control"
	"github.com/starkube/starkube/cluster/internal/controllers/nodelifecycle"
	"github.com/starkube/starkube/cluster/internal/node/kubelet"
	"github.com/starkube/starkube/cluster/internal/node/network"
)

const (
	// MaxNodes is Kubernetes' own limit, and one more for the control plane.
	MaxNodes = 5001
	// ControlPlaneRole is both the label and the taint of a control-plane node.
	ControlPlaneRole = "node-role.kubernetes.io/control-plane"
)

// Node describes a node to be added.
type Node struct {
	Name         string
	ControlPlane bool
	Labels       map[string]string
	Taints       []corev1.Taint
	// Capacity adds to the default, or replaces parts of it.
	Capacity corev1.ResourceList
	// Ports maps ports of the user's machine to the node's.
	Ports []PortMapping
	// Version is that of the node's image, if it has one.
	Version profile.Profile
}

// PortMapping is one of kind's extraPortMappings.
type PortMapping struct{ Host, Node uint16 }

// AddNode creates a node that is ready, and starts its kubelet.
func AddNode(env *control.Env, kubelets *kubelet.Kubelets, spec Node) (*corev1.Node, error) {
	index := kubelets.Count()
	if _, taken := kubelets.IsUp(spec.Name); taken {
		if _, listed := control.ViewOf[*corev1.Node](env, kinds.Node).Named("", spec.Name); !listed {
			return nil, errors.New("a node named " + spec.Name + " was deleted, and its name cannot be used again")
		}
	}
	if index == MaxNodes {
		return nil, errors.New("a cluster has at most 5,000 workers")
	}
	address := netip.AddrFrom4([4]byte{172, 18, byte((index + 2) / 256), byte(index + 2)})
	// Ranges go from 10.244.0.0 to the end of 10.0.0.0/8, then on from 10.224.0.0.
	pods := netip.PrefixFrom(netip.AddrFrom4([4]byte{10, byte(224 + (20+index/256)%32), byte(index), 0}), 24).String()
	capacity := corev1.ResourceList{
		corev1.ResourceCPU: resource.MustParse("8"), corev1.ResourceMemory: resource.MustParse("16Gi"),
		corev1.ResourceEphemeralStorage: resource.MustParse("100Gi"), corev1.ResourcePods: resource.MustParse("110"),
	}
	maps.Copy(capacity, spec.Capacity)
	own := labels.Set{
		corev1.LabelHostname: spec.Name, corev1.LabelArchStable: "amd64", corev1.LabelOSStable: "linux",
		"beta.kubernetes.io/arch": "amd64", "beta.kubernetes.io/os": "linux",
	}
	if spec.ControlPlane {
		own[ControlPlaneRole] = ""
	}
	chance := env.Dice.Fixed("machine", spec.Name)
	created, err := control.ViewOf[*corev1.Node](env, kinds.Node).Create(&corev1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Name: spec.Name, Labels: labels.Merge(own, spec.Labels),
			Annotations: map[string]string{"node.alpha.kubernetes.io/ttl": "0", "volumes.kubernetes.io/controller-managed-attach-detach": "true"},
		},
		Spec: corev1.NodeSpec{PodCIDR: pods, PodCIDRs: []string{pods}, Taints: slices.Clone(spec.Taints)},
		Status: corev1.NodeStatus{
			Capacity: capacity, Allocatable: capacity.DeepCopy(), Conditions: nodelifecycle.HealthyConditions(env.Clock.Stamp()),
			Addresses:       []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: address.String()}, {Type: corev1.NodeHostName, Address: spec.Name}},
			DaemonEndpoints: corev1.NodeDaemonEndpoints{KubeletEndpoint: corev1.DaemonEndpoint{Port: 10250}},
			NodeInfo: corev1.NodeSystemInfo{
				MachineID: strings.ReplaceAll(string(chance.UID()), "-", ""), SystemUUID: string(chance.UID()), BootID: string(chance.Next().UID()),
				KernelVersion: "simulated", OSImage: "starkube", ContainerRuntimeVersion: "containerd://simulated",
				KubeletVersion: cmp.Or(spec.Version, env.API.Catalog.Profile()).String(), OperatingSystem: "linux", Architecture: "amd64",
			},
		},
	})
	if err != nil {
		return nil, err
	}
	createCompanions(env, created)
	kubelets.Register(created, spec.ControlPlane)
	for _, port := range spec.Ports {
		kubelets.Network.Map(network.Mapping{HostPort: port.Host, To: netip.AddrPortFrom(address, port.Node)})
	}
	return created, nil
}

// createCompanions makes the objects that a kubelet keeps beside its Node. The node works without them, so a policy
// that refuses them is no failure.
func createCompanions(env *control.Env, node *corev1.Node) {
	named := func(namespace string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: namespace, Name: node.Name, OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "Node", Name: node.Name, UID: node.UID}}}
	}
	_, _ = control.ViewOf[*storagev1.CSINode](env, kinds.CSINode).Create(&storagev1.CSINode{ObjectMeta: named("")})
	_, _ = control.ViewOf[*coordinationv1.Lease](env, kinds.Lease).Create(&coordinationv1.Lease{
		ObjectMeta: named(corev1.NamespaceNodeLease),
		Spec:       coordinationv1.LeaseSpec{HolderIdentity: new(node.Name), LeaseDurationSeconds: new(int32(40)), RenewTime: new(metav1.NewMicroTime(env.Clock.Now()))},
	})
}
