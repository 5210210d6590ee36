package containers

import (
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/starkube/starkube/cluster/internal/clock"
	"github.com/starkube/starkube/cluster/internal/dice"
	"github.com/starkube/starkube/cluster/internal/files"
	"github.com/starkube/starkube/cluster/internal/images"
	"github.com/starkube/starkube/cluster/internal/proc"
	"github.com/starkube/starkube/cluster/internal/task"
)

// Keeper is whoever runs a pod.
type Keeper interface {
	// Volume returns one of the pod's volumes by its name. Only Volume, SubPath and ReadOnly are set.
	Volume(name string) files.Mount
	// NodePath is where a kubelet keeps what a container mounts at that index.
	NodePath(mount Mount, index int, container string) string
	// Etc returns the content of /etc/hosts and /etc/resolv.conf.
	Etc() (hosts, resolver string)
	// Program returns the program that an image's executable stands for.
	Program(name string) proc.Program
	// Running returns the running container with a name, or nil.
	Running(name string) *Container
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
	Host     proc.Network
	Pod      string
	Hostname string
	// SharedProcesses puts all containers in one PID namespace.
	SharedProcesses bool

	etc   *files.Volume
	pause *proc.Machine
}

// Start runs a container. One whose command cannot be started has ended by the time Start returns.
func (s *Sandbox) Start(config *Config, model *images.Model, chance dice.Value) *Container {
	c := &Container{Config: config, Model: model, Chance: chance, Started: s.Clock.Now(), sandbox: s}
	c.root = files.VolumeOf(model.Root)
	c.boot(config.Args)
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

// TerminationLog is the volume, in a Config's mounts, that stands for the container's own termination message.
const TerminationLog = "/termination-log"

func (c *Container) mounts() []files.Mount {
	s := c.sandbox
	if s.etc == nil {
		s.etc = files.NewVolume(func() *files.Node {
			hosts, resolver := s.Etc()
			return &files.Node{Mode: fs.ModeDir | 0o755, Children: map[string]*files.Node{
				"hosts": files.File(0o644, hosts), "resolv.conf": files.File(0o644, resolver), "hostname": files.File(0o644, s.Hostname+"\n"),
				"shm": files.Dir(fs.ModeSticky | 0o777),
			}}
		})
	}
	mounts := make([]files.Mount, 0, 5+len(c.Mounts))
	mounts = append(mounts, files.Mount{Path: "/", Volume: c.root, ReadOnly: c.ReadOnlyRoot},
		files.Mount{Path: "/dev/shm", Volume: s.etc, SubPath: "shm"},
		files.Mount{Path: "/etc/hosts", Volume: s.etc, SubPath: "hosts"},
		files.Mount{Path: "/etc/hostname", Volume: s.etc, SubPath: "hostname", ReadOnly: c.ReadOnlyRoot},
		files.Mount{Path: "/etc/resolv.conf", Volume: s.etc, SubPath: "resolv.conf", ReadOnly: c.ReadOnlyRoot})
	for _, mount := range c.Mounts {
		mounts = append(mounts, c.mount(mount))
	}
	return mounts
}

func (c *Container) mount(m Mount) files.Mount {
	if m.Volume == TerminationLog {
		return files.Mount{Path: m.Path, Volume: &c.lastWords}
	}
	mount := c.sandbox.Volume(m.Volume)
	mount.Path, mount.ReadOnly = c.mountPoint(m.Path), mount.ReadOnly || m.ReadOnly
	if m.SubPath == "" {
		return mount
	}
	top := mount.Volume.Root().Ensure(mount.SubPath)
	if data := top.Find("..data"); data != nil {
		// A subPath holds on to the file that it was started with, so it never sees an update.
		held := top.Ensure(string(data.Data) + "/" + m.SubPath)
		mount.Volume, mount.SubPath = files.VolumeOf(held), ""
		return mount
	}
	if top.Find(m.SubPath) == nil {
		made := top.Ensure(m.SubPath)
		made.Mode, made.GID = top.Mode, top.GID
	}
	mount.SubPath += "/" + m.SubPath
	return mount
}

// checkMounts fails as the runtime does if a folder is mounted over one of the image's files, or a file over a folder,
// or if it cannot put its own files in /etc, or the working folder is a file.
// The container's own mounts are the last of those given.
func (c *Container) checkMounts(mounts []files.Mount) error {
	for i, mount := range mounts[len(mounts)-len(c.Mounts):] {
		if mount.Path == "/etc" && mount.ReadOnly {
			return fmt.Errorf("error during container init: error mounting %q to rootfs at %[1]q: read-only file system", "/etc/hosts")
		}
		covered := c.Model.Root.Find(mount.Path)
		if covered == nil || covered.Mode.Type() == fs.ModeSymlink || c.Model.Assumed {
			continue
		}
		if source := mount.Volume.Root().Find(mount.SubPath); source != nil && source.Mode.IsDir() != covered.Mode.IsDir() {
			return fmt.Errorf("error during container init: error mounting %q to rootfs at %q: mount %[1]s:%[2]s (via /proc/self/fd/6), flags: 0x5001: not a directory",
				c.sandbox.NodePath(c.Mounts[i], i, c.Name), mount.Path)
		}
	}
	if dir := c.Model.Root.Find(c.Dir); dir != nil && dir.Mode.IsRegular() {
		return fmt.Errorf("error during container init: mkdir %s: not a directory", c.Dir)
	}
	return nil
}

// mountPoint follows the image's links at the top, such as /bin to /usr/bin, as a runtime does.
func (c *Container) mountPoint(at string) string {
	first, rest, _ := strings.Cut(at[1:], "/")
	if node := c.Model.Root.Children[first]; node != nil && node.Mode.Type() == fs.ModeSymlink {
		return strings.TrimSuffix("/"+string(node.Data)+"/"+rest, "/")
	}
	return at
}
