package containers

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/starkube/starkube/cluster/internal/guest/files"
	"github.com/starkube/starkube/cluster/internal/sim/memo"
)

// TerminationLog is the volume, in a Config's mounts, that stands for the container's own termination message.
const TerminationLog = "/termination-log"

// mounts lists the root, the pod's own files, and then the container's mounts.
func (c *Container) mounts() []files.Mount {
	s := c.sandbox
	if s.etc == nil {
		s.etc = files.NewVolume(func() *files.Node {
			hosts, resolver := s.Etc()
			folder := files.Dir(0o755)
			folder.Put("hosts", files.File(0o644, hosts))
			folder.Put("resolv.conf", files.File(0o644, resolver))
			folder.Put("hostname", files.File(0o644, s.Hostname+"\n"))
			folder.Put("shm", files.Dir(fs.ModeSticky|0o777))
			return folder
		})
	}
	mounts := make([]files.Mount, 0, 5+len(c.Mounts))
	mounts = append(mounts, files.Mount{Path: "/", Volume: c.root, ReadOnly: c.ReadOnlyRoot},
		files.Mount{Path: "/etc/hosts", Volume: s.etc, SubPath: "hosts"},
		files.Mount{Path: "/etc/hostname", Volume: s.etc, SubPath: "hostname", ReadOnly: c.ReadOnlyRoot},
		files.Mount{Path: "/etc/resolv.conf", Volume: s.etc, SubPath: "resolv.conf", ReadOnly: c.ReadOnlyRoot},
		files.Mount{Path: "/dev/shm", Volume: s.etc, SubPath: "shm"})
	for _, wanted := range c.Mounts {
		mount := files.Mount{Volume: &c.lastWords}
		if wanted.Volume != TerminationLog {
			mount = s.Volume(wanted)
		}
		mount.Path = c.followImageLink(wanted.Path)
		mounts = append(mounts, mount)
	}
	return mounts
}

// Lookups lets containers share what they have looked up in an image, if they have the same user and mount points.
type Lookups struct {
	byLayout memo.Cache[layout, *files.Lookups]
}

type layout struct {
	image              *files.Node
	userAndMountPoints string
}

func (l *Lookups) of(image *files.Node, user files.User, mounts []files.Mount) *files.Lookups {
	text := fmt.Append(nil, user)
	for _, mount := range mounts {
		text = append(append(text, 0), mount.Path...)
	}
	return l.byLayout.Get(layout{image: image, userAndMountPoints: string(text)}, func() *files.Lookups { return &files.Lookups{} })
}

// followImageLink follows the image's links at the top, such as /bin to /usr/bin, as a runtime does.
func (c *Container) followImageLink(at string) string {
	first, rest, _ := strings.Cut(at[1:], "/")
	if node := c.Model.Root.Children[first]; node != nil && node.Mode.Type() == fs.ModeSymlink {
		return strings.TrimSuffix("/"+string(node.Data)+"/"+rest, "/")
	}
	return at
}

// enclosing is the index of the mount that another is mounted in. Of two at one path, the later hides the earlier.
func enclosing(mounts []files.Mount, inner int) (outer int, isHidden bool) {
	for i := range mounts {
		switch mount := &mounts[i]; {
		case mount.Path == mounts[inner].Path:
			isHidden = isHidden || i > inner
		case files.IsWithin(mounts[inner].Path, mount.Path) && len(mount.Path) >= len(mounts[outer].Path):
			outer = i
		}
	}
	return outer, isHidden
}

// setUp does what a runtime does before it starts the command, and fails with runc's words.
func (c *Container) setUp(mounts []files.Mount) error {
	const runtimeMemory = 1 << 20 // less than runc itself takes; a limit of 128m is an eighth of a byte
	if c.MemoryLimit > 0 && c.MemoryLimit < runtimeMemory {
		return errors.New("container init was OOM-killed (memory limit too low?)")
	}
	if err := c.makeMountPoints(mounts); err != nil {
		return err
	}
	if at, err := c.view.EnsureDir(c.Dir); err != nil {
		return fmt.Errorf("error during container init: mkdir %s: %s", at, strings.ToLower(err.Error()))
	}
	for _, pair := range c.Env {
		if strings.IndexByte(pair, 0) >= 0 {
			return fmt.Errorf(`error during container init: environment variable value can't contain null(\x00): %q`, pair)
		}
	}
	return nil
}

// makeMountPoints does nothing once a replica has shown that its volumes have no say in the outcome.
func (c *Container) makeMountPoints(mounts []files.Mount) error {
	if c.mountsAlwaysFit {
		return nil
	}
	alwaysFit := true
	for i := 1; i < len(mounts); i++ {
		alwaysFits, err := c.makeMountPoint(mounts, i)
		if err != nil {
			return fmt.Errorf("error during container init: error mounting %q to rootfs at %q: %w",
				c.source(mounts, i), mounts[i].Path, err)
		}
		alwaysFit = alwaysFit && alwaysFits
	}
	c.mountsAlwaysFit = alwaysFit
	return nil
}

// source is the path on the node of what is mounted.
func (c *Container) source(mounts []files.Mount, i int) string {
	if own := i - len(mounts) + len(c.Mounts); own >= 0 {
		return c.sandbox.NodePath(c.Mounts[own], own, c.Name)
	}
	return c.sandbox.NodePath(Mount{Path: mounts[i].Path}, 0, c.Name)
}

// makeMountPoint leaves an empty file or folder in the volume that a mount is inside of. The image's own files are
// only checked, so that they stay shared. alwaysFits says that any volume could be mounted there.
func (c *Container) makeMountPoint(mounts []files.Mount, i int) (alwaysFits bool, _ error) {
	mount := &mounts[i]
	index, isHidden := enclosing(mounts, i)
	outer := &mounts[index]
	onNode := func(name string) string {
		return "/run/containerd/io.containerd.runtime.v2.task/k8s.io/" + c.Chance.Digest() + "/rootfs" + name
	}
	if index == 0 && strings.HasPrefix(mount.Path, "/proc/") && !strings.HasPrefix(mount.Path, "/proc/sys/") {
		return false, fmt.Errorf("%q cannot be mounted because it is inside /proc", onNode(mount.Path))
	}
	if isHidden || index == 0 && (c.Model.Assumed || mount.Volume == c.sandbox.etc) {
		return true, nil
	}
	inside := mount.Path
	if index > 0 { // it may have to be made
		inside = outer.Top().Resolve(strings.TrimPrefix(mount.Path, outer.Path))
	}
	covered, missing, err := outer.Top().Follow(inside)
	switch {
	case errors.Is(err, files.ErrNotDir):
		return false, fmt.Errorf("open o_path procfd: open %s: not a directory", onNode(mount.Path))
	case covered != nil && covered.Mode.IsDir() != mount.Top().Mode.IsDir():
		return false, fmt.Errorf("mount %s:%s (via /proc/self/fd/6), flags: 0x5001: not a directory", c.source(mounts, i), mount.Path)
	case index == 0 || !errors.Is(err, fs.ErrNotExist):
	case outer.ReadOnly && !mount.Top().Mode.IsDir() && path.Join(outer.Path, missing) == mount.Path:
		return false, fmt.Errorf("open %s: read-only file system", onNode(mount.Path))
	case outer.ReadOnly:
		return false, fmt.Errorf("mkdir %s: read-only file system", onNode(path.Join(outer.Path, missing)))
	case mount.Top().Mode.IsDir():
		outer.Top().Ensure(inside)
	default:
		outer.Top().Put(inside, &files.Node{Mode: 0o755, ModTime: c.Started})
	}
	return index == 0 && covered == nil, nil
}
