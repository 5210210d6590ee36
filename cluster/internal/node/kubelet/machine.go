package kubelet

import (
	"fmt"
	"net/netip"

	corev1 "k8s.io/api/core/v1"

	"github.com/starkube/starkube/cluster/internal/guest/files"
	"github.com/starkube/starkube/cluster/internal/node/network"
)

// machine is a simulated node as its kubelet knows it. It is saved as JSON.
type machine struct {
	Address netip.Addr
	PodCIDR netip.Prefix `json:"Pods"`
	// LastPodIP is the address given out last. The next follows it, so that none is reused soon.
	LastPodIP netip.Addr `json:"LastPod"`
	// Pulled holds the full names of the images that are present.
	Pulled             map[string]bool
	Disk               *files.Volume
	ControlPlane, Down bool `json:",omitempty"`
	// HasStaticPods says that the control plane's manifests have been written to the disk.
	HasStaticPods bool `json:",omitempty"`

	host    *network.Host
	hostIPs []corev1.HostIP
}

// Register starts the kubelet of a node that has an internal address and a range for pods.
func (k *Kubelets) Register(node *corev1.Node, controlPlane bool) {
	m := &machine{
		Address:      netip.MustParseAddr(node.Status.Addresses[0].Address),
		PodCIDR:      netip.MustParsePrefix(node.Spec.PodCIDR),
		Pulled:       map[string]bool{},
		Disk:         files.NewVolume(func() *files.Node { return nodeDisk(node) }),
		ControlPlane: controlPlane,
	}
	m.LastPodIP = m.gateway()
	m.connect(k.Network, node.Name)
	k.Machines[node.Name] = m
	k.enqueue(k.env.PodsOn(node.Name))
}

func (m *machine) connect(fabric *network.Fabric, name string) {
	m.host = fabric.AddNode(name, m.Address)
	m.hostIPs = []corev1.HostIP{{IP: m.Address.String()}}
	m.host.SetDown(m.Down)
	m.Disk.Caution = cautionOnDisk
}

func (m *machine) gateway() netip.Addr { return m.PodCIDR.Addr().Next() }

// allocate returns the next free address of the node's pod CIDR.
func (m *machine) allocate(fabric *network.Fabric) (netip.Addr, error) {
	for range 1 << (32 - m.PodCIDR.Bits()) {
		m.LastPodIP = m.LastPodIP.Next()
		if !m.PodCIDR.Contains(m.LastPodIP.Next()) {
			m.LastPodIP = m.gateway().Next()
		}
		if !fabric.InUse(m.LastPodIP) {
			return m.LastPodIP, nil
		}
	}
	return netip.Addr{}, fmt.Errorf("failed to allocate for range 0: no IP addresses available in range set: %s", m.PodCIDR)
}

// Count is the number of nodes that have ever been registered.
func (k *Kubelets) Count() int { return len(k.Machines) }

// IsUp reports whether a node has a kubelet, and whether that is running.
func (k *Kubelets) IsUp(node string) (up, exists bool) {
	m := k.Machines[node]
	return m != nil && !m.Down, m != nil
}

// IsControlPlane reports whether a node was made as part of the control plane, whatever its labels say now.
func (k *Kubelets) IsControlPlane(node string) bool {
	return k.Machines[node] != nil && k.Machines[node].ControlPlane
}

// SetUp cuts a node's power, or restores it. Its containers die at once, but nobody is told until it is back.
func (k *Kubelets) SetUp(node string, up bool) {
	m := k.Machines[node]
	m.Down = !up
	m.host.SetDown(m.Down)
	pods := k.env.PodsOn(node)
	for _, pod := range pods {
		if state := k.stateOf(pod); state != nil && !up {
			state.kill(exitUnknown, "Unknown")
			state.Address = netip.Addr{}
			state.SandboxLost = true
		}
	}
	k.enqueue(pods)
}

// Halt kills every container.
func (k *Kubelets) Halt() {
	for _, state := range k.PodStates.sorted() {
		state.kill(exitKilled, "")
	}
}

// Resume sets the nodes and pods of a loaded cluster going again.
func (k *Kubelets) Resume() error {
	for name, m := range k.Machines {
		m.connect(k.Network, name)
	}
	for _, state := range k.PodStates.sorted() {
		pod, ok := k.pods.Get(state.Key)
		if !ok || k.Machines[pod.Spec.NodeName] == nil {
			return fmt.Errorf("pod %s is running, but it or its node does not exist", state.Key)
		}
		sync := k.newPodSync(pod, state)
		if err := sync.resume(); err != nil {
			return fmt.Errorf("pod %s: %w", state.Key, err)
		}
	}
	return nil
}
