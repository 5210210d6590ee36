package kubelet

import (
	"cmp"
	"fmt"
	"path"

	"github.com/starkube/starkube/cluster/internal/guest/containers"
	"github.com/starkube/starkube/cluster/internal/guest/files"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
	"github.com/starkube/starkube/cluster/internal/guest/programs"
)

// runtimeView is a podState as the container runtime sees it. It implements containers.Keeper.
type runtimeView struct{ *podState }

func (k runtimeView) Etc() (hosts, resolver string) {
	return hostsFile(k.latest, k.Address.String()), resolvConf(k.latest)
}

func (k runtimeView) Volume(wanted containers.Mount) files.Mount {
	volume := k.volume(wanted.Volume)
	mount := volume.mount
	mount.ReadOnly = mount.ReadOnly || wanted.ReadOnly
	if wanted.SubPath != "" {
		// It has been prepared, but may be gone by the time that a saved container is loaded.
		held, _ := volume.subPath(wanted, "")
		mount.Held = cmp.Or(held, files.Dir(0o755))
	}
	return mount
}

func (k runtimeView) NodePath(mount containers.Mount, index int, container string) string {
	home := "/var/lib/kubelet/pods/" + string(k.UID)
	switch {
	case mount.Path == "/etc/hosts" && mount.Volume == "":
		return home + "/etc-hosts"
	case mount.Volume == "":
		const sandboxes = "/var/lib/containerd/io.containerd.grpc.v1.cri/sandboxes/"
		return sandboxes + k.chance("sandbox").Digest() + "/" + path.Base(mount.Path)
	case mount.Volume == containers.TerminationLog:
		return home + "/containers/" + container + "/" + k.chance("container", container).Digest()[:8]
	case mount.SubPath != "":
		return fmt.Sprintf("%s/volume-subpaths/%s/%s/%d", home, mount.Volume, container, index)
	}
	plugin := "projected"
	for _, volume := range k.latest.Spec.Volumes {
		switch {
		case volume.Name != mount.Volume:
		case volume.ConfigMap != nil:
			plugin = "configmap"
		case volume.Secret != nil:
			plugin = "secret"
		case volume.DownwardAPI != nil:
			plugin = "downward-api"
		case volume.EmptyDir != nil:
			plugin = "empty-dir"
		}
	}
	return cmp.Or(k.volume(mount.Volume).HostPath, home+"/volumes/kubernetes.io~"+plugin+"/"+mount.Volume)
}

func (k runtimeView) Program(name string) proc.Program {
	if program := k.kubelets.Programs[name]; program != nil {
		return func(p *proc.Process) int { return program(k.latest, p) }
	}
	return programs.Named(name)
}

func (k runtimeView) Running(name string) *containers.Container {
	for _, cs := range k.Containers {
		if cs.ContainerName == name && cs.Current.IsRunning() {
			return cs.Current
		}
	}
	return nil
}

func (k runtimeView) Changed() {
	k.changes++
	if k.resumeProbes(k.kubelets.env.Clock.Now()) {
		k.kubelets.queue.Add(k.Key)
	}
}

func (k runtimeView) ContainerEnded() { k.kubelets.queue.Add(k.Key) }

func (k runtimeView) UsageChanged() {
	if k.kubelets.UsageChanged != nil {
		k.kubelets.UsageChanged(k.Key)
	}
}
