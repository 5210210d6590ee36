package kubelet

import (
	"github.com/starkube/starkube/cluster/internal/containers"
	"github.com/starkube/starkube/cluster/internal/files"
	"github.com/starkube/starkube/cluster/internal/proc"
	"github.com/starkube/starkube/cluster/internal/programs"
)

// keeper is a podRun as the container runtime sees it. It implements containers.Keeper.
type keeper struct{ *podRun }

func (k keeper) Etc() (hosts, resolver string) {
	return hostsFile(k.latest, k.Address.String()), resolverFile(k.latest)
}

func (k keeper) Volume(name string) files.Mount { return k.volume(name).mount }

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
