package kubelet

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/starkube/starkube/cluster/internal/guest/files"
)

// nodeDisk is the part of a kind node's files that pods commonly mount.
func nodeDisk(node *corev1.Node) *files.Node {
	root := files.Dir(0o755)
	for folder := range strings.FieldsSeq(`etc/cni/net.d etc/kubernetes/manifests etc/ssl/certs home lib/modules mnt
		opt/cni/bin proc sys/fs/cgroup usr var/lib/containerd var/lib/kubelet/plugins var/lib/kubelet/plugins_registry
		var/lib/kubelet/pods var/lib/kubelet/device-plugins var/log/containers var/log/pods`) {
		root.Ensure(folder)
	}
	for _, name := range []string{"null", "zero", "random", "urandom"} {
		root.Put("dev/"+name, files.Device(name))
	}
	root.Put("etc/machine-id", files.File(0o444, node.Status.NodeInfo.MachineID+"\n"))
	root.Put("etc/hostname", files.File(0o644, node.Name+"\n"))
	root.Put("etc/os-release", files.File(0o644, fmt.Sprintf("PRETTY_NAME=%q\n", node.Status.NodeInfo.OSImage)))
	root.Put("tmp", files.Dir(fs.ModeSticky|0o777))
	root.Put("run/containerd/containerd.sock", &files.Node{Mode: fs.ModeSocket | 0o660})
	root.Put("var/run", files.Link("../run"))
	return root
}

// hostPathTypes gives the kind of file that each type asks for, and the kubelet's word for it.
var hostPathTypes = map[corev1.HostPathType]struct {
	mode fs.FileMode
	noun string
}{
	corev1.HostPathDirectory:         {mode: fs.ModeDir, noun: "directory"},
	corev1.HostPathDirectoryOrCreate: {mode: fs.ModeDir, noun: "directory"},
	corev1.HostPathFile:              {noun: "file"},
	corev1.HostPathFileOrCreate:      {noun: "file"},
	corev1.HostPathSocket:            {mode: fs.ModeSocket, noun: "socket file"},
	corev1.HostPathCharDev:           {mode: fs.ModeDevice | fs.ModeCharDevice, noun: "character device"},
	corev1.HostPathBlockDev:          {mode: fs.ModeDevice, noun: "block device"},
}

// mountHostPath checks a path's type. One without a type is left for the runtime to make.
func (s *podSync) mountHostPath(spec *corev1.HostPathVolumeSource) (*mountedVolume, error) {
	s.writeStaticPods()
	root := s.machine.Disk.Root()
	wanted := ptr.Deref(spec.Type, corev1.HostPathUnset)
	at := root.Resolve(spec.Path)
	node, obstacle, err := root.Follow(at)
	isMissing := errors.Is(err, fs.ErrNotExist)
	switch {
	case wanted == corev1.HostPathUnset:
		// Nothing is checked.
	case wanted == corev1.HostPathDirectoryOrCreate && isMissing:
		root.Ensure(at).ModTime = s.now
	case wanted == corev1.HostPathDirectoryOrCreate && err != nil:
		return nil, fmt.Errorf("mkdir %s: %s", obstacle, strings.ToLower(err.Error()))
	case wanted == corev1.HostPathFileOrCreate && isMissing && obstacle == at:
		root.Put(at, &files.Node{Mode: 0o644, ModTime: s.now})
	case wanted == corev1.HostPathFileOrCreate && err != nil:
		return nil, fmt.Errorf("open %s: %s", spec.Path, strings.ToLower(err.Error()))
	case err != nil || node.Mode.Type() != hostPathTypes[wanted].mode:
		return nil, fmt.Errorf("hostPath type check failed: %s is not a %s", spec.Path, hostPathTypes[wanted].noun)
	}
	return &mountedVolume{HostPath: at}, nil
}
