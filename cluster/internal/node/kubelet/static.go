package kubelet

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/starkube/starkube/cluster/internal/guest/files"
)

const staticPodFolder = "/etc/kubernetes/manifests"

// cautionOnDisk says why a write to a path of a node's disk does not do what it would on a real node.
func cautionOnDisk(path string) string {
	switch {
	case files.IsWithin(path, staticPodFolder):
		return "static pods are not simulated, so a change in " + staticPodFolder + " has no effect"
	case files.IsWithin(path, "/etc/kubernetes"):
		return "the control plane does not read its files, so a change in /etc/kubernetes has no effect"
	}
	return ""
}

// writeStaticPods puts the control plane's manifests on its node, once there is a pod that could read them.
func (s *podSync) writeStaticPods() {
	m := s.machine
	if !m.ControlPlane || m.HasStaticPods || s.pod.Annotations[corev1.MirrorPodAnnotationKey] != "" {
		return
	}
	node, exists := s.nodes.Named("", s.pod.Spec.NodeName)
	if !exists {
		return
	}
	m.HasStaticPods = true
	for name, manifest := range s.StaticPods(node) {
		if at := staticPodFolder + "/" + name; m.Disk.Root().Find(at) == nil {
			m.Disk.Root().Put(at, &files.Node{Mode: 0o600, ModTime: node.CreationTimestamp.Time, Data: manifest})
		}
	}
}
