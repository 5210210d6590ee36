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

// keeper is a podRun as the container runtime sees it. It implements containers.Keeper.
type keeper struct{ *podRun }

func (k keeper) Etc() (hosts, resolver string) {
	return hostsFile(k.latest, k.Address.String()), resolverFile(k.latest)
}

func (k keeper) Volume(wanted containers.Mount) files.Mount {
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

func (k keeper) NodePath(mount containers.Mount, index int, container string) string {
	home := "/var/lib/kubelet/pods/" + string(k.UID)
	switch {
	case mount.Path == "/etc/hosts" && mount.Volume == "":
		return home + "/etc-hosts"
	case mount.Volume == "":
		return "/var/lib/containerd/io.containerd.grpc.v1.cri/sandboxes/" + k.chance("sandbox").Digest() + "/" + path.Base(mount.Path)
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

func (k keeper) Program(name string) proc.Program {
	if program := k.kubelets.Programs[name]; program != nil {
		return func(p *proc.Process) int { return program(k.latest, p) }
	}
	return programs.Named(name)
}

func (k keeper) Running(name string) *containers.Container {
	for _, slot := range k.Slots {
		if slot.For == name && slot.Current.IsRunning() {
			return slot.Current
		}
	}
	return nil
}

func (k keeper) Changed() {
	if k.changes++; k.unpark(k.kubelets.env.Clock.Now()) {
		k.kubelets.queue.Add(k.Key)
	}
}

func (k keeper) ContainerEnded() { k.kubelets.queue.Add(k.Key) }

func (k keeper) UsageChanged() {
	if k.kubelets.UsageChanged != nil {
		k.kubelets.UsageChanged(k.Key)
	}
}
