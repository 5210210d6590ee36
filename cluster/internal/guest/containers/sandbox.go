package containers

import (
	"time"

	"github.com/starkube/starkube/cluster/internal/guest/files"
	"github.com/starkube/starkube/cluster/internal/guest/images"
	"github.com/starkube/starkube/cluster/internal/guest/proc"
	"github.com/starkube/starkube/cluster/internal/sim/clock"
	"github.com/starkube/starkube/cluster/internal/sim/dice"
	"github.com/starkube/starkube/cluster/internal/sim/task"
)

// Keeper is whoever runs a pod.
type Keeper interface {
	// Volume returns what a mount shows. Its Path is not set.
	Volume(mount Mount) files.Mount
	// NodePath is where a kubelet keeps what a container mounts at that index. Without a volume it is one of the pod's own files.
	NodePath(mount Mount, index int, container string) string
	// Etc returns the content of /etc/hosts and /etc/resolv.conf.
	Etc() (hosts, resolver string)
	// Program returns the program that an image's executable stands for.
	Program(name string) proc.Program
	// Running returns the running container with a name, or nil.
	Running(name string) *Container
	// Assume records something that is taken on trust about the pod, or refuses to.
	Assume(image, text string) error
	// Changed is called after a write to a file of any container.
	Changed()
	ContainerEnded()
	UsageChanged()
}

// Sandbox is what the containers of one pod share.
type Sandbox struct {
	Keeper
	Tasks    *task.Scheduler
	Clock    *clock.Clock
	Lookups  *Lookups
	Host     proc.Network
	Pod      string
	Hostname string
	// SharedProcesses puts all containers in one PID namespace.
	SharedProcesses bool

	etc   *files.Volume
	pause *proc.Machine
	// unknownVolumes are those that an unknown program may have written to.
	unknownVolumes []string
}

// Start runs a container. One whose command cannot be started has ended by the time Start returns.
func (s *Sandbox) Start(config *Config, model *images.Model, chance dice.Value) *Container {
	c := &Container{Config: config, Model: model, Chance: chance, Started: s.Clock.Now(), sandbox: s}
	c.root = files.VolumeOf(model.Root)
	if config.NoModel && !model.HasMain {
		// Only a catalog that is not strict lets such an image be pulled.
		_ = c.assume("image " + c.Image + " has no model, and is assumed to work")
	}
	c.boot(config.Args, false)
	return c
}

// Close ends the sandbox's own process. Its containers must have ended.
func (s *Sandbox) Close() {
	if s.pause != nil {
		s.pause.Halt()
	}
}

func (s *Sandbox) processTable(target string) *proc.Table {
	if other := s.Running(target); other != nil {
		return other.Machine.Table
	}
	if !s.SharedProcesses {
		return &proc.Table{}
	}
	if s.pause == nil {
		s.pause = &proc.Machine{Tasks: s.Tasks, Clock: s.Clock, Table: &proc.Table{}, User: files.User{UID: 65535, GID: 65535}}
		_, _ = s.pause.Start(nil, func(p *proc.Process) int { return p.Idle(time.Time{}, 0) }, proc.Command{Args: []string{"/pause"}})
	}
	return s.pause.Table
}
